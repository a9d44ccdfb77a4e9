"""A DynamicFrame's methods in the form that generated scripts use: SelectFields.apply(frame=..., paths=...)."""

from collections.abc import Callable
from typing import Any, NoReturn

from awsglue._lacking import LackingError
from awsglue.dynamicframe import DynamicFrame, DynamicFrameCollection, Paths


class _Transform:
    """Its first argument is the frame. `spellings` are the parameters that it names otherwise than the method does."""

    def __init__(self, method: Callable[..., Any], frame: str = "frame", **spellings: str) -> None:
        self._method, self._spellings = method, {frame: "self"} | spellings

    def apply(self, /, *arguments: Any, **named: Any) -> Any:
        return self._method(*arguments, **{self._spellings.get(name, name): value for name, value in named.items()})

    def __call__(self) -> Callable[..., Any]:
        return self.apply


class _Lacking:
    def __init__(self, name: str) -> None:
        self._name = name

    def apply(self, *arguments: Any, **named: Any) -> NoReturn:
        raise LackingError(f"the transform {self._name}")

    __call__ = apply


def _join(self: DynamicFrame, frame2: DynamicFrame, keys1: Paths, keys2: Paths, *rest: Any, **named: Any) -> Any:
    return self.join(keys1, keys2, frame2, *rest, **named)


def _split_fields(self: DynamicFrame, paths: Paths, name1: str = "", name2: str = "", *rest: Any, **named: Any) -> Any:
    return self.split_fields(paths, name1 or f"{self.name}1", name2 or f"{self.name}2", *rest, **named)


def _split_rows(
    self: DynamicFrame, comparison_dict: Any, name1: str = "frame1", name2: str = "frame2", *rest: Any, **named: Any
) -> Any:
    return self.split_rows(comparison_dict, name1, name2, *rest, **named)


ApplyMapping = _Transform(DynamicFrame.apply_mapping)
DropFields = _Transform(DynamicFrame.drop_fields)
DropNullFields = _Transform(DynamicFrame.drop_null_fields)
Filter = _Transform(DynamicFrame.filter)
Join = _Transform(_join, "frame1")
Map = _Transform(DynamicFrame.map)
RenameField = _Transform(DynamicFrame.rename_field, old_name="oldName", new_name="newName")
ResolveChoice = _Transform(DynamicFrame.resolveChoice)
SelectFields = _Transform(DynamicFrame.select_fields)
SelectFromCollection = _Transform(DynamicFrameCollection.select, "dfc")
SplitFields = _Transform(_split_fields)
SplitRows = _Transform(_split_rows)

Coalesce = _Lacking("Coalesce")
ErrorsAsDynamicFrame = _Lacking("ErrorsAsDynamicFrame")
FlatMap = _Lacking("FlatMap")
MapToCollection = _Lacking("MapToCollection")
Relationalize = _Lacking("Relationalize")
Repartition = _Lacking("Repartition")
Spigot = _Lacking("Spigot")
Unbox = _Lacking("Unbox")
Union = _Lacking("Union")
UnnestFrame = _Lacking("UnnestFrame")

# So that `import *` brings nothing else.
__all__ = [name for name, value in list(globals().items()) if isinstance(value, _Transform | _Lacking)]
