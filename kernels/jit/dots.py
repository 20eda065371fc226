"""Integer dot products that the loop vectorizer does not find by itself.

These are LLVM's generic vector types, so the same code becomes AVX2 on x86 and NEON on ARM.
Arrays must be contiguous, and nothing checks bounds.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from foveate.kernels.arrays import Array
from foveate.kernels.jit.vectors import INT, add_pair_products, call, spread

DESCRIPTOR = 128  # bytes
SIGNATURE = 64  # bytes
BLOCK = 32  # vectors that `block_dots` multiplies at once
_LANES = 8
_SHORTS = ir.VectorType(ir.IntType(16), 2 * _LANES)
_SUMS = ir.VectorType(INT, _LANES)


def interleave(vectors: Array) -> Array:
    """(N, 128) integers as blocks for `block_dots`: two values of each vector, then two more."""
    padded = np.zeros((-(-len(vectors) // BLOCK) * BLOCK, DESCRIPTOR), np.int16)
    padded[: len(vectors)] = vectors
    pairs = padded.view(np.int32).reshape(-1, BLOCK, DESCRIPTOR // 2)
    return np.ascontiguousarray(pairs.transpose(0, 2, 1))


def _pointer(context: Any, builder: Any, kind: Any, array: Any, target: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(data, target.as_pointer())


def _load(builder: Any, pointer: Any, index: Any, kind: Any) -> Any:
    return builder.load(builder.gep(pointer, [index], source_etype=kind), align=1, typ=kind)


def _block_dots(
    _: Any, blocks: Any, block: Any, vectors: Any, row: Any, out: Any, line: Any
) -> Any:
    """Write the products of int16 `vectors[row]` with those in `blocks[block]` to `out[line]`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        packed, pairs, sums = (
            _pointer(context, builder, signature.args[i], args[i], kind)
            for i, kind in ((0, _SHORTS), (2, INT), (4, _SUMS))
        )
        index, steps, parts = args[1].type, DESCRIPTOR // 2, BLOCK // _LANES
        packed = builder.gep(packed, [builder.mul(args[1], index(steps * parts))])
        pairs = builder.gep(pairs, [builder.mul(args[3], index(steps))])
        sums = builder.gep(sums, [builder.mul(args[5], index(parts))])
        totals = [cgutils.alloca_once_value(builder, _SUMS([0] * _LANES)) for _ in range(parts)]
        with cgutils.for_range(builder, index(steps)) as loop:
            pair = _load(builder, pairs, loop.index, INT)
            copies = builder.bitcast(spread(builder, pair, _LANES), _SHORTS)
            column = builder.gep(packed, [builder.mul(loop.index, index(parts))])
            for part, total in enumerate(totals):
                others = _load(builder, column, index(part), _SHORTS)
                more = add_pair_products(builder, others, copies)
                builder.store(builder.add(builder.load(total), more), total)
        for part, total in enumerate(totals):
            builder.store(builder.load(total), builder.gep(sums, [index(part)]), align=4)

    return types.void(blocks, types.intp, vectors, types.intp, out, types.intp), emit


def _signature_distance(_: Any, first: Any, i: Any, second: Any, j: Any) -> Any:
    """The squared distance between the int8 signatures `first[i]` and `second[j]`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        small, shorts, wide = (ir.VectorType(ir.IntType(n), SIGNATURE) for n in (8, 16, 32))
        starts = [_pointer(context, builder, signature.args[k], args[k], small) for k in (0, 2)]
        a, b = (_load(builder, starts[k], args[2 * k + 1], small) for k in (0, 1))
        gap = builder.sext(builder.sub(builder.sext(a, shorts), builder.sext(b, shorts)), wide)
        return call(builder, f"vector.reduce.add.v{SIGNATURE}i32", INT, builder.mul(gap, gap))

    return types.int32(first, types.intp, second, types.intp), emit


def _copy_signature(_: Any, target: Any, i: Any, source: Any, j: Any) -> Any:
    """`target[i] = source[j]`, in one move."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        whole = ir.VectorType(ir.IntType(8), SIGNATURE)
        to, of = (_pointer(context, builder, signature.args[k], args[k], whole) for k in (0, 2))
        builder.store(_load(builder, of, args[3], whole), builder.gep(to, [args[1]]), align=1)

    return types.void(target, types.intp, source, types.intp), emit


def _prefetch(_: Any, signatures: Any, row: Any) -> Any:
    """Start fetching a signature from memory."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        start = _pointer(context, builder, signature.args[0], args[0], ir.IntType(8))
        address = builder.gep(start, [builder.mul(args[1], args[1].type(SIGNATURE))])
        hints = INT(0), INT(3), INT(1)  # to read, into the nearest cache, as data
        call(builder, "prefetch.p0", ir.VoidType(), address, *hints)

    return types.void(signatures, types.intp), emit


copy_signature: Any = intrinsic(_copy_signature)
prefetch: Any = intrinsic(_prefetch)
block_dots: Any = intrinsic(_block_dots)
signature_distance: Any = intrinsic(_signature_distance)
