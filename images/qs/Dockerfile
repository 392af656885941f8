# qs itself, for machines that run only containers. It needs a Docker engine at DOCKER_HOST.
# In a checkout: docker build -f images/qs/Dockerfile -t quickstarted .
ARG BASE=debian:trixie-slim
FROM ${BASE} AS python
RUN apt-get update \
 && apt-get install -y --no-install-recommends -o Dpkg::Options::=--force-unsafe-io \
      ca-certificates git python3 python3-venv \
 && rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb

FROM python AS build
COPY . /source
RUN python3 -m venv /opt/qs \
 && /opt/qs/bin/pip install -q --no-cache-dir -c /source/requirements-dev.txt '/source[openai]' \
 && install /source/images/qs/shard.py /opt/qs/bin/qs-shard

FROM python
COPY --from=build /opt/qs /opt/qs
RUN echo qs:x:1000:1000::/home/qs:/bin/sh >>/etc/passwd \
 && install -d -o 1000 -g 1000 /home/qs /project
ENV PATH=/opt/qs/bin:$PATH LANG=C.UTF-8
USER 1000:1000
WORKDIR /project
ENTRYPOINT ["qs"]
