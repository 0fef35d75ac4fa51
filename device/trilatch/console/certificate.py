"""The console's TLS certificate: the installer's, or one that the terminal signs itself."""

from datetime import UTC, datetime
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from trilatch import durable
from trilatch.console.address import own_names
from trilatch.errors import InputError
from trilatch.site.site import Site

SELF_SIGNED = "console.pem"
# It is trusted by its fingerprint, and made by a clock that may be wrong. The end is RFC 5280's "no expiry".
VALID_FROM, VALID_UNTIL = datetime(2020, 1, 1, tzinfo=UTC), datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC)


def obtain(site: Site) -> Path:
    settings = site.config.console
    if settings.certificate:
        return site.folder / settings.certificate
    if not (path := site.folder / SELF_SIGNED).exists():
        durable.write_file(path, self_signed(own_names(settings)), 0o600)
    return path


def fingerprint(path: Path) -> str:
    """SHA-256, to compare with what a browser shows."""
    try:
        return x509.load_pem_x509_certificate(path.read_bytes()).fingerprint(hashes.SHA256()).hex(":").upper()
    except ValueError:
        raise InputError(f"{path}: holds no PEM certificate") from None


def self_signed(hosts: list[str]) -> bytes:
    """The key, then the certificate."""
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "Trilatch terminal")])
    serial = x509.random_serial_number()
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), serial, VALID_FROM, VALID_UNTIL)
        .add_extension(x509.SubjectAlternativeName(map(x509.DNSName, hosts)), critical=False)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    return key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()) + certificate.public_bytes(Encoding.PEM)
