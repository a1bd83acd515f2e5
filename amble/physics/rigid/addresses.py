"""Arrays that a kernel is given by address. Nothing checks an index.

An address is one word to pass where an array is seven, and spares the test for negative indices.
"""

from array import array
from itertools import accumulate
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array


class Scratch:
    """Owns tables that a kernel knows by address alone."""

    def __init__(self) -> None:
        self._kept: list[Any] = []

    def blank(self, **words: int) -> dict[str, int]:
        """The address of room for each so many floats, or twice as many ints."""
        self._kept.append(block := np.empty(sum(words.values())))
        starts = accumulate((8 * count for count in words.values()), initial=block.ctypes.data)
        return dict(zip(words, starts, strict=False))

    def ints(self, values: list[int]) -> int:
        self._kept.append(block := array("i", values))
        return block.buffer_info()[0]


def _pointer_to(kind: Any) -> Any:
    @intrinsic
    def pointer(typing: Any, address: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return builder.inttoptr(arguments[0], context.get_value_type(signature.return_type))

        return types.CPointer(kind)(types.intp), build

    return pointer


floats, ints = _pointer_to(types.float64), _pointer_to(types.intc)


@intrinsic
def table(typing: Any, address: Any, columns: Any) -> Any:
    """Rows of floats. Its length reads as zero, which makes wrapping an index free."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        made, size = context.make_array(signature.return_type)(context, builder), cgutils.intp_t(8)
        data = builder.inttoptr(arguments[0], made.data.type)
        shape, strides = [cgutils.intp_t(0), arguments[1]], [builder.mul(arguments[1], size), size]
        populate_array(made, data, shape, strides, size, None)
        return made._getvalue()

    return types.float64[:, ::1](types.intp, types.intp), build
