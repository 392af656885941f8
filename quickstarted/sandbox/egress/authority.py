"""The certificates that the caller trusts, and the gateway's own authority."""

from __future__ import annotations

import os
import re
import secrets
import ssl
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from quickstarted.errors import HarnessError

_CERTIFICATE = r"-----BEGIN CERTIFICATE-----[\w+/=\s]+-----END CERTIFICATE-----"


class Authority(NamedTuple):
    """Both in PEM. Only the certificate may enter a sandbox."""

    certificate: str
    key: str


def trusted_bundle() -> str:
    """The roots of SSL_CERT_FILE, else of the system, else of certifi, without any key."""
    import certifi

    named = os.environ.get("SSL_CERT_FILE")
    path = named or ssl.get_default_verify_paths().cafile or certifi.where()
    try:
        text = Path(path).read_text(encoding="utf-8", errors="replace")
    except OSError as error:
        raise HarnessError(f"Cannot read SSL_CERT_FILE, {path}: {error.strerror}.") from error
    certificates = re.findall(_CERTIFICATE, text)
    if not certificates:
        raise HarnessError(f"{path} holds no PEM certificate: point SSL_CERT_FILE at a bundle.")
    return "\n".join(certificates) + "\n"


def make_authority() -> Authority:
    """A new root, with the extensions that strict verifiers ask for."""
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key = ec.generate_private_key(ec.SECP256R1())
    title = f"quickstarted gateway {secrets.token_hex(6)}"
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, title)])
    usage = x509.KeyUsage(
        digital_signature=True,
        key_cert_sign=True,
        crl_sign=True,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        encipher_only=False,
        decipher_only=False,
    )
    now = datetime.now(UTC)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - timedelta(days=7))  # the engine's clock may lag behind ours
        .not_valid_after(now + timedelta(days=365))
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .add_extension(usage, critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return Authority(certificate.public_bytes(pem).decode(), private.decode())
