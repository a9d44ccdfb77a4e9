"""Access keys, certificates, and a skep that has them."""

import base64
import http.client
import ssl
import subprocess
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from support.aws import aws_client
from support.loopback import HOST
from support.skep import Skep, run_skep

GET_NAME = b"\x80\x01\x00\x01\x00\x00\x00\x07getName\x00\x00\x00\x01\x00"  # the smallest Thrift call


class Key(NamedTuple):
    id: str
    secret: str

    def __str__(self) -> str:
        return f"{self.id}:{self.secret}"

    @property
    def basic(self) -> dict[str, str]:
        return {"Authorization": f"Basic {base64.b64encode(str(self).encode()).decode()}"}

    @property
    def env(self) -> dict[str, str]:
        return {"SKEP_KEY": str(self)}

    def glue(self, skep: Skep) -> Any:
        return aws_client("glue", skep.url, *self)


def new_key(data: Path, name: str, role: str) -> Key:
    """Made as the owner of the data folder, whether or not a server has it."""
    return Key(*run_skep("key", "create", name, "--role", role, "--data", data).stdout.strip().split(":"))


class Certificate(NamedTuple):
    path: Path
    key: Path


class Authority:
    def __init__(self, folder: Path, name: str = "authority", parent: "Authority | None" = None) -> None:
        self.folder = folder
        extensions = ["basicConstraints=critical,CA:TRUE", "keyUsage=keyCertSign"]
        self.own: Certificate = self._make(name, extensions, parent.own if parent else None)
        self.path = self.own.path

    def _make(self, name: str, extensions: list[str], signer: Certificate | None, days: int = 30) -> Certificate:
        made = Certificate(self.folder / f"{name}.pem", self.folder / f"{name}.key")
        request, settings = self.folder / f"{name}.csr", self.folder / f"{name}.ext"
        settings.write_text("\n".join(extensions))
        new = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc", "-keyout", made.key)
        openssl("req", *new, "-subj", f"/CN={name}", "-out", request)
        by = ("-CA", signer.path, "-CAkey", signer.key) if signer else ("-key", made.key)
        openssl("x509", "-req", "-in", request, *by, "-days", str(days), "-extfile", settings, "-out", made.path)
        return made

    def issue(self, name: str, purpose: str, hosts: str = f"DNS:localhost,IP:{HOST}", days: int = 30) -> Certificate:
        """`purpose` is serverAuth or clientAuth. With negative `days` it has expired."""
        return self._make(name, [f"extendedKeyUsage={purpose}", f"subjectAltName={hosts}"], self.own, days)

    def trusted(self, own: Certificate | None = None) -> ssl.SSLContext:
        """For a client that trusts this authority, and shows `own`."""
        context = ssl.create_default_context(cafile=self.path)
        if own:
            context.load_cert_chain(*own)
        return context


def openssl(*arguments: str | Path) -> None:
    subprocess.run(["openssl", *arguments], check=True, capture_output=True)


class TlsSkep(Skep):
    """Both ports have TLS, with a certificate from `authority`."""

    def __init__(self, root: Path, authority: Authority, certificate: Certificate, *options: str | Path) -> None:
        super().__init__(root, "--tls-cert", certificate.path, "--tls-key", certificate.key, *options)
        self.authority = authority
        self.url = f"https://localhost:{self.http_port}"

    def is_ready(self) -> bool:
        context = self.authority.trusted()
        with closing(http.client.HTTPSConnection(HOST, self.http_port, timeout=5, context=context)) as connection:
            try:
                connection.request("GET", "/healthz")
                return connection.getresponse().status == http.HTTPStatus.OK
            except OSError:
                return False
