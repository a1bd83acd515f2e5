"""XML, and the values in it as Voxelyze reads them."""

import math
import re
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from amble.errors import InputError

MAX_XML_BYTES, MAX_MARKS, MAX_DEPTH = 32 * 2**20, 500_000, 64
_LEADING_DIGITS = re.compile(r"[+-]?[0-9]{1,18}")


def _refuse_doctype(*_: object) -> None:
    raise InputError("a DOCTYPE is refused, since its entities can expand without limit")


def parse_xml(data: bytes) -> Element:
    """By expat itself: ElementTree's own parser expands entities and namespaces."""
    if data.count(b"<") + data.count(b"=") > MAX_MARKS:
        raise InputError(f"over the limit of {MAX_MARKS:,} XML tags and attributes")
    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.buffer_text = True
    parser.StartDoctypeDeclHandler = _refuse_doctype
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler = builder.data
    try:
        parser.Parse(data.lstrip(), True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        cause = "cut short or not XML: " * isinstance(error, expat.ExpatError)
        raise InputError(f"{cause}{error!s:.200}") from None
    level = [root := builder.close()]
    for _ in range(MAX_DEPTH):
        level = [child for element in level for child in element]
    if level:
        raise InputError(f"nested too deeply: the limit is {MAX_DEPTH} levels")
    return root


def read_xml(path: Path) -> Element:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_XML_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}") from None
    if len(data) > MAX_XML_BYTES:
        raise InputError(f"larger than the limit of {MAX_XML_BYTES // 2**20} MiB")
    return parse_xml(data)


def text(node: Element, path: str) -> str:
    return (node.findtext(path) or "").strip()


def number(node: Element, path: str, default: float = 0.0) -> float:
    try:
        if math.isfinite(value := float(text(node, path) or default)):
            return value
    except ValueError:
        pass
    raise InputError(f"{path} must be a number, got {text(node, path)!r:.40}")


def integer(node: Element, path: str, default: int = 0) -> int:
    """From its leading digits, so that `3.0` is 3 and `True` is 0."""
    digits = _LEADING_DIGITS.match(text(node, path) or str(default))
    return int(digits[0]) if digits else 0


def flag(node: Element, path: str, default: bool = False) -> bool:
    return integer(node, path, int(default)) != 0


def has(node: Element, path: str) -> bool:
    return node.find(path) is not None
