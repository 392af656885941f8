# The stage in which each tool is installed. trust.pem, which the building machine trusts, stays here.
FROM ${PYTHON} AS installer
COPY trust.pem /
RUN pip install --no-cache-dir --cert /trust.pem --target /installer py-rattler==0.30.0
RUN rm -r /opt/tools
COPY install.py /installer/
ENV SSL_CERT_FILE=/trust.pem NODE_EXTRA_CA_CERTS=/trust.pem
