"""How the package says that it lacks a call or an option. Nothing that would change a result is passed over."""

from collections.abc import Collection, Mapping
from typing import Any, NoReturn


class LackingError(NotImplementedError):
    def __init__(self, what: str) -> None:
        super().__init__(f"skep's awsglue does not have {what}")


class LackingAttributeError(LackingError, AttributeError):
    """Also an AttributeError, so that `hasattr` and `getattr` with a default work."""


class NamesWhatItLacks:
    def __getattr__(self, name: str) -> NoReturn:
        raise LackingAttributeError(f"{type(self).__name__}.{name}")


def is_true(value: object) -> bool:
    """Glue takes its switches as booleans or as text."""
    text = str(value).lower()
    if text not in ("true", "false"):
        raise ValueError(f"{value!r} is neither true nor false")
    return text == "true"


class Options:
    """A call's options, by names in any case. Each must be taken before `finish`."""

    def __init__(self, call: str, *given: Mapping[str, Any] | None) -> None:
        self.call = call
        self.left = {
            name.lower(): (name, value) for group in given for name, value in (group or {}).items() if value is not None
        }

    def take(self, name: str, default: Any = None) -> Any:
        return self.left.pop(name.lower(), (name, default))[1]

    def switch(self, name: str, default: bool = False) -> bool:
        return is_true(self.take(name, default))

    def finish(self, harmless: Collection[str] = ()) -> None:
        """`harmless` options only tune Glue's own readers and writers."""
        for name in harmless:
            self.take(name)
        for name, _ in self.left.values():
            raise LackingError(f"the option '{name}' of {self.call}")


def refuse_thresholds(call: str, stage: int, total: int) -> None:
    """There are no error records to count: the first error fails the run."""
    if stage or total:
        raise LackingError(f"stageThreshold and totalThreshold in {call}")
