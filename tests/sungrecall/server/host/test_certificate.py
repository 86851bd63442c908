import socket
import ssl
import stat
import subprocess

import pytest
from cryptography import x509
from typer.testing import CliRunner

from scoring.errors import InputError
from sungrecall.cli.main import app
from sungrecall.server.app import listen
from sungrecall.server.host.certificate import write_certificate


def verifies(folder, *as_what):
    command = [
        "openssl",
        "verify",
        "-x509_strict",
        "-purpose",
        "sslserver",
        "-CAfile",
        "classroom.crt",
        *as_what,
        "cert.pem",
    ]
    return not subprocess.run(command, cwd=folder, capture_output=True).returncode


@pytest.mark.parametrize(
    ("names", "permitted", "excluded"),
    [
        (["192.168.1.20"], ["invalid", "192.168.1.20/32"], []),
        (["Laptop.local"], ["laptop.local"], ["0.0.0.0/0", "::/0"]),
        (["laptop.local", "fd00::7"], ["laptop.local", "fd00::7/128"], []),
    ],
)
def test_the_root_is_good_only_for_the_classroom_and_its_key_is_gone(tmp_path, names, permitted, excluded):
    CliRunner().invoke(app, ["certificate", *names, "--out", str(tmp_path)], catch_exceptions=False)
    root = x509.load_pem_x509_certificate((tmp_path / "classroom.crt").read_bytes())
    limits = root.extensions.get_extension_for_class(x509.NameConstraints)
    assert limits.critical and [str(name.value) for name in limits.value.permitted_subtrees] == permitted
    assert [str(name.value) for name in limits.value.excluded_subtrees or []] == excluded
    assert [path.name for path in tmp_path.iterdir() if b"PRIVATE" in path.read_bytes()] == ["key.pem"]
    assert stat.S_IMODE((tmp_path / "key.pem").stat().st_mode) == 0o600
    ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")
    assert verifies(tmp_path, "-verify_ip" if names[0][0].isdigit() else "-verify_hostname", names[0])
    assert not verifies(tmp_path, "-verify_hostname", "bank.example")


def test_no_key_is_lost_and_a_slip_is_explained(tmp_path):
    for _ in range(2):
        write_certificate(["10.0.0.1"], tmp_path)
    assert (tmp_path / "set-aside-1/key.pem").is_file()
    with pytest.raises(InputError, match="with no port"):
        write_certificate(["https://10.0.0.1:8765"], tmp_path)


def test_the_servers_connections_do_not_wait_to_fill_a_packet():
    with listen(0) as listener, socket.create_connection(listener.getsockname()), listener.accept()[0] as connection:
        assert connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
