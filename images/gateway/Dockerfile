# The gateway and the relays. BASE is Debian 13, whose Python is new enough for mitmproxy.
ARG BASE
FROM ${BASE} AS python
RUN apt-get update \
 && apt-get install -y --no-install-recommends python3 python3-venv ca-certificates \
 && rm -rf /var/lib/apt/lists/*

# trust.pem is what the building machine trusts. It stays in this stage.
FROM python AS build
COPY trust.pem /trust.pem
RUN python3 -m venv /opt/gateway \
 && /opt/gateway/bin/pip install --no-cache-dir --cert /trust.pem mitmproxy==12.3.2

FROM python
COPY --from=build /opt/gateway /opt/gateway
ENV PATH=/opt/gateway/bin:/usr/sbin:/usr/bin:/sbin:/bin PYTHONPATH=/app
WORKDIR /app
COPY proxy /app/proxy
RUN python -m compileall -q /app
