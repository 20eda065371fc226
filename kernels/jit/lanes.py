"""Vectors of 16-bit integers, for kernels that the loop vectorizer would widen to 64 bits.

These are LLVM's generic vector types, so the same code becomes AVX2 on x86 and NEON on ARM.
Nothing checks bounds: a caller pads its rows to whole vectors.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 32
_VECTOR = ir.VectorType(ir.IntType(16), LANES)
_WIDE = ir.VectorType(ir.IntType(32), LANES)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


_lanes = _LanesType()


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), _VECTOR.as_pointer())


def _load(_: Any, array: Any, start: Any) -> Any:
    """The vector that begins at a flat index of a contiguous 16-bit array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=2, typ=_VECTOR)

    return _lanes(array, types.intp), emit


def _store(_: Any, array: Any, start: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=2)

    return types.void(array, types.intp, _lanes), emit


def _repeat(_: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.insert_element(_VECTOR(ir.Undefined), args[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, _WIDE([0] * LANES))

    return _lanes(types.uint16), emit


def _pairwise(emit: Callable[[Any, Any, Any], Any], result: Any = _lanes) -> Any:
    def typed(_: Any, a: Any, b: Any) -> Any:
        return result(_lanes, _lanes), lambda _, builder, __, args: emit(builder, *args)

    return intrinsic(typed)


def _high_product(builder: Any, a: Any, b: Any) -> Any:
    product = builder.mul(builder.zext(a, _WIDE), builder.zext(b, _WIDE))
    return builder.trunc(builder.lshr(product, _WIDE([16] * LANES)), _VECTOR)


def _greater_bits(builder: Any, a: Any, b: Any) -> Any:
    bits = builder.bitcast(builder.icmp_signed(">", a, b), ir.IntType(LANES))
    return builder.zext(bits, ir.IntType(64))


def _squared_distance(builder: Any, a: Any, b: Any) -> Any:
    gaps = builder.sext(builder.sub(a, b), _WIDE)
    kind = ir.FunctionType(ir.IntType(32), [_WIDE])
    total = cgutils.get_or_insert_function(
        builder.module, kind, f"llvm.vector.reduce.add.v{LANES}i32"
    )
    return builder.call(total, [builder.mul(gaps, gaps)])


load: Any = intrinsic(_load)
store: Any = intrinsic(_store)
repeat: Any = intrinsic(_repeat)
add = _pairwise(lambda builder, a, b: builder.add(a, b))
subtract = _pairwise(lambda builder, a, b: builder.sub(a, b))
weigh = _pairwise(_high_product)  # unsigned a · b / 65536, rounded down
larger = _pairwise(lambda builder, a, b: builder.select(builder.icmp_signed(">", a, b), a, b))
smaller = _pairwise(lambda builder, a, b: builder.select(builder.icmp_signed("<", a, b), a, b))
squared_distance = _pairwise(_squared_distance, types.int32)  # summed over the lanes
greater = _pairwise(_greater_bits, types.int64)  # bit i is set where a[i] > b[i], signed
