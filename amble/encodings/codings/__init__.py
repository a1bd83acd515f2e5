"""Codings of a parameter vector. `gray` codes the usual genes, and `gray-ctrnn` the CTRNN's."""

from typing import Any

from amble.encodings.codings.base import Coding
from amble.encodings.codings.binary import Binary, Gray
from amble.encodings.codings.delta import Delta
from amble.encodings.codings.real import Real
from amble.errors import canonical, look_up
from amble.plugins import name_of

CODINGS: dict[str, type[Coding[Any]]] = {
    "real": Real,
    "binary": Binary,
    "gray": Gray,
    "delta": Delta,
}


def coded(coding: str, encoding: str | type) -> str:
    """The name of the encoding that puts the genes of a `VectorEncoding` in this coding."""
    look_up("coding", coding, CODINGS)
    return f"{canonical(coding)}-{name_of(encoding)}"


def split_coding(name: str) -> tuple[str | None, str]:
    """The coding that begins an encoding's name, if one does, and the rest."""
    coding, _, rest = name.partition("-")
    return (coding.lower(), rest) if rest and coding.lower() in CODINGS else (None, name)
