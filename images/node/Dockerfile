# The default sandbox with Node 22 from conda-forge. BASE is the Python sandbox image.
ARG BASE
# trust.pem is what the building machine trusts. It stays in this stage.
FROM ${BASE} AS build
COPY trust.pem install_node.py /
RUN pip install --no-cache-dir --cert /trust.pem py-rattler==0.30.0 \
 && SSL_CERT_FILE=/trust.pem python3 /install_node.py

FROM ${BASE}
COPY --from=build /opt/node /opt/node
RUN ln -s /opt/node/bin/node /opt/node/bin/npm /opt/node/bin/npx /usr/local/bin/ \
 && mkdir -p /opt/node/etc \
 && printf 'prefix=/usr/local\nupdate-notifier=false\n' > /opt/node/etc/npmrc
