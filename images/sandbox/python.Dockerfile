# The default sandbox: a developer's machine on which everything may be installed anywhere.
ARG BASE
FROM ${BASE}
ENV LANG=C.UTF-8 USER=root \
    PATH=/root/.local/bin:/usr/local/sbin:/usr/local/bin:/opt/tools/bin:/opt/on-demand:/usr/sbin:/usr/bin:/sbin:/bin
COPY apt.sh install.sh apt-get on-demand /tmp/
RUN sh /tmp/install.sh python
