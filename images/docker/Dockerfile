# A rootless Docker engine that runs beside one sandbox. BASE is Debian 13.
ARG BASE
FROM ${BASE}
# The source package has Docker's default seccomp profile, which the host extends for this image.
RUN apt-get update \
 && apt-get install -y --no-install-recommends docker.io iproute2 iptables mount python3 tzdata \
 && cd /tmp && apt-get download golang-github-docker-docker-dev \
 && dpkg-deb --fsys-tarfile golang-*.deb | tar -xO --wildcards '*/seccomp/default.json' > /seccomp.json \
 && rm -rf /tmp/* /var/lib/apt/lists/* /var/cache/apt/archives/*.deb \
 && find / -xdev -type f -perm /6000 -exec chmod a-s {} +
COPY *.sh *.py /usr/local/lib/engine/
# The engine creates the missing folder of a bind mount, so it owns the usual places for data.
RUN cd /usr/local/lib/engine && chmod 755 *.sh && python3 -m compileall -q . \
 && mkdir bin && ln -s ../runc.sh bin/runc \
 && install -d -o 100000 -g 100000 /data /home /mnt /opt /srv /var/lib /var/log /var/lib/engine
VOLUME /var/lib/engine
ENV PATH=/usr/local/lib/engine/bin:/usr/sbin:/usr/bin PYTHONPATH=/usr/local/lib \
    HOME=/var/lib/engine XDG_RUNTIME_DIR=/run
WORKDIR /usr/local/lib/engine
ENTRYPOINT ["setpriv", "--reuid=100000", "--regid=100000", "--clear-groups", \
  "--inh-caps=+setuid,+setgid", "--ambient-caps=+setuid,+setgid", "./start.sh"]
