"""A classroom's own certificate. Its root can vouch only for that classroom, and the root's key is never kept."""

import ipaddress
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from scoring.errors import InputError
from sungrecall.output import Output, begins_like

ROOT, CERTIFICATE, KEY = "classroom.crt", "cert.pem", "key.pem"
LIFETIME = timedelta(days=395)
"""Apple's devices refuse one that lasts over 825 days."""
SLOW_CLOCKS = timedelta(days=1)
LONGEST_TITLE = 64
HOST_NAME = re.compile(r"(?=.{1,253}$)([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.)*[a-z]([a-z0-9-]{0,61}[a-z0-9])?")
EVERY_ADDRESS = [x509.IPAddress(ipaddress.ip_network(network)) for network in ("0.0.0.0/0", "::/0")]
NO_NAME = x509.DNSName("invalid")
"""Reserved by RFC 2606. A root that lists no name at all would be good for every name."""
KEY_USES = (
    *("digital_signature", "content_commitment", "key_encipherment", "data_encipherment", "key_agreement"),
    *("key_cert_sign", "crl_sign", "encipher_only", "decipher_only"),
)
Name = x509.DNSName | x509.IPAddress


def write_certificate(typed: list[str], out: Path) -> None:
    """`typed` are the names and IP addresses by which pupils reach the host."""
    names = list(dict.fromkeys(map(_name, typed)))
    root_key, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    root_title, title = _title(f"sungrecall classroom {names[0].value}"), _title("sungrecall host")
    root = (
        _begun(root_title, root_key, root_title, "key_cert_sign")
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .add_extension(_constraints(names), critical=True)
    )
    certificate = (
        _begun(title, key, root_title, "digital_signature")
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(root_key.public_key()), critical=False)
    )
    pem = serialization.Encoding.PEM
    with Output(out, "certificate", lambda path: path.name == ROOT and begins_like(path, b"CERTIFICATE")) as output:
        for name, unsigned in ((ROOT, root), (CERTIFICATE, certificate)):
            output.write(name, unsigned.sign(root_key, hashes.SHA256()).public_bytes(pem))
        with output.open(KEY) as file:
            Path(file.name).chmod(0o600)
            file.write(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))
        for name in (ROOT, CERTIFICATE, KEY):
            output.set_aside(name)  # the tablets may still trust the earlier ones
        output.publish()


def _name(typed: str) -> Name:
    try:
        return x509.IPAddress(ipaddress.ip_address(typed.strip()))
    except ValueError:
        if HOST_NAME.fullmatch(name := typed.strip().lower()):
            return x509.DNSName(name)
    raise InputError(f"{typed!r} is no IP address or host name. Give one such as 192.168.1.20, with no port.")


def _title(words: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, words[:LONGEST_TITLE])])


def _begun(subject: x509.Name, key: ec.EllipticCurvePrivateKey, issuer: x509.Name, use: str) -> x509.CertificateBuilder:
    now = datetime.now(UTC).replace(tzinfo=None)
    serial = x509.random_serial_number()
    return (
        x509.CertificateBuilder(issuer, subject, key.public_key(), serial, now - SLOW_CLOCKS, now + LIFETIME)
        .add_extension(x509.KeyUsage(**{name: name == use for name in KEY_USES}), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
    )


def _constraints(names: list[Name]) -> x509.NameConstraints:
    hosts = [name for name in names if isinstance(name, x509.DNSName)]
    addresses = [x509.IPAddress(ipaddress.ip_network(name.value)) for name in names if name not in hosts]
    return x509.NameConstraints([*(hosts or [NO_NAME]), *addresses], None if addresses else EVERY_ADDRESS)
