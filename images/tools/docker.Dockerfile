# The clients of a task's own engine. The volumes are what that engine shares with the sandbox.
RUN apt-get install --no-install-recommends docker-cli docker-buildx docker-compose \
 && rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb
COPY docker.sh /usr/local/bin/docker
COPY docker_ports.py /usr/local/lib/
RUN chmod 755 /usr/local/bin/docker && ln -s docker /usr/local/bin/docker-compose \
 && install -d -o 100000 -g 100000 /var/qs-docker /var/qs-docker/ports \
 && ln -s /var/qs-docker/docker.sock /run \
 && mkdir -p /root/.cache && install -d -o 1000 -g 1000 -m 755 /workspace ~ \
 && git config --system safe.directory '*' \
 && mkdir /opt/tools/docker \
 && /usr/bin/docker -v | awk -F'[ ,+]' '{ print "docker", $3 }' > /opt/tools/docker/.version
VOLUME /workspace /tmp ~ /var/qs-docker
