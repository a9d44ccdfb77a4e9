"""The form of replies and errors."""

import json
from contextlib import contextmanager
from datetime import UTC, datetime

import pytest

from glue_api.steps import (
    assert_recent,
)


@contextmanager
def raw_replies(glue):
    """Collects the HTTP responses that the client receives inside the block."""
    replies = []

    def keep(http_response, **_):
        replies.append(http_response)

    glue.meta.events.register("after-call.glue", keep)
    try:
        yield replies
    finally:
        glue.meta.events.unregister("after-call.glue", keep)


class TestWire:
    def test_success_is_amz_json_with_epoch_seconds(self, glue, db):
        """Protocol: the media type is fixed, and a timestamp is a number of seconds."""
        with raw_replies(glue) as replies:
            glue.get_database(Name=db)
        assert replies[0].headers["Content-Type"].startswith("application/x-amz-json-1.1")
        seconds = json.loads(replies[0].content)["Database"]["CreateTime"]
        assert isinstance(seconds, (int, float))
        assert_recent(datetime.fromtimestamp(seconds, UTC))

    def test_error_is_typed_and_has_a_message(self, glue, fresh):
        """Model: the exception has a Message. Protocol: the body is a JSON object."""
        with raw_replies(glue) as replies, pytest.raises(glue.exceptions.EntityNotFoundException) as caught:
            glue.get_database(Name=fresh())
        assert replies[0].status_code == 400
        assert isinstance(json.loads(replies[0].content), dict)
        assert caught.value.response["Error"]["Message"]
