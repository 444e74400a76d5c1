"""vsftpd behind the gateway, with ftplib, lftp and curl in front."""

import ftplib
import io
import random
import re
from contextlib import contextmanager

import pytest

from bannerveil.core.tls import device_context
from tests.support.gateway import certificate, connect, veiled
from tests.support.programs import free_port, need, output, running

FILE = random.Random(0).randbytes(3 << 20)
SETTINGS = """listen=YES
listen_address=127.0.0.1
run_as_launching_user=YES
seccomp_sandbox=NO
isolate=NO
isolate_network=NO
ftpd_banner=Acme X200 FTP
anonymous_enable=YES
write_enable=YES
anon_upload_enable=YES
anon_world_readable_only=NO
"""
TLS = """ssl_enable=YES
allow_anon_ssl=YES
force_anon_logins_ssl=YES
force_anon_data_ssl=YES
require_ssl_reuse=YES
strict_ssl_read_eof=YES
"""


@contextmanager
def vsftpd(folder, extra=""):
    port, root = free_port(), folder / "files"
    root.mkdir()
    (root / "Acme.bin").write_bytes(FILE)
    pem = f"rsa_cert_file={certificate(folder)}\n" if extra else ""
    (folder / "conf").write_text(f"{SETTINGS}{extra}{pem}listen_port={port}\nanon_root={root}\n")
    with running([need("vsftpd"), folder / "conf"], port):
        yield port


@pytest.mark.parametrize("tls", [False, True], ids=["plain", "tls"])
def test_listings_downloads_and_uploads_work(tmp_path, tls):
    with vsftpd(tmp_path, TLS * tls) as port, veiled(tmp_path, f"ftp://127.0.0.1:{port}") as front:
        with ftplib.FTP_TLS(context=device_context()) if tls else ftplib.FTP() as ftp:
            assert ftp.connect("127.0.0.1", front.port, 60) == "220 FTP server ready."
            ftp.login()
            tls and ftp.prot_p()
            assert ftp.nlst() == ["Acme.bin"]
            ftp.retrbinary("RETR Acme.bin", (copy := io.BytesIO()).write)
            assert copy.getvalue() == FILE
            for name, data in (("up.bin", FILE), ("empty", b"")):
                ftp.storbinary(f"STOR {name}", io.BytesIO(data))
                assert (tmp_path / "files" / name).read_bytes() == data
        url = f"ftp://127.0.0.1:{front.port}"
        assert output("curl", "-sSk", "--ssl", "-r", "5-", f"{url}/up.bin") == FILE[5:]
        settings = (
            "set ssl:verify-certificate no; set ftp:ssl-protect-data yes; set net:max-retries 1"
        )
        script = f"{settings}; open -u ftp,a {url}; mirror . {tmp_path}/mirror"
        output("lftp", "-c", script)
        assert (tmp_path / "mirror/Acme.bin").read_bytes() == FILE


def test_implicit_ftps_works_end_to_end(tmp_path):
    with (
        vsftpd(tmp_path, TLS + "implicit_ssl=YES\n") as port,
        veiled(tmp_path, f"ftps://127.0.0.1:{port}") as front,
    ):
        assert output("curl", "-sSk", f"ftps://127.0.0.1:{front.port}/Acme.bin") == FILE


def test_tls_is_refused_if_the_device_has_none_and_data_goes_only_to_its_own_client(tmp_path):
    with (
        vsftpd(tmp_path) as port,
        veiled(tmp_path, f"ftp://127.0.0.1:{port}") as front,
        ftplib.FTP_TLS() as ftp,
    ):
        ftp.connect("127.0.0.1", front.port, 60)
        with pytest.raises(ftplib.error_perm):
            ftp.auth()
        ftp.login(secure=False)
        data_port = int(re.search(r"\|(\d+)\|", ftp.sendcmd("EPSV"))[1])
        with connect(data_port, "127.0.0.2") as stranger:
            assert stranger.recv(1) == b""
        with connect(data_port) as own:
            ftp.sendcmd("NLST")
            assert own.recv(100) == b"Acme.bin\r\n"
        ftp.voidresp()
