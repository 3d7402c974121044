"""Sixteen numbers as one value, so that a kernel is written once as plain arithmetic.

LLVM lowers these vectors to AVX-512, AVX2 or NEON. Arithmetic, `<`, `>`, `min` and `max`
work lane by lane, and mix with scalars. Nothing checks bounds. All low-level tricks live here.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

WIDTH = 16
NOTHING = 1e-9  # a maximum with 0 itself compiles to two instructions
Lanes = Any  # for annotations: these values exist only inside kernels

_F32, _I32, _BIT = ir.FloatType(), ir.IntType(32), ir.IntType(1)
_FUSE = ("contract", "nsz")


class _LanesType(types.Type):
    def __init__(self, scalar: Any) -> None:
        self.scalar = scalar
        super().__init__(name=f"Lanes({scalar})")


_floats, _ints, _mask = map(_LanesType, (types.float32, types.int32, types.boolean))
_VECTORS = {
    kind: ir.VectorType(element, WIDTH)
    for kind, element in ((_floats, _F32), (_ints, _I32), (_mask, _BIT))
}


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _LanesType) -> None:
        super().__init__(manager, kind, _VECTORS[kind])


def _indices(values: Any) -> Any:
    values = list(values)
    return ir.Constant(ir.VectorType(_I32, len(values)), values)


def _widen(context: Any, builder: Any, value: Any, given: Any, kind: _LanesType) -> Any:
    if isinstance(given, _LanesType):
        return value
    blank = ir.Constant(_VECTORS[kind], ir.Undefined)
    first = builder.insert_element(blank, context.cast(builder, value, given, kind.scalar), _I32(0))
    return builder.shuffle_vector(first, blank, _indices([0] * WIDTH))


def _llvm(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _operator(function: Any, on_floats: Any, on_others: Any, result: Any = None) -> None:
    def kind_of(arguments: Any) -> Any:
        kinds = {argument for argument in arguments if isinstance(argument, _LanesType)}
        return kinds.pop() if len(kinds) == 1 and len(arguments) == 2 else None

    @infer_global(function)
    class _Typing(AbstractTemplate):
        def generic(self, arguments: Any, keywords: Any) -> Any:
            kind = kind_of(arguments)
            return (result or kind)(*arguments) if kind else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = kind_of(signature.args)
        pair = zip(values, signature.args, strict=True)
        a, b = (_widen(context, builder, value, given, kind) for value, given in pair)
        return (on_floats if kind == _floats else on_others)(builder, a, b)

    for pair in ((_LanesType, _LanesType), (_LanesType, types.Number), (types.Number, _LanesType)):
        lower_builtin(function, *pair)(lower)


def _instruction(name: str, *leading: str, **options: Any) -> Callable[..., Any]:
    return lambda builder, a, b: getattr(builder, name)(*leading, a, b, **options)


def _pick(compare: Callable[..., Any]) -> Callable[..., Any]:
    """Gives the second operand if either is NaN, as the processor's own instruction does."""
    return lambda builder, a, b: builder.select(compare(builder, a, b), a, b)


def _register_operators() -> None:
    for name, on_floats, on_others in (
        ("add", "fadd", "add"),
        ("sub", "fsub", "sub"),
        ("mul", "fmul", "mul"),
        ("truediv", "fdiv", ""),
        ("and", "", "and_"),
        ("or", "", "or_"),
        ("xor", "", "xor"),
        ("lshift", "", "shl"),
        ("rshift", "", "lshr"),
    ):
        for function in (getattr(operator, f"__{prefix}{name}__") for prefix in ("", "i")):
            _operator(function, _instruction(on_floats, flags=_FUSE), _instruction(on_others))
    for function, symbol, extreme in ((operator.lt, "<", min), (operator.gt, ">", max)):
        compare = _instruction("fcmp_ordered", symbol), _instruction("icmp_signed", symbol)
        _operator(function, *compare, _mask)
        _operator(extreme, _pick(compare[0]), _pick(compare[1]))


_register_operators()


def _primitive(result: Any) -> Callable[[Callable[..., Any]], Any]:
    """Turns `emit(builder, value)` into a function of one vector."""

    def wrap(emit: Callable[..., Any]) -> Any:
        def typing(typing_context: Any, value: Any) -> Any:
            return result(value), lambda context, builder, _, values: emit(builder, values[0])

        typing.__name__ = emit.__name__
        return intrinsic(typing)

    return wrap


@_primitive(_floats)
def sqrt(builder: Any, value: Any) -> Any:
    return _llvm(builder, "llvm.sqrt.v16f32", value.type, value)


@intrinsic
def rough_sqrt(typing_context: Any, value: Any) -> Any:
    """To 11 bits at least, for values above 0. The exact root would halve a loop's speed."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (x,), features = values, context.codegen().magic_tuple()[2].split(",")
        if "+avx512f" in features:
            every_lane = ir.IntType(WIDTH)(-1)
            inverse = _llvm(builder, "llvm.x86.avx512.rsqrt14.ps.512", x.type, x, x, every_lane)
        elif "+avx2" in features:
            halves = (builder.shuffle_vector(x, x, _indices(range(k, k + 8))) for k in (0, 8))
            low, high = (_llvm(builder, "llvm.x86.avx.rsqrt.ps.256", h.type, h) for h in halves)
            inverse = builder.shuffle_vector(low, high, _indices(range(WIDTH)))
        else:
            return _llvm(builder, "llvm.sqrt.v16f32", x.type, x)
        return builder.fmul(x, inverse, flags=_FUSE)

    return _floats(_floats), lower


@_primitive(_floats)
def exp2(builder: Any, value: Any) -> Any:
    return _llvm(builder, "llvm.exp2.v16f32", value.type, value)


@_primitive(_floats)
def log2(builder: Any, value: Any) -> Any:
    return _llvm(builder, "llvm.log2.v16f32", value.type, value)


@_primitive(_floats)
def floor(builder: Any, value: Any) -> Any:
    return _llvm(builder, "llvm.floor.v16f32", value.type, value)


@_primitive(_floats)
def magnitude(builder: Any, value: Any) -> Any:
    return _llvm(builder, "llvm.fabs.v16f32", value.type, value)


@_primitive(_ints)
def to_ints(builder: Any, value: Any) -> Any:
    return builder.fptosi(value, _VECTORS[_ints])


@_primitive(_floats)
def to_floats(builder: Any, value: Any) -> Any:
    return builder.sitofp(value, _VECTORS[_floats])


@_primitive(types.int64)
def bits(builder: Any, mask: Any) -> Any:
    """Lane k of a comparison, as bit k."""
    return builder.zext(builder.bitcast(mask, ir.IntType(WIDTH)), ir.IntType(64))


@_primitive(types.int64)
def lowest_bit(builder: Any, number: Any) -> Any:
    return builder.cttz(number, _BIT(1))


@_primitive(types.int64)
def count_bits(builder: Any, number: Any) -> Any:
    return builder.ctpop(number)


def _fold(builder: Any, value: Any, symbol: str) -> Any:
    for step in (8, 4, 2, 1):
        other = builder.shuffle_vector(value, value, _indices(k ^ step for k in range(WIDTH)))
        value = builder.select(builder.fcmp_ordered(symbol, value, other), value, other)
    return builder.extract_element(value, _I32(0))


@_primitive(types.float32)
def least(builder: Any, value: Any) -> Any:
    return _fold(builder, value, "<")


@_primitive(types.float32)
def greatest(builder: Any, value: Any) -> Any:
    return _fold(builder, value, ">")


@intrinsic
def spread(typing_context: Any, number: Any) -> Any:
    """The same float in every lane."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _widen(context, builder, values[0], signature.args[0], _floats)

    return _floats(number), lower


@intrinsic
def lane_numbers(typing_context: Any) -> Any:
    return _ints(), lambda *_: _indices(range(WIDTH))


@intrinsic
def where(typing_context: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    kind = next((k for k in (chosen, otherwise) if isinstance(k, _LanesType)), _floats)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        a, b = (_widen(context, builder, values[k], signature.args[k], kind) for k in (1, 2))
        return builder.select(values[0], a, b)

    return kind(mask, chosen, otherwise), lower


def _kind_in(array: Any) -> _LanesType:
    return {types.float32: _floats, types.int32: _ints}[array.dtype]


def _address(context: Any, builder: Any, array: Any, value: Any, index: Any, pointee: Any) -> Any:
    """Arrays are contiguous and indexed flat, whatever their shape."""
    data = context.make_array(array)(context, builder, value).data
    return builder.bitcast(builder.gep(data, [index]), pointee.as_pointer())


@intrinsic
def load(typing_context: Any, array: Any, start: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = _VECTORS[signature.return_type]
        return builder.load(
            _address(context, builder, array, values[0], values[1], vector), align=4
        )

    return _kind_in(array)(array, types.intp), lower


@intrinsic
def item(typing_context: Any, array: Any, index: Any) -> Any:
    """One number, without the test for a negative index."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        scalar = context.get_data_type(array.dtype)
        return builder.load(_address(context, builder, array, values[0], values[1], scalar))

    return array.dtype(array, types.intp), lower


@intrinsic
def store(typing_context: Any, array: Any, start: Any, value: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, array, values[0], values[1], values[2].type)
        builder.store(values[2], address, align=4)

    return types.none(array, types.intp, _kind_in(array)), lower


def _rows(
    context: Any, builder: Any, array: Any, values: Any, length: int, skip: Any = None
) -> Any:
    """For each lane, `length` numbers from its index on, as one long vector.

    Plain loads and a transpose beat the processor's gather instructions severalfold.
    """
    run = ir.VectorType(context.get_data_type(array.dtype), length)
    parts = []
    for lane in _lane_order(length):
        index = builder.zext(builder.extract_element(values[1], _I32(lane)), ir.IntType(64))
        index = index if skip is None else builder.add(index, skip)
        address = _address(context, builder, array, values[0], index, run)
        parts.append(builder.load(address, align=array.dtype.bitwidth // 8))
    while len(parts) > 1:
        joined = _indices(range(2 * parts[0].type.count))
        parts = [builder.shuffle_vector(*parts[k : k + 2], joined) for k in range(0, len(parts), 2)]
    return parts[0]


def _lane_order(length: int) -> list[int]:
    """Rows of four or more lie so that a transpose moves numbers only within groups of four."""
    return [k % 4 * 4 + k // 4 for k in range(WIDTH)] if length >= 4 else list(range(WIDTH))


def _columns(builder: Any, rows: Any) -> list[Any]:
    length = rows.type.count // WIDTH
    if length == 2:
        return [builder.shuffle_vector(rows, rows, _indices(range(k, 32, 2))) for k in (0, 1)]

    def pick(a: Any, b: Any, four: tuple[int, ...]) -> Any:
        return builder.shuffle_vector(a, b, _indices(k + n for k in range(0, 16, 4) for n in four))

    a, b, c, d = (
        builder.shuffle_vector(rows, rows, _indices(range(k, k + 16))) for k in range(0, 64, 16)
    )
    pairs = [(pick(a, b, four), pick(c, d, four)) for four in ((0, 16, 1, 17), (2, 18, 3, 19))]
    return [pick(*pair, four) for pair in pairs for four in ((0, 1, 16, 17), (2, 3, 18, 19))]


@intrinsic
def prefetch(typing_context: Any, array: Any, indices: Any) -> Any:
    """Start fetching from memory what a later pass of the loop will gather."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        for lane in range(WIDTH):
            index = builder.extract_element(values[1], _I32(lane))
            address = _address(context, builder, array, values[0], index, ir.IntType(8))
            _llvm(builder, "llvm.prefetch.p0", ir.VoidType(), address, _I32(0), _I32(3), _I32(1))

    return types.none(array, _ints), lower


@intrinsic
def gather(typing_context: Any, array: Any, indices: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _rows(context, builder, array, values, 1)

    return _kind_in(array)(array, _ints), lower


def _gather_runs(length: int) -> Any:
    def typing(typing_context: Any, array: Any, starts: Any) -> Any:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            columns = _columns(builder, _rows(context, builder, array, values, length))
            return context.make_tuple(builder, signature.return_type, columns)

        return types.UniTuple(_floats, length)(array, _ints), lower

    return intrinsic(typing)


gather2, gather4 = _gather_runs(2), _gather_runs(4)


@intrinsic
def interleave(typing_context: Any, array: Any, start: Any, columns: Any) -> Any:
    """Store a tuple of two or four vectors as sixteen rows, of float32 or int16."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        parts, length = cgutils.unpack_tuple(builder, values[2]), len(columns)
        if length == 4:
            both = _indices(range(2 * WIDTH))
            parts = [builder.shuffle_vector(*parts[k : k + 2], both) for k in (0, 2)]
        order = _indices(k % length * WIDTH + k // length for k in range(WIDTH * length))
        rows = builder.shuffle_vector(*parts, order)
        if array.dtype == types.int16:
            rows = builder.fptosi(rows, ir.VectorType(ir.IntType(16), rows.type.count))
        address = _address(context, builder, array, values[0], values[1], rows.type)
        builder.store(rows, address, align=array.dtype.bitwidth // 8)

    return types.none(array, types.intp, columns), lower


@intrinsic
def outer4(typing_context: Any, array: Any, across: Any, down: Any) -> Any:
    """The 4 x 4 products of the two runs of four floats that start there, row by row."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def run(start: Any, pattern: Any) -> Any:
            address = _address(context, builder, array, values[0], start, ir.VectorType(_F32, 4))
            four = builder.load(address, align=4)
            return builder.shuffle_vector(four, four, _indices(pattern(k, 4) for k in range(WIDTH)))

        both = run(values[1], operator.mod), run(values[2], operator.floordiv)
        return builder.fmul(*both, flags=_FUSE)

    return _floats(array, types.intp, types.intp), lower


@intrinsic
def blend4(typing_context: Any, array: Any, starts: Any, u: Any, v: Any, stride: Any) -> Any:
    """Bilinear interpolation between nodes of four numbers, with rows `stride` numbers apart.

    Blending before the transpose leaves one transpose to do instead of four.
    """

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def mix(a: Any, b: Any, share: Any) -> Any:
            gap = builder.fsub(b, a, flags=_FUSE)
            return builder.fadd(a, builder.fmul(gap, share, flags=_FUSE), flags=_FUSE)

        def each(vector: Any, times: int) -> Any:
            repeated = _indices(lane for lane in _lane_order(4) for _ in range(times))
            return builder.shuffle_vector(vector, vector, repeated)

        upper, lower = (_rows(context, builder, array, values, 8, k) for k in (None, values[4]))
        if array.dtype == types.int16:
            floats = ir.VectorType(_F32, 8 * WIDTH)
            upper, lower = builder.sitofp(upper, floats), builder.sitofp(lower, floats)
        pairs = mix(upper, lower, each(values[3], 8))
        halves = (_indices(k // 4 * 8 + k % 4 + side for k in range(4 * WIDTH)) for side in (0, 4))
        left, right = (builder.shuffle_vector(pairs, pairs, half) for half in halves)
        nodes = mix(left, right, each(values[2], 4))
        return context.make_tuple(builder, signature.return_type, _columns(builder, nodes))

    return types.UniTuple(_floats, 4)(array, _ints, _floats, _floats, types.intp), lower
