"""Vectors of 16 floats, for loops that read scattered pixels or keep many sums at once.

They take `+`, `-`, `*` and `/`. There and in the functions here, a number stands for 16 copies.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, type_callable

from foveate.kernels.jit.vectors import FLOATS, INT, INTS, Vector, call, spread

WIDTH = 16
_FAST = ("fast",)

type _Emit = Callable[..., Any]


def _lowering(emit: _Emit) -> Callable[[Any, Any, Any, Any], Any]:
    """Hands `emit` the builder, and each argument as a vector of floats."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def widened(value: Any, kind: Any) -> Any:
            if isinstance(kind, Vector):
                return value if kind == FLOATS else builder.sitofp(value, FLOATS.llvm)
            return spread(builder, context.cast(builder, value, kind, types.float32), WIDTH)

        return emit(builder, *map(widened, args, signature.args, strict=True))

    return lower


def _define(symbol: Any, instruction: str) -> None:
    def typer(a: Any, b: Any) -> Any:
        return FLOATS if FLOATS in (a, b) else None

    type_callable(symbol)(lambda _: typer)
    lower = _lowering(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=_FAST))
    for kinds in (Vector, Vector), (Vector, types.Number), (types.Number, Vector):
        lower_builtin(symbol, *kinds)(lower)


for _name, _instruction in ("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv"):
    _define(getattr(operator, _name), _instruction)
    _define(getattr(operator, f"i{_name}"), _instruction)


def _builtin(name: str, result: Any = FLOATS.llvm, start: tuple[Any, ...] = ()) -> _Emit:
    return lambda builder, *args: call(
        builder, f"{name}.v16f32", result, *start, *args, fastmath=_FAST
    )


def _unary(emit: _Emit, result: Any = FLOATS) -> Any:
    return intrinsic(lambda _, a: (result(a), _lowering(emit)))


def _binary(emit: _Emit) -> Any:
    return intrinsic(lambda _, a, b: (FLOATS(a, b), _lowering(emit)))


def _if_greater(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    def emit(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", a, b, flags=_FAST), then, otherwise)

    return FLOATS(a, b, then, otherwise), _lowering(emit)


def _gather(builder: Any, data: Any, places: Any, bits: int) -> Any:
    """So many bits from each of 16 flat indices."""
    word = ir.IntType(bits)
    words = ir.VectorType(word, WIDTH)(ir.Undefined)
    for lane in map(INT, range(WIDTH)):
        place = builder.zext(builder.extract_element(places, lane), ir.IntType(64))
        at = builder.bitcast(builder.gep(data, [place]), word.as_pointer())
        words = builder.insert_element(words, builder.load(at, align=1, typ=word), lane)
    return words


def _field(builder: Any, words: Any, number: int, dtype: Any) -> Any:
    """One of the values that lie side by side in each word, as floats."""
    shifted = builder.lshr(words, words.type([number * dtype.bitwidth] * WIDTH))
    values = builder.trunc(shifted, ir.VectorType(ir.IntType(dtype.bitwidth), WIDTH))
    if dtype == types.float32:
        return builder.bitcast(values, FLOATS.llvm)
    return builder.sitofp(builder.zext(values, INTS.llvm), FLOATS.llvm)


def _locate(context: Any, builder: Any, signature: Any, args: Any) -> tuple[Any, ...]:
    """For (image, x, y): the image, the pixels' numbers, and the fractions of x and y."""
    image = context.make_array(signature.args[0])(context, builder, args[0])
    width = spread(builder, builder.trunc(builder.extract_value(image.shape, 1), INT), WIDTH)
    whole = [builder.fptosi(value, INTS.llvm) for value in args[1:]]
    fractions = (
        builder.fsub(value, builder.sitofp(floor, FLOATS.llvm), flags=_FAST)
        for value, floor in zip(args[1:], whole, strict=True)
    )
    return image, builder.add(whole[0], builder.mul(whole[1], width)), *fractions


def _interpolate(_: Any, image: Any, x: Any, y: Any) -> Any:
    """Bilinear samples of a plane of uint8, uint16 or float32, short of its last row and column."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def mix(a: Any, b: Any, share: Any) -> Any:
            step = builder.fmul(builder.fsub(b, a, flags=_FAST), share, flags=_FAST)
            return builder.fadd(a, step, flags=_FAST)

        plane, places, across, down = _locate(context, builder, signature, args)
        below = builder.gep(plane.data, [builder.extract_value(plane.shape, 1)])
        rows = []
        for data in plane.data, below:
            pairs = _gather(builder, data, places, 2 * image.dtype.bitwidth)
            left, right = (_field(builder, pairs, n, image.dtype) for n in (0, 1))
            rows.append(mix(left, right, across))
        return mix(rows[0], rows[1], down)

    return FLOATS(image, FLOATS, FLOATS), emit


def _colours_at(_: Any, image: Any, x: Any, y: Any) -> Any:
    """The three channels of a uint8 picture's pixels. The very last reads as its neighbour."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        picture, places, _, _ = _locate(context, builder, signature, args)
        # Four bytes are read, which would be one too many there.
        last = spread(builder, builder.sub(builder.trunc(picture.nitems, INT), INT(6)), WIDTH)
        places = builder.mul(places, INTS.llvm([3] * WIDTH))
        words = _gather(
            builder, picture.data, call(builder, "smin.v16i32", INTS.llvm, places, last), 32
        )
        channels = [_field(builder, words, n, types.uint8) for n in range(3)]
        return context.make_tuple(builder, signature.return_type, channels)

    return types.UniTuple(FLOATS, 3)(image, FLOATS, FLOATS), emit


as_floats = _unary(lambda _, a: a)  # of a number, or of 16 integers
magnitude, root = _unary(_builtin("fabs")), _unary(_builtin("sqrt"))
total = _unary(_builtin("vector.reduce.fadd", ir.FloatType(), (ir.FloatType()(0),)), types.float32)
highest = _unary(_builtin("vector.reduce.fmax", ir.FloatType()), types.float32)
maximum, minimum = _binary(_builtin("maxnum")), _binary(_builtin("minnum"))
if_greater: Any = intrinsic(_if_greater)
interpolate: Any = intrinsic(_interpolate)
colours_at: Any = intrinsic(_colours_at)
