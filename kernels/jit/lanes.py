"""Vectors of 32 shorts, for kernels that the loop vectorizer would widen to 64 bits."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from foveate.kernels.jit.vectors import INT, INTS, SHORTS, add_pair_products, address, call, spread

LANES = 32
_WIDE = ir.VectorType(INT, LANES)


def _repeat(_: Any, value: Any) -> Any:
    return SHORTS(types.uint16), lambda _, builder, __, args: spread(builder, args[0], LANES)


def _no_sums(_: Any) -> Any:
    return INTS(), lambda *_: INTS.llvm([0] * (LANES // 2))


def _add_dots(_: Any, array: Any, start: Any, pairs: Any, sums: Any) -> Any:
    """`sums`, plus the dot product of the two shorts at `array[start]` with each of 16 pairs."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pair = builder.load(address(context, builder, signature, args, INT), align=2, typ=INT)
        copies = builder.bitcast(spread(builder, pair, LANES // 2), SHORTS.llvm)
        return builder.add(args[3], add_pair_products(builder, args[2], copies))

    return INTS(array, types.intp, SHORTS, INTS), emit


def _pairwise(emit: Callable[[Any, Any, Any], Any], result: Any = SHORTS) -> Any:
    def typed(_: Any, a: Any, b: Any) -> Any:
        return result(SHORTS, SHORTS), lambda _, builder, __, args: emit(builder, *args)

    return intrinsic(typed)


def _high_product(builder: Any, a: Any, b: Any) -> Any:
    product = builder.mul(builder.zext(a, _WIDE), builder.zext(b, _WIDE))
    return builder.trunc(builder.lshr(product, _WIDE([16] * LANES)), SHORTS.llvm)


def _greater_bits(builder: Any, a: Any, b: Any) -> Any:
    bits = builder.bitcast(builder.icmp_signed(">", a, b), ir.IntType(LANES))
    return builder.zext(bits, ir.IntType(64))


def _squared_distance(builder: Any, a: Any, b: Any) -> Any:
    gaps = builder.sub(a, b)
    return call(builder, "vector.reduce.add.v16i32", INT, add_pair_products(builder, gaps, gaps))


repeat: Any = intrinsic(_repeat)
no_sums: Any = intrinsic(_no_sums)
add_dots: Any = intrinsic(_add_dots)
add = _pairwise(lambda builder, a, b: builder.add(a, b))
subtract = _pairwise(lambda builder, a, b: builder.sub(a, b))
weigh = _pairwise(_high_product)  # unsigned a · b / 65536, rounded down
larger = _pairwise(lambda builder, a, b: builder.select(builder.icmp_signed(">", a, b), a, b))
smaller = _pairwise(lambda builder, a, b: builder.select(builder.icmp_signed("<", a, b), a, b))
squared_distance = _pairwise(_squared_distance, types.int32)  # summed over the lanes
greater = _pairwise(_greater_bits, types.int64)  # bit i is set where a[i] > b[i], signed
