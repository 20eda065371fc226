"""Vectors of 64 bytes, for kernels that the loop vectorizer would widen or leave scalar.

A vector holds 32 shorts, 16 integers or 16 floats. These are LLVM's generic vector types, so the
same code becomes AVX2 on x86 and NEON on ARM. Arrays must be contiguous, and nothing checks bounds:
a caller pads its rows to whole vectors.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES, FLOAT_LANES = 32, 16
_INT = ir.IntType(32)
_WIDE = ir.VectorType(_INT, LANES)
_FAST = ("fast",)


class _Vector(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any, count: int) -> None:
        self.llvm = ir.VectorType(element, count)
        super().__init__(f"Vector({count} x {element})")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, kind.llvm)


_shorts = _Vector(ir.IntType(16), LANES)
_ints, _floats = _Vector(_INT, FLOAT_LANES), _Vector(ir.FloatType(), FLOAT_LANES)


def _address(context: Any, builder: Any, signature: Any, args: Any, target: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), target.as_pointer())


def _spread(builder: Any, value: Any, kind: Any) -> Any:
    first = builder.insert_element(kind(ir.Undefined), value, _INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT, kind.count)([0] * kind.count))


def _call(builder: Any, name: str, result: Any, *args: Any, **flags: Any) -> Any:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args, **flags)


def _load(_: Any, array: Any, start: Any) -> Any:
    """The vector that begins at a flat index of an array of shorts or of float32."""
    kind = _floats if array.dtype == types.float32 else _shorts

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, signature, args, kind.llvm)
        return builder.load(address, align=2, typ=kind.llvm)

    return kind(array, types.intp), emit


def _store(_: Any, array: Any, start: Any, vector: Any) -> Any:
    """Floats that go into an array of shorts are rounded, and take half a vector's room."""
    rounding = vector == _floats and array.dtype != types.float32

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        value = args[2]
        if rounding:
            whole = builder.fptosi(
                _call(builder, "llvm.rint.v16f32", value.type, value), _ints.llvm
            )
            value = builder.trunc(whole, ir.VectorType(ir.IntType(16), FLOAT_LANES))
        builder.store(value, _address(context, builder, signature, args, value.type), align=2)

    return types.void(array, types.intp, vector), emit


def _repeat(_: Any, value: Any) -> Any:
    """A float in 16 lanes, or an integer in 32."""
    kind, element = (
        (_floats, types.float32) if isinstance(value, types.Float) else (_shorts, types.uint16)
    )
    return kind(element), lambda _, builder, __, args: _spread(builder, args[0], kind.llvm)


def _no_sums(_: Any) -> Any:
    return _ints(), lambda *_: _ints.llvm([0] * FLOAT_LANES)


def add_pair_products(builder: Any, first: Any, second: Any) -> Any:
    """Multiply two vectors of shorts and add neighbours, which is one instruction on x86."""
    count = first.type.count
    wide, half = ir.VectorType(_INT, count), ir.VectorType(_INT, count // 2)
    products = builder.mul(builder.sext(first, wide), builder.sext(second, wide))
    even, odd = (
        builder.shuffle_vector(products, products, half(list(range(start, count, 2))))
        for start in (0, 1)
    )
    return builder.add(even, odd)


def _add_dots(_: Any, array: Any, start: Any, pairs: Any, sums: Any) -> Any:
    """`sums`, plus the dot product of the two shorts at `array[start]` with each of 16 pairs."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pair = builder.load(_address(context, builder, signature, args, _INT), align=2, typ=_INT)
        spread = builder.bitcast(_spread(builder, pair, _ints.llvm), _shorts.llvm)
        return builder.add(args[3], add_pair_products(builder, args[2], spread))

    return _ints(array, types.intp, _shorts, _ints), emit


def _as_floats(_: Any, sums: Any) -> Any:
    return _floats(_ints), lambda _, builder, __, args: builder.sitofp(args[0], _floats.llvm)


def _largest(_: Any, vector: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        name = "llvm.vector.reduce.fmax.v16f32"
        return _call(builder, name, ir.FloatType(), args[0], fastmath=_FAST)

    return types.float32(_floats), emit


type _Emit = Callable[[Any, Any, Any], Any]


def _pairwise(on_shorts: _Emit, on_floats: _Emit | None = None, result: Any = None) -> Any:
    def typed(_: Any, a: Any, b: Any) -> Any:
        emit: Any = on_floats if a == _floats else on_shorts
        return (result or a)(a, a), lambda _, builder, __, args: emit(builder, *args)

    return intrinsic(typed)


def _choosing(order: str, name: str) -> Any:
    return _pairwise(
        lambda builder, a, b: builder.select(builder.icmp_signed(order, a, b), a, b),
        lambda builder, a, b: _call(builder, f"llvm.{name}.v16f32", a.type, a, b, fastmath=_FAST),
    )


def _high_product(builder: Any, a: Any, b: Any) -> Any:
    product = builder.mul(builder.zext(a, _WIDE), builder.zext(b, _WIDE))
    return builder.trunc(builder.lshr(product, _WIDE([16] * LANES)), _shorts.llvm)


def _greater_bits(builder: Any, a: Any, b: Any) -> Any:
    bits = builder.bitcast(builder.icmp_signed(">", a, b), ir.IntType(LANES))
    return builder.zext(bits, ir.IntType(64))


def _squared_distance(builder: Any, a: Any, b: Any) -> Any:
    gaps = builder.sext(builder.sub(a, b), _WIDE)
    return _call(builder, f"llvm.vector.reduce.add.v{LANES}i32", _INT, builder.mul(gaps, gaps))


load: Any = intrinsic(_load)
store: Any = intrinsic(_store)
repeat: Any = intrinsic(_repeat)
no_sums: Any = intrinsic(_no_sums)
add_dots: Any = intrinsic(_add_dots)
as_floats: Any = intrinsic(_as_floats)
largest: Any = intrinsic(_largest)
add = _pairwise(ir.IRBuilder.add, lambda builder, a, b: builder.fadd(a, b, flags=_FAST))
subtract = _pairwise(ir.IRBuilder.sub, lambda builder, a, b: builder.fsub(a, b, flags=_FAST))
# The product. Of shorts, it is unsigned a · b / 65536, rounded down.
weigh = _pairwise(_high_product, lambda builder, a, b: builder.fmul(a, b, flags=_FAST))
larger, smaller = _choosing(">", "maxnum"), _choosing("<", "minnum")
squared_distance = _pairwise(_squared_distance, result=types.int32)  # summed over the lanes
greater = _pairwise(_greater_bits, result=types.int64)  # bit i is set where a[i] > b[i], signed
