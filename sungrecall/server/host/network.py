"""Who can reach a host, and how. Anything beyond this computer must come by HTTPS."""

import ipaddress
import ssl
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from scoring.errors import InputError

LOOPBACK = "127.0.0.1"
HTTPS_PORT = 443
SHORTEST_PASSWORD, FEWEST_DIFFERENT = 16, 8


@dataclass(frozen=True)
class Network:
    listen: str = LOOPBACK
    origin: str | None = None
    """What participants' browsers call it, as in https://sing.example.org. With None, only this computer can."""
    certificate: Path | None = None
    key: Path | None = None
    proxy: str | None = None
    """The address of the reverse proxy, which alone may connect."""


def checked_network(
    listen: str, address: str | None, certificate: Path | None, key: Path | None, proxy: str | None
) -> Network:
    """From the command's options."""
    is_local = _ip(listen, "--listen").is_loopback
    if bool(certificate) != bool(key):
        raise InputError("Give both --cert and --key.")
    if certificate and proxy:
        raise InputError("Give either --cert and --key, or a --proxy that holds the certificate.")
    if address is None:
        if listen != LOOPBACK or certificate or proxy:
            raise InputError("Give the --address that participants will open, such as https://sing.example.org.")
        return Network()
    if certificate and key:
        _check_certificate(certificate, key)
        return Network(listen, _origin(address), certificate, key)
    if not is_local and not proxy:
        raise InputError(
            "Beyond this computer, voices must travel by HTTPS. Give the --cert and --key that "
            "`sungrecall certificate` makes, or the --proxy that has them."
        )
    return Network(listen, _origin(address), proxy=str(_ip(proxy or listen, "--proxy")))


def check_password(password: str | None) -> None:
    """For experimenter's pages that anyone can reach."""
    if (
        password is None
        or len(password) < SHORTEST_PASSWORD
        or len(set(password)) < FEWEST_DIFFERENT
        or password.isdigit()
    ):
        raise InputError(
            f"--open-experimenter needs a password of {SHORTEST_PASSWORD} characters or more, with {FEWEST_DIFFERENT} "
            "different ones and not only digits. Put it in SUNGRECALL_PASSCODE."
        )


def _ip(typed: str, option: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
    try:
        return ipaddress.ip_address(typed)
    except ValueError:
        raise InputError(f"{option} takes an IP address, such as 127.0.0.1 or 0.0.0.0, and not {typed!r}.") from None


def _origin(address: str) -> str:
    """As a browser would send it."""
    try:
        parts = urlsplit(address.strip())
        port, name = parts.port, (parts.hostname or "").encode("idna").decode()
    except ValueError as error:
        raise InputError(f"--address {address} can't be read: {error}.") from None
    if parts.scheme != "https" or not name:
        raise InputError("--address must begin with https://, since browsers give no microphone to any other page.")
    if parts.path.strip("/") or parts.query or parts.fragment or parts.username:
        raise InputError("--address is a name and perhaps a port, with no path. Give each study a name of its own.")
    return f"https://{f'[{name}]' if ':' in name else name}{'' if port in (None, HTTPS_PORT) else f':{port}'}"


def _check_certificate(certificate: Path, key: Path) -> None:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise InputError(
            f"{certificate} and {key} can't be used ({error.strerror}). They must be a certificate and its key, as PEM "
            "files with no passphrase."
        ) from None
