# A sandbox that is Debian as it is shipped.
ARG BASE
FROM ${BASE}
ENV LANG=C.UTF-8 USER=reader \
    PATH=/home/reader/.local/bin:/usr/local/sbin:/usr/local/bin:/opt/tools/bin:/opt/on-demand:/usr/sbin:/usr/bin:/sbin:/bin
COPY apt.sh install.sh apt-get on-demand /tmp/
RUN sh /tmp/install.sh stock
USER reader
