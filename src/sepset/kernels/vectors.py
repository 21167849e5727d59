"""Arithmetic on short runs of an arena, in explicit vector instructions.

For a plain loop, the compiler spends about 12 ns checking for overlap and choosing a version,
which is more than the arithmetic on a usual block. These loops take 16, then 4, then 1 double at
a time, and LLVM maps that onto whatever the processor has. A run that is written may be one of
those read, but must not partly overlap one.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_WIDTHS = 16, 4, 1
_FLAGS = ("reassoc", "contract")


def _operation(combine: Callable[[Any, Any, Any], Any] | None) -> Callable[..., float]:
    """Make `operation(arena, at, count, weight, sources)`, where `sources` is a tuple of offsets.

    For each j below `count`, the term is `weight` times each `arena[source + j]`, and
    `arena[at + j]` becomes `combine(builder, old value, term)`. It returns the sum of the terms;
    the compiler drops that work where the sum is not used.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        arena = context.make_array(signature.args[0])(context, builder, arguments[0])
        _, at, count, weight, sources = arguments
        sources, done, total = cgutils.unpack_tuple(builder, sources), count.type(0), weight.type(0)
        for width in _WIDTHS:
            vector = ir.VectorType(weight.type, width)
            weights = repeated(builder, weight, vector)
            sums, end = (
                cgutils.alloca_once_value(builder, vector(None)),
                builder.and_(count, count.type(-width)),
            )
            with cgutils.for_range_slice(builder, done, end, count.type(width)) as (j, _):
                term = weights
                for source in sources:
                    run = builder.load(
                        vector_pointer(context, builder, arena, source, j, vector), align=8
                    )
                    term = builder.fmul(term, run, flags=_FLAGS)
                builder.store(builder.fadd(builder.load(sums), term, flags=_FLAGS), sums)
                if combine:
                    target = vector_pointer(context, builder, arena, at, j, vector)
                    builder.store(
                        combine(builder, builder.load(target, align=8), term), target, align=8
                    )
            reduce = cgutils.get_or_insert_function(
                builder.module,
                ir.FunctionType(weight.type, [weight.type, vector]),
                f"llvm.vector.reduce.fadd.v{width}f64",
            )
            total, done = builder.call(reduce, [total, builder.load(sums)], fastmath=_FLAGS), end
        return total

    def typing(context: Any, arena: Any, at: Any, count: Any, weight: Any, sources: Any) -> Any:
        offsets = types.UniTuple(types.int64, len(sources)) if len(sources) else sources
        return types.float64(arena, types.int64, types.int64, types.float64, offsets), generate

    return intrinsic(typing)


def _fold_rows(
    context: Any,
    builder: Any,
    places: tuple[Any, Any, Any],
    length: Any,
    rows: Any,
    neutral: float,
    fold: Callable[[Any, Any, Any], Any],
    stride: Any = None,
) -> Any:
    """Reduce a table's rows to one by `fold(so far, the row's number, the row)`.

    `places` has an array and an offset for the result, for the table and for the rows' numbers.
    """
    (target, at), (tables, table), (numbers, first) = places
    done, double = length.type(0), ir.DoubleType()
    for width in _WIDTHS:
        vector, end = ir.VectorType(double, width), builder.and_(length, length.type(-width))
        with cgutils.for_range_slice(builder, done, end, length.type(width)) as (j, _):
            result = cgutils.alloca_once_value(builder, vector([neutral] * width))
            with cgutils.for_range(builder, rows) as loop:
                index = loop.index if stride is None else builder.mul(loop.index, stride)
                single = ir.VectorType(double, 1)
                place = vector_pointer(context, builder, numbers, first, index, single)
                number = builder.load(builder.bitcast(place, double.as_pointer()))
                row = builder.add(table, builder.mul(loop.index, length))
                run = builder.load(
                    vector_pointer(context, builder, tables, row, j, vector), align=8
                )
                builder.store(
                    fold(builder.load(result), repeated(builder, number, vector), run), result
                )
            builder.store(
                builder.load(result),
                vector_pointer(context, builder, target, at, j, vector),
                align=8,
            )
        done = end
    return context.get_dummy_value()


def _generate_sums(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    target, tables, weights = (
        (context.make_array(signature.args[i])(context, builder, arguments[i]), arguments[i + 1])
        for i in (0, 2, 4)
    )
    stride, rows, length = arguments[6:]

    def fold(total: Any, weight: Any, run: Any) -> Any:
        return builder.fadd(total, builder.fmul(weight, run, flags=_FLAGS), flags=_FLAGS)

    return _fold_rows(context, builder, (target, tables, weights), length, rows, 0.0, fold, stride)


def _type_sums(
    context: Any,
    target: Any,
    at: Any,
    tables: Any,
    table: Any,
    weights: Any,
    first: Any,
    stride: Any,
    rows: Any,
    length: Any,
) -> Any:
    offset = types.int64
    return types.void(target, offset, tables, offset, weights, *[offset] * 4), _generate_sums


def _generate_maxima(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    target, tables, addends = (
        context.make_array(signature.args[i])(context, builder, arguments[i]) for i in range(3)
    )
    table, first, length, rows, weight = arguments[3:]

    def fold(best: Any, addend: Any, run: Any) -> Any:
        term = builder.fmul(repeated(builder, weight, run.type), run, flags=("contract",))
        return _greater(builder, best, builder.fadd(term, addend, flags=("contract",)))

    places = (target, length.type(0)), (tables, table), (addends, first)
    return _fold_rows(context, builder, places, length, rows, float("-inf"), fold)


def _type_maxima(
    context: Any,
    target: Any,
    tables: Any,
    addends: Any,
    table: Any,
    first: Any,
    length: Any,
    rows: Any,
    weight: Any,
) -> Any:
    return types.void(target, tables, addends, *[types.int64] * 4, types.float64), _generate_maxima


def _greater(builder: Any, old: Any, term: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", term, old), term, old)


def repeated(builder: Any, number: Any, vector: Any) -> Any:
    first = builder.insert_element(vector(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), vector.count)(None))


def vector_pointer(context: Any, builder: Any, arena: Any, start: Any, j: Any, vector: Any) -> Any:
    position = builder.add(start, j)
    if context.enable_boundscheck:
        for edge in (position, builder.add(position, j.type(vector.count - 1))):
            cgutils.do_boundscheck(context, builder, edge, arena.nitems)
    return builder.bitcast(builder.gep(arena.data, [position]), vector.as_pointer())


add_product = _operation(lambda builder, old, term: builder.fadd(old, term, flags=_FLAGS))
max_product = _operation(_greater)
set_product = _operation(lambda builder, old, term: term)
sum_product = _operation(None)
set_sums = intrinsic(_type_sums)
"""`set_sums(target, at, tables, table, weights, first, stride, rows, length)`: the sum of a table's
rows, each times `weights[first + row * stride]`."""
set_maxima = intrinsic(_type_maxima)
"""`set_maxima(target, tables, addends, table, first, length, rows, weight)`: for each column of a
table, the greatest over its rows of `weight` times the entry plus `addends[first + row]`."""
