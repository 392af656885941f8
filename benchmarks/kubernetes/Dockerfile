# The images of the trial. ENGINE is our rootless Docker engine, and BASE is Debian 13.
ARG BASE
ARG ENGINE

# A base for the image of qs that trusts what the building machine trusts.
FROM ${BASE} AS base
COPY trust.pem /trust.pem
ENV PIP_CERT=/trust.pem

# The engine's wrapper of runc fits a container to a user namespace. It expects these files.
FROM ${ENGINE} AS tools
RUN apt-get update \
 && apt-get install -y --no-install-recommends containernetworking-plugins docker-cli openssl \
 && install -d -o 100000 -g 100000 /var/qs-docker /etc/cni /opt/cni /usr/libexec/kubernetes \
 && touch /var/qs-docker/trust.pem /var/qs-docker/trust-variables
ENV LIBMOUNT_FORCE_MOUNT2=always

# The node's user namespace has no id for the engine's user.
FROM scratch AS pause
COPY --from=tools --chown=0:0 / /
ENV PATH=/usr/local/lib/engine/bin:/usr/sbin:/usr/bin LIBMOUNT_FORCE_MOUNT2=always \
    HOME=/root XDG_RUNTIME_DIR=/run
ENTRYPOINT ["sleep", "infinity"]

FROM pause AS dind
COPY dind.sh /
ENTRYPOINT ["bash", "/dind.sh"]

# The engine's first process makes a user namespace, and runs inside.sh as its root.
FROM tools AS node
COPY node.sh inside.sh
