"""The certificate that we show to clients."""

import secrets
import ssl
from datetime import UTC, datetime, timedelta
from pathlib import Path

from bannerveil.core.errors import InputError
from bannerveil.core.files import read_bytes, write_atomically
from bannerveil.gateway.veils import make_state, state_file
from bannerveil.service import Service


def server_context(service: Service, state: Path) -> ssl.SSLContext:
    """With the user's certificate, or with one that we make at first need and keep."""
    cert = service.cert or state_file(state, service.to.host, ".pem")
    if not service.cert and not cert.exists():
        make_state(state)
        write_atomically(cert, _self_signed(), mode=0o600)
    for path in filter(None, (cert, service.key)):
        read_bytes(path)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    if service.to.protocol == "http":
        context.set_alpn_protocols(["http/1.1"])
    try:
        context.load_cert_chain(cert, service.key, password="")
    except ssl.SSLError as error:
        advice = "give a PEM certificate as 'cert', and its key, with no passphrase, as 'key'"
        raise InputError(f"cannot use the certificate {cert}; {advice}") from error
    return context


def _self_signed() -> bytes:
    """What `openssl req -x509` makes for most people, so that it marks nobody as our user."""
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import rsa

    key = rsa.generate_private_key(65537, 2048)
    # The names in `hosts` are not shown: a scanner could read them here, and then ask by them.
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "localhost")])
    start = datetime.now(UTC) - timedelta(days=1, seconds=secrets.randbelow(90 * 86400))
    identifier = x509.SubjectKeyIdentifier.from_public_key(key.public_key())
    issuer = x509.AuthorityKeyIdentifier.from_issuer_subject_key_identifier(identifier)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(start)
        .not_valid_after(start + timedelta(days=3650))
        .add_extension(identifier, critical=False)
        .add_extension(issuer, critical=False)
        .add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True)
        .sign(key, hashes.SHA256())
    )
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
    return certificate.public_bytes(pem) + private
