"""The point at which a script's output and its bookmarks become final."""

from collections.abc import Mapping

from awsglue import _skep, _watch
from awsglue._lacking import NamesWhatItLacks


class Job(NamesWhatItLacks):
    def __init__(self, glue_context_or_spark_session: object) -> None:
        self._is_initialized = False

    def init(self, job_name: str, args: Mapping[str, str] | None = None) -> None:
        """The server knows the job and its bookmark option already."""
        self._is_initialized = True

    def isInitialized(self) -> bool:
        return self._is_initialized

    def commit(self) -> None:
        """Publishes what the sinks have written, and advances the bookmarks, in one transaction."""
        _skep.call("commit", Unfinished=_watch.end())
