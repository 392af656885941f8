# The default sandbox: a developer's fresh machine. BASE is Debian 13.
ARG BASE
FROM ${BASE}
ENV PATH=/root/.local/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin LANG=C.UTF-8
# pip comes from Python's own wheel: Debian's package brings libraries that pip cannot upgrade.
RUN apt-get update \
 && apt-get install -y --no-install-recommends python3 python3-venv python-is-python3 \
      ca-certificates curl git passwd procps sudo unzip wget xz-utils \
 && rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb /usr/lib/python3*/EXTERNALLY-MANAGED \
 && wheel=$(echo /usr/share/python-wheels/pip-*.whl) \
 && python3 "$wheel/pip" install --no-index --no-cache-dir --ignore-installed "$wheel" \
 && printf '[global]\nbreak-system-packages = true\nroot-user-action = ignore\n' > /etc/pip.conf \
 && echo 'APT::Get::Assume-Yes "true";' > /etc/apt/apt.conf.d/90assume-yes \
 && echo 'Defaults !log_allowed, env_keep += "*_proxy *_PROXY *_CERT* *_CA_* DEBIAN_FRONTEND"' \
      > /etc/sudoers.d/sandbox \
 && git config --system user.name Reader \
 && git config --system user.email reader@sandbox.invalid
COPY apt-get /usr/local/bin/apt-get
RUN chmod 755 /usr/local/bin/apt-get && ln -s apt-get /usr/local/bin/apt
