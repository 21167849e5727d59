"""Eight single-precision numbers as one value, in explicit vector instructions."""

from collections.abc import Callable
from math import factorial, log
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from sepset.kernels.vectors import vector_pointer

LANES = 8
GENERATOR_WORDS = 4 * LANES

_FLOATS, _WORDS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(32), LANES)
_FUSED = ("contract",)


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("Lanes")


@register_model(_Lanes)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS)


_lanes = _Lanes()


def _floats(number: float) -> Any:
    return _FLOATS([number] * LANES)


def _words(number: int) -> Any:
    return _WORDS([number] * LANES)


def _pointer(context: Any, builder: Any, kind: Any, array: Any, at: Any, vector: Any) -> Any:
    items = context.make_array(kind)(context, builder, array)
    return vector_pointer(context, builder, items, at, at.type(0), vector)


def _multiply_add(builder: Any, first: Any, second: Any, third: Any) -> Any:
    return builder.fadd(builder.fmul(first, second, flags=_FUSED), third, flags=_FUSED)


def _pure(generate: Callable[..., Any]) -> Callable[..., Any]:
    return lambda context, builder, signature, arguments: generate(builder, *arguments)


def _repeated(_: Any, number: Any) -> Any:
    """The number in every lane."""

    def generate(builder: Any, number: Any) -> Any:
        first = builder.insert_element(_FLOATS(None), number, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, _WORDS(None))

    return _lanes(types.float32), _pure(generate)


def _fused(_: Any, first: Any, second: Any, third: Any) -> Any:
    """first * second + third."""
    return _lanes(_lanes, _lanes, _lanes), _pure(_multiply_add)


def _below(_: Any, first: Any, second: Any) -> Any:
    """A byte with a bit for each lane where first < second."""

    def generate(builder: Any, first: Any, second: Any) -> Any:
        return builder.bitcast(builder.fcmp_ordered("<", first, second), ir.IntType(LANES))

    return types.uint8(_lanes, _lanes), _pure(generate)


def _indicator(_: Any, first: Any, second: Any) -> Any:
    """1 in each lane where first < second, and 0 in the others."""

    def generate(builder: Any, first: Any, second: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", first, second), _floats(1.0), _floats(0.0))

    return _lanes(_lanes, _lanes), _pure(generate)


def _load(_: Any, array: Any, at: Any) -> Any:
    """The lanes that start at `array[at]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        place = _pointer(context, builder, array, arguments[0], arguments[1], _FLOATS)
        return builder.load(place, align=4)

    return _lanes(array, types.int64), generate


def _add_to(_: Any, array: Any, at: Any, lanes: Any) -> Any:
    """Add to the lanes that start at `array[at]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        place = _pointer(context, builder, array, arguments[0], arguments[1], _FLOATS)
        builder.store(builder.fadd(builder.load(place, align=4), arguments[2]), place, align=4)
        return context.get_dummy_value()

    return types.void(array, types.int64, _lanes), generate


def _store(_: Any, array: Any, at: Any, lanes: Any) -> Any:
    """Set the lanes that start at `array[at]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        place = _pointer(context, builder, array, arguments[0], arguments[1], _FLOATS)
        builder.store(arguments[2], place, align=4)
        return context.get_dummy_value()

    return types.void(array, types.int64, _lanes), generate


def _transposed(_: Any, rows: Any) -> Any:
    """The columns of a square, from a tuple of its rows."""

    def generate(builder: Any, rows: Any) -> Any:
        square = [builder.extract_value(rows, i) for i in range(LANES)]
        # Each round swaps one bit of the row's number with the same bit of the lane's.
        for bit in (1, 2, 4):
            low = _WORDS([LANES + j - bit if j & bit else j for j in range(LANES)])
            high = _WORDS([LANES + j if j & bit else j + bit for j in range(LANES)])
            square = [
                builder.shuffle_vector(square[i & ~bit], square[i | bit], high if i & bit else low)
                for i in range(LANES)
            ]
        for i, column in enumerate(square):
            rows = builder.insert_value(rows, column, i)
        return rows

    return rows(rows), _pure(generate)


def _logistic(_: Any, bits: Any) -> Any:
    """1 / (1 + 2^-bits), to single precision; exactly 0 or 1 at the infinities."""

    def generate(builder: Any, bits: Any) -> Any:
        power = builder.fsub(_floats(0.0), bits)
        for test, limit in (("<", _floats(128.0)), (">", _floats(-60.0))):
            power = builder.select(builder.fcmp_ordered(test, power, limit), power, limit)
        # Adding this rounds to a whole number, and leaves its biased exponent in the low bits.
        shifter = _floats(1.5 * 2**23 + 127)
        shifted = builder.fadd(power, shifter)
        rest = builder.fsub(power, builder.fsub(shifted, shifter))
        whole = builder.bitcast(builder.shl(builder.bitcast(shifted, _WORDS), _words(23)), _FLOATS)
        series = _floats(log(2) ** 6 / factorial(6))
        for degree in range(5, -1, -1):
            series = _multiply_add(
                builder, series, rest, _floats(log(2) ** degree / factorial(degree))
            )
        return builder.fdiv(_floats(1.0), _multiply_add(builder, series, whole, _floats(1.0)))

    return _lanes(_lanes), _pure(generate)


def _uniforms(_: Any, generator: Any) -> Any:
    """Numbers in (0, 1), from a xoshiro128+ in each lane (Blackman and Vigna, 2021)."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        places = [
            _pointer(context, builder, generator, arguments[0], ir.IntType(64)(at), _WORDS)
            for at in range(0, GENERATOR_WORDS, LANES)
        ]
        a, b, c, d = (builder.load(place, align=4) for place in places)
        odd = builder.or_(builder.lshr(builder.add(a, d), _words(8)), _words(1))
        c, d = builder.xor(c, a), builder.xor(d, b)
        following = (
            builder.xor(a, d),
            builder.xor(b, c),
            builder.xor(c, builder.shl(b, _words(9))),
            builder.or_(builder.shl(d, _words(11)), builder.lshr(d, _words(21))),
        )
        for place, word in zip(places, following, strict=True):
            builder.store(word, place, align=4)
        return builder.fmul(builder.sitofp(odd, _FLOATS), _floats(2.0**-24))

    return _lanes(generator), generate


repeated, fused, below = intrinsic(_repeated), intrinsic(_fused), intrinsic(_below)
load, add_to, store = intrinsic(_load), intrinsic(_add_to), intrinsic(_store)
indicator, transposed = intrinsic(_indicator), intrinsic(_transposed)
logistic, uniforms = intrinsic(_logistic), intrinsic(_uniforms)
