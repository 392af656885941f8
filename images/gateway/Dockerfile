# The gateway and the relays. BASE is Debian 13, whose Python is new enough for mitmproxy.
ARG BASE
FROM ${BASE} AS python
COPY apt.sh /tmp/
# pip's wheel is only unpacked: installed, it would bring certificates that the gateway never reads.
RUN . /tmp/apt.sh && apt_get install python3 \
 && cd /tmp/apt/archives && apt_get download python3-pip-whl && dpkg -x python3-pip-whl_*.deb /

# trust.pem is what the building machine trusts. It stays in this stage, and so does uv.
FROM python AS build
COPY trust.pem /etc/ssl/certs/ca-certificates.crt
RUN python3 "$(echo /usr/share/python-wheels/pip-*.whl)/pip" install -q --no-cache-dir \
      --disable-pip-version-check --target /uv uv==0.14.0 \
 && /uv/bin/uv venv -q /opt/gateway \
 && SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt \
      /uv/bin/uv pip install -q --no-cache -p /opt/gateway mitmproxy==12.3.2 \
 && rm -r /uv

FROM python
COPY --from=build /opt/gateway /opt/gateway
ENV PATH=/opt/gateway/bin:/usr/sbin:/usr/bin:/sbin:/bin PYTHONPATH=/app
WORKDIR /app
COPY proxy /app/proxy
# Importing compiles just the modules that we use. mitmdump skips a script whose file time is 0.
RUN touch proxy/addon.py && python -c "import proxy.gateway, proxy.probe, proxy.relay, encodings.idna"
