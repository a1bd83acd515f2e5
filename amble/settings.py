"""Validated, immutable settings, and the text files that hold them."""

import tomllib
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from amble.errors import InputError, canonical, unknown_name

MAX_SETTINGS_BYTES = 2**20
_STRAY = ("extra_forbidden", "unexpected_keyword_argument")
Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]


class Settings(BaseModel):
    """A set of named values that refuses misspelt names and non-finite numbers."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def __init__(self, /, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise InputError(_first_fault(error)) from None

    @model_validator(mode="before")
    @classmethod
    def _check_names(cls, values: Any) -> Any:
        if not isinstance(values, Mapping):
            return values
        values = tidy_keys(values)
        for name, value in values.items():
            if name not in cls.model_fields:
                raise InputError(unknown_name("setting", name, cls.model_fields))
            if isinstance(value, bool) and cls.model_fields[name].annotation is not bool:
                raise InputError(f"{name} cannot be {str(value).lower()}")
        return values

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        if not isinstance(values, Mapping):
            raise InputError(f"expected a table of settings, got {values!r:.60}")
        return cls(**values)

    def replace(self, **changes: Any) -> Self:
        """A validated copy with some values changed."""
        return type(self)(**{**dict(self), **changes})


def tidy_keys(values: Mapping[str, Any] | Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """The same values under their canonical names, none of which may repeat."""
    tidy = {}
    for name, value in values.items() if isinstance(values, Mapping) else values:
        if canonical(name) in tidy:
            raise InputError(f"{canonical(name)!r} is given twice")
        tidy[canonical(name)] = value
    return tidy


def one_of(kind: str, names: Collection[str]) -> AfterValidator:
    """An annotation for a string that must be one of `names`, however it is typed."""

    def check(name: str) -> str:
        if name not in names and canonical(name) not in names:
            raise InputError(unknown_name(kind, name, names))
        return canonical(name)

    return AfterValidator(check)


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def validated(kind: Any, value: object, *where: str) -> Any:
    """`value` as the annotated type `kind`. `where` begins the path to any fault."""
    try:
        return _adapter(kind).validate_python(value)
    except ValidationError as error:
        raise InputError(_first_fault(error, *where)) from None


def _first_fault(error: ValidationError, *above: str) -> str:
    faults = error.errors()
    fault = next((each for each in faults if each["type"] in _STRAY), faults[0])
    where = ".".join(map(str, (*above, *fault["loc"])))
    if fault["type"] == "value_error":
        return str(fault["ctx"]["error"])
    if fault["type"].startswith("missing"):
        return f"{where} is missing"
    if fault["type"] in _STRAY:
        return f"{where} has no meaning here"
    return f"{where}: {fault['msg'].lower()}, got {fault['input']!r:.60}"


def read_document(path: Path, parse: Callable[[str], Any], max_bytes: int) -> Any:
    """Parse a UTF-8 text file, turning every way that can fail into an InputError."""
    try:
        if path.stat().st_size > max_bytes:
            raise ValueError(f"larger than the limit of {max_bytes // 2**20} MiB")
        return parse(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except RecursionError:
        raise InputError(f"{path}: nested too deeply") from None
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def read_toml(
    path: Path, build: Callable[[dict[str, Any]], Any], max_bytes: int = MAX_SETTINGS_BYTES
) -> Any:
    def parse(text: str) -> Any:
        if not (document := tomllib.loads(text)):
            raise InputError("the file holds no settings")
        return build(document)

    return read_document(path, parse, max_bytes)
