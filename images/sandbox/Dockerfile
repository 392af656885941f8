# The sandboxes. BASE is Debian 13.
ARG BASE
FROM ${BASE} AS common
ENV LANG=C.UTF-8 \
    PATH=/usr/local/sbin:/usr/local/bin:/opt/tools/bin:/opt/on-demand:/usr/sbin:/usr/bin:/sbin:/bin
RUN apt-get update \
 && apt-get install -y --no-install-recommends python3 python3-venv bzip2 ca-certificates curl \
      file git jq less make nano passwd patch procps sudo tree unzip wget xz-utils zip \
 && rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb \
 && echo 'APT::Get::Assume-Yes "true";' > /etc/apt/apt.conf.d/90assume-yes \
 && echo "Defaults !log_allowed, secure_path=\"/opt/tools/python/bin:$PATH\"" > /etc/sudoers.d/sandbox \
 && git config --system user.name Reader \
 && git config --system user.email reader@sandbox.invalid
COPY apt-get on-demand /usr/local/bin/
RUN chmod 755 /usr/local/bin/apt-get /usr/local/bin/on-demand \
 && ln -s apt-get /usr/local/bin/apt \
 && on-demand --link \
 && mkdir -p /opt/tools/python \
 && python3 --version | tr P p > /opt/tools/python/.version

# The default: a developer's machine on which everything may be installed anywhere.
FROM common AS python
ENV PATH=/root/.local/bin:$PATH USER=root
# pip comes from Python's own wheel: Debian's package brings libraries that pip cannot upgrade.
RUN rm /usr/lib/python3*/EXTERNALLY-MANAGED \
 && ln -s python3 /usr/bin/python \
 && wheel=$(echo /usr/share/python-wheels/pip-*.whl) \
 && python3 "$wheel/pip" install --no-index --no-cache-dir --ignore-installed "$wheel" \
 && printf '[global]\nbreak-system-packages = true\nroot-user-action = ignore\n' > /etc/pip.conf

# Debian as it is shipped.
FROM common AS stock
RUN apt-get install --no-install-recommends python3-pip \
 && rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb \
 && useradd --create-home --shell /bin/bash --groups sudo reader \
 && echo 'reader ALL=(ALL:ALL) NOPASSWD: ALL' >> /etc/sudoers.d/sandbox
ENV PATH=/home/reader/.local/bin:$PATH USER=reader
USER reader
