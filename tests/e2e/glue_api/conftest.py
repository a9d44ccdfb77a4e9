import uuid
from contextlib import suppress

import boto3
import pytest
from botocore.config import Config
from botocore.exceptions import ClientError

from support.loopback import ACCESS_KEY, REGION, SECRET_KEY


@pytest.fixture(scope="session")
def glue(skep):
    """A client that never retries and leaves all validation to the server."""
    config = Config(
        retries={"total_max_attempts": 1}, parameter_validation=False, connect_timeout=5, read_timeout=30, proxies={}
    )
    return boto3.client(
        "glue",
        endpoint_url=skep.url,
        region_name=REGION,
        config=config,
        aws_access_key_id=ACCESS_KEY,
        aws_secret_access_key=SECRET_KEY,
    )


@pytest.fixture
def fresh(glue):
    """Hands out unused database names and drops those databases afterwards."""
    names = []

    def make():
        names.append(f"check_{uuid.uuid4().hex[:12]}")
        return names[-1]

    yield make
    for name in names:
        with suppress(ClientError):
            glue.delete_database(Name=name)


@pytest.fixture
def db(glue, fresh):
    name = fresh()
    glue.create_database(DatabaseInput={"Name": name})
    return name
