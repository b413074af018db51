"""SIMD: short vectors of float32 for compiled code, so that a kernel's arithmetic stays in the processor's registers.

The compiler cannot vectorise across rows when the loop over inputs has an unknown length. With these vectors one
compiled kernel serves any number of inputs, on any processor, and sums in a fixed order. `+`, `-`, `*`, `/` and `abs`
work on them, and a plain number stands for a vector filled with it. Indices are not checked.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

CACHE_LINE = 64  # Bytes.
REGISTER = 16 if "+avx512f" in (vars(config)["CPU_FEATURES"] or binding.get_host_cpu_features().flatten()) else 8
"""The width for a kernel that needs 16 vectors in registers at once."""

# A minimax fit of tanh z = z (slope + P(z^2) / Q(z^2)), highest power first. Beyond the limit it is held flat.
_TANH_LIMIT = 7.0
_TANH_SLOPE = 0.0276077069
_TANH_P = (1.0, 65.1379962, 573.606376)
_TANH_Q = (0.0839707991, 12.4303133, 269.192543, 589.894557)


def aligned_zeros(*shape: int) -> np.ndarray:
    """A float32 array that starts on a cache line, since a load that straddles two lines costs double."""
    size = math.prod(shape)
    spare = np.zeros(size + CACHE_LINE // 4, np.float32)
    start = -spare.ctypes.data % CACHE_LINE // 4
    return spare[start : start + size].reshape(shape)


class Vector(types.Type):
    def __init__(self, width: int) -> None:
        self.width = width
        self.llvm = ir.VectorType(ir.FloatType(), width)
        super().__init__(f"Vector{width}")


register_model(Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.llvm))


def _widest(*kinds: Any) -> Any:
    return next((kind for kind in kinds if isinstance(kind, Vector)), None)


def _shuffled(builder: Any, vector: Any, places: range | list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), len(places))(list(places)))


def _broadcast(context: Any, builder: Any, value: Any, kind: Any, vector_type: Vector) -> Any:
    if isinstance(kind, Vector):
        return value
    number = context.cast(builder, value, kind, types.float32)
    return _shuffled(
        builder, builder.insert_element(vector_type.llvm(None), number, ir.IntType(32)(0)), [0] * vector_type.width
    )


def _elementwise(operation: Callable[..., Any]) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return operation(builder, *(_broadcast(context, builder, *pair, signature.return_type) for pair in pairs))

    return generate


def _call(builder: Any, name: str, *vectors: Any) -> Any:
    kind = vectors[0].type
    shape = ir.FunctionType(kind, [kind] * len(vectors))
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, f"llvm.{name}.v{kind.count}f32"), vectors)


def _address(context: Any, builder: Any, signature: Any, values: Any, vector_type: Vector) -> Any:
    kind, index_kinds = signature.args[:2]
    index = zip(cgutils.unpack_tuple(builder, values[1]), index_kinds, strict=True)
    places = [context.cast(builder, *pair, types.intp) for pair in index]
    array = context.make_array(kind)(context, builder, values[0])
    return builder.bitcast(
        cgutils.get_item_pointer(context, builder, kind, array, places), vector_type.llvm.as_pointer()
    )


_ARITHMETIC = {operator.add: "fadd", operator.sub: "fsub", operator.mul: "fmul", operator.truediv: "fdiv"}
for _operator, _name in _ARITHMETIC.items():
    type_callable(_operator)(lambda _: lambda left, right: _widest(left, right))
    for _pair in [(Vector, Vector), (Vector, types.Number), (types.Number, Vector)]:
        lower_builtin(_operator, *_pair)(_elementwise(getattr(ir.IRBuilder, _name)))
type_callable(abs)(lambda _: lambda vector: _widest(vector))
lower_builtin(abs, Vector)(_elementwise(lambda builder, vector: _call(builder, "fabs", vector)))


def _instruction(definition: Callable[..., Any]) -> Callable[..., Any]:
    """`definition` gets numba's typing context and the arguments' types. Kernels call it with just the arguments."""
    return intrinsic(prefer_literal=True)(definition)


@_instruction
def filled(_: Any, number: Any, width: Any) -> Any:
    """`width` copies of a number. The width must be a constant."""
    if not isinstance(width, types.IntegerLiteral):
        return None
    vector_type = Vector(width.literal_value)
    return vector_type(number, width), lambda context, builder, _, values: _broadcast(
        context, builder, values[0], number, vector_type
    )


@_instruction
def load(_: Any, array: Any, index: Any, width: Any) -> Any:
    """`width` neighbours of a contiguous float32 array, from the tuple `index` on."""
    if not isinstance(width, types.IntegerLiteral):
        return None
    vector_type = Vector(width.literal_value)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values, vector_type), align=4, typ=vector_type.llvm)

    return vector_type(array, index, width), generate


@_instruction
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values, vector), align=4)

    return types.void(array, index, vector), generate


@_instruction
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, in one instruction where the processor has it."""
    return _widest(a, b, c)(a, b, c), _elementwise(lambda builder, *vectors: _call(builder, "fmuladd", *vectors))


def _if_above(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), then, otherwise)


@_instruction
def if_above(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """For each element, `then` if a > b, and else `otherwise`."""
    return _widest(a, b)(a, b, then, otherwise), _elementwise(_if_above)


@_instruction
def total(_: Any, vector: Any) -> Any:
    """The sum of a vector's elements, by halves."""

    def generate(_: Any, builder: Any, signature: Any, values: Any) -> Any:
        rest = values[0]
        while half := rest.type.count // 2:
            rest = builder.fadd(_shuffled(builder, rest, range(half)), _shuffled(builder, rest, range(half, 2 * half)))
        return builder.extract_element(rest, ir.IntType(32)(0))

    return types.float32(vector), generate


def _tanh(builder: Any, z: Any) -> Any:
    def constant(number: float) -> Any:
        return z.type([number] * z.type.count)

    def polynomial(coefficients: tuple[float, ...], at: Any) -> Any:
        value = constant(coefficients[0])
        for coefficient in coefficients[1:]:
            value = _call(builder, "fmuladd", value, at, constant(coefficient))
        return value

    for inside, limit in [("<", constant(_TANH_LIMIT)), (">", constant(-_TANH_LIMIT))]:
        z = builder.select(builder.fcmp_ordered(inside, z, limit), z, limit)
    square = builder.fmul(z, z)
    ratio = builder.fdiv(polynomial(_TANH_P, square), polynomial(_TANH_Q, square))
    return builder.fmul(z, builder.fadd(ratio, constant(_TANH_SLOPE)))


@_instruction
def tanh(_: Any, vector: Any) -> Any:
    """tanh of each element, to within 2e-6."""
    return vector(vector), _elementwise(_tanh)
