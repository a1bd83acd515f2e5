"""A float32 SIMD value for Numba: one register of AVX-512 or AVX2, or two of NEON.

Scalars mix freely with lanes. Loads and stores check no bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, models, overload, register_model

_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
WIDTH = 16 if "+avx512f" in _FEATURES else 8
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_FLAGS = ("contract", "arcp", "afn", "nsz")  # No nnan: a blow-up must stay visible.


class Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


lanes = Lanes()


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Lanes) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _widen(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == lanes:
        return value
    value = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_VECTOR(ir.Undefined), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))


def _on_lanes(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Code generator that calls `emit(builder, *arguments)` with every argument widened."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        typed = zip(args, signature.args, strict=True)
        return emit(builder, *(_widen(context, builder, *argument) for argument in typed))

    return generate


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, args[0])
    row = builder.mul(args[1], builder.extract_value(array.shape, 1))
    return builder.bitcast(
        builder.gep(builder.gep(array.data, [args[2]]), [row]), _VECTOR.as_pointer()
    )


@intrinsic
def load_lanes(_: Any, table: Any, row: Any, column: Any) -> Any:
    """`table[row, column : column + WIDTH]` of a C-ordered float32 array."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=4)

    return lanes(table, types.intp, types.intp), generate


@intrinsic
def store_lanes(_: Any, table: Any, row: Any, column: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        widened = _widen(context, builder, args[3], signature.args[3])
        builder.store(widened, _address(context, builder, signature, args), align=4)

    return types.void(table, types.intp, types.intp, value), generate


@intrinsic
def select_less(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    def emit(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)

    return lanes(a, b, then, otherwise), _on_lanes(emit)


@intrinsic
def less_bits(_: Any, a: Any, b: Any) -> Any:
    """Bit i is set where lane i of `a` is below lane i of `b`."""

    def emit(builder: Any, a: Any, b: Any) -> Any:
        mask = builder.bitcast(builder.fcmp_ordered("<", a, b), ir.IntType(WIDTH))
        return builder.zext(mask, ir.IntType(64))

    return types.int64(a, b), _on_lanes(emit)


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest set bit."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.IntType(1)(0))

    return types.int64(types.int64), generate


def _unary(name: str) -> Any:
    def emit(builder: Any, a: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR])
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f32")
        return builder.call(function, [a], fastmath=_FLAGS)

    return intrinsic(lambda _, a: (lanes(lanes), _on_lanes(emit)))


square_root, round_down = _unary("sqrt"), _unary("floor")


def _across(name: str, *start: Any) -> Any:
    def emit(builder: Any, a: Any) -> Any:
        kind = ir.FunctionType(ir.FloatType(), [*(each.type for each in start), _VECTOR])
        symbol = f"llvm.vector.reduce.{name}.v{WIDTH}f32"
        function = cgutils.get_or_insert_function(builder.module, kind, symbol)
        return builder.call(function, [*start, a], fastmath=("reassoc", "nnan"))

    return intrinsic(lambda _, a: (types.float32(lanes), _on_lanes(emit)))


# For numbers that are known to be sound.
least_lane, greatest_lane = _across("fmin"), _across("fmax")
sum_of_lanes = _across("fadd", ir.FloatType()(0))


def _define(python_operator: Callable[[Any, Any], Any], instruction: str) -> None:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        return getattr(builder, instruction)(a, b, flags=_FLAGS)

    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        return lanes(a, b), _on_lanes(emit)

    @overload(python_operator, jit_options={"forceinline": True}, strict=False)
    def _(a: Any, b: Any) -> Any:
        return (lambda a, b: apply(a, b)) if lanes in (a, b) else None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
