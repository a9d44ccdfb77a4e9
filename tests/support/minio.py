"""A real S3 server on loopback."""

import base64
import secrets
import sys
from functools import cached_property
from pathlib import Path
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError

from support.aws import aws_client
from support.loopback import ACCESS_KEY, HOST, SECRET_KEY, free_port, safe_environment
from support.process import Server, answers_ok


class Minio(Server):
    """MinIO, taking the keys of `safe_environment`. `env` points skep or an AWS client at it."""

    poll_seconds = 0.05

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self.port = free_port()
        self.url = f"http://{HOST}:{self.port}"
        self.env = {"AWS_ENDPOINT_URL": self.url}

    def command(self) -> list[str | Path]:
        program = Path(sys.prefix, "bin/minio")
        return [program, "server", "--quiet", "--certs-dir", "certs", "--address", f"{HOST}:{self.port}", "objects"]

    def environment(self) -> dict[str, str]:
        return safe_environment() | {
            "MINIO_ROOT_USER": ACCESS_KEY,
            "MINIO_ROOT_PASSWORD": SECRET_KEY,
            "MINIO_KMS_SECRET_KEY": f"test-key:{base64.b64encode(bytes(32)).decode()}",
            "MINIO_UPDATE": "off",
            "MINIO_BROWSER": "off",
            "MINIO_CALLHOME_ENABLE": "off",
        }

    def is_ready(self) -> bool:
        try:
            return answers_ok(self.port, "/minio/health/ready") and "Buckets" in self.s3.list_buckets()
        except (BotoCoreError, ClientError):
            return False

    @cached_property
    def s3(self) -> Any:
        return aws_client("s3", self.url)

    def new_bucket(self) -> str:
        name = f"bucket-{secrets.token_hex(4)}"
        self.s3.create_bucket(Bucket=name)
        return name

    def put(self, bucket: str, key: str, body: bytes = b"x") -> None:
        self.s3.put_object(Bucket=bucket, Key=key, Body=body)

    def keys(self, bucket: str, prefix: str = "") -> list[str]:
        pages = self.s3.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix)
        return sorted(item["Key"] for page in pages for item in page.get("Contents", []))
