"""The types behind `lanes` and `floats`: vectors of 64 bytes that kernels keep in registers.

These are LLVM's generic vector types, so the same code becomes AVX2 on x86 and NEON on ARM.
Arrays must be contiguous, and nothing checks bounds: a caller pads its rows to whole vectors.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

INT = ir.IntType(32)


class Vector(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any, count: int) -> None:
        self.llvm = ir.VectorType(element, count)
        super().__init__(f"Vector({count} x {element})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, kind.llvm)


SHORTS, INTS, FLOATS = Vector(ir.IntType(16), 32), Vector(INT, 16), Vector(ir.FloatType(), 16)


def address(context: Any, builder: Any, signature: Any, args: Any, target: Any) -> Any:
    """Of the array that is the first argument, at the flat index that is the second."""
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), target.as_pointer())


def spread(builder: Any, value: Any, count: int) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, count)(ir.Undefined), value, INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(INT, count)([0] * count))


def call(builder: Any, name: str, result: Any, *args: Any, **flags: Any) -> Any:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}")
    return builder.call(function, args, **flags)


def add_pair_products(builder: Any, first: Any, second: Any) -> Any:
    """Multiply two vectors of shorts and add neighbours, which is one instruction on x86."""
    count = first.type.count
    wide, half = ir.VectorType(INT, count), ir.VectorType(INT, count // 2)
    products = builder.mul(builder.sext(first, wide), builder.sext(second, wide))
    even, odd = (
        builder.shuffle_vector(products, products, half(list(range(start, count, 2))))
        for start in (0, 1)
    )
    return builder.add(even, odd)


def _load(_: Any, array: Any, start: Any) -> Any:
    """The vector that begins at a flat index of an array of shorts or of float32."""
    kind = FLOATS if array.dtype == types.float32 else SHORTS

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        at = address(context, builder, signature, args, kind.llvm)
        return builder.load(at, align=2, typ=kind.llvm)

    return kind(array, types.intp), emit


def _store(_: Any, array: Any, start: Any, vector: Any) -> Any:
    """Floats that go into an array of shorts are rounded, and take half a vector's room."""
    rounding = vector == FLOATS and array.dtype != types.float32

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        value = args[2]
        if rounding:
            whole = builder.fptosi(call(builder, "rint.v16f32", value.type, value), INTS.llvm)
            value = builder.trunc(whole, ir.VectorType(ir.IntType(16), value.type.count))
        builder.store(value, address(context, builder, signature, args, value.type), align=2)

    return types.void(array, types.intp, vector), emit


load: Any = intrinsic(_load)
store: Any = intrinsic(_store)
