# The gateway and the relays. BASE is Debian 13, whose Python is new enough for mitmproxy.
ARG BASE
FROM ${BASE} AS python
RUN apt-get update \
 && apt-get install -y --no-install-recommends -o Dpkg::Options::=--force-unsafe-io \
      python3 python3-pip-whl \
 && rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb

# trust.pem is what the building machine trusts. It stays in this stage, and so does uv.
FROM python AS build
COPY trust.pem /trust.pem
RUN python3 "$(echo /usr/share/python-wheels/pip-*.whl)/pip" install -q --no-cache-dir \
      --disable-pip-version-check --cert /trust.pem --target /uv uv==0.14.0 \
 && /uv/bin/uv venv -q /opt/gateway \
 && SSL_CERT_FILE=/trust.pem /uv/bin/uv pip install -q --no-cache -p /opt/gateway mitmproxy==12.3.2 \
 && rm -r /uv

FROM python
COPY --from=build /opt/gateway /opt/gateway
ENV PATH=/opt/gateway/bin:/usr/sbin:/usr/bin:/sbin:/bin PYTHONPATH=/app
WORKDIR /app
COPY proxy /app/proxy
# Importing compiles just the modules that we use. mitmdump skips a script whose file time is 0.
RUN touch proxy/addon.py && python -c "import proxy.gateway, proxy.probe, proxy.relay, encodings.idna"
