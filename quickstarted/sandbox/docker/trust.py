"""The script that makes a sandbox's programs trust the gateway."""

from __future__ import annotations

import shlex
from collections.abc import Iterable
from pathlib import Path

from quickstarted.sandbox.docker.toolchains import JAVA_TRUST


def trust_script(
    bundle_path: str, certificate: str, name: str, variables: Iterable[str], java_roots: str = ""
) -> str:
    """Shell text for root. sudo will keep `variables`, and our own Java trusts `java_roots`."""
    values = {
        "bundle": bundle_path,
        "root": certificate,
        "name": name,
        "variables": " ".join(variables),
        "java_path": JAVA_TRUST,
        "java_store": java_roots and "".join(f"\\{byte:o}" for byte in _java_store(java_roots)),
    }
    settings = " ".join(f"__qs_{key}={shlex.quote(value)}" for key, value in values.items())
    return f"{settings}\n{Path(__file__).with_suffix('.sh').read_text(encoding='utf-8')}"


def _java_store(roots: str) -> bytes:
    """Made here, because keytool would take most of a second in every attempt."""
    from cryptography import x509
    from cryptography.hazmat.primitives.serialization import NoEncryption, pkcs12

    certificates = [
        pkcs12.PKCS12Certificate(certificate, f"root-{number}".encode())
        for number, certificate in enumerate(x509.load_pem_x509_certificates(roots.encode()))
    ]
    return pkcs12.serialize_java_truststore(certificates, NoEncryption())
