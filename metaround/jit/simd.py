"""A block of 32 floats that kernels treat as one number.

LLVM maps it to whatever SIMD registers the processor has. numba's own vectoriser cannot keep
sums in registers across the blocks of a sparse solution, and that is where the engine's time is.
"""

import operator
from collections.abc import Callable
from math import factorial, log
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 32
_FLOATS = ir.VectorType(ir.DoubleType(), WIDTH)
_WORDS = ir.VectorType(ir.IntType(64), WIDTH)


class _Block(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="Block")


_block = _Block()
register_model(_Block)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _instruction(result: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make ``emit(builder, *arguments)`` callable in kernels. Arrays arrive as their addresses."""

    def define(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            arguments = [
                context.make_array(kind)(context, builder, value).data
                if isinstance(kind, types.Array)
                else value
                for kind, value in zip(signature.args, values, strict=True)
            ]
            return emit(builder, *arguments) or context.get_dummy_value()

        # numba reads the number of arguments from the signature of the typing function.
        typers = {
            1: lambda _, a: (result(a), generate),
            2: lambda _, a, b: (result(a, b), generate),
            3: lambda _, a, b, c: (result(a, b, c), generate),
        }
        return intrinsic(typers[emit.__code__.co_argcount - 1])

    return define


def _at(builder: Any, array: Any, block: Any) -> Any:
    return builder.gep(builder.bitcast(array, _FLOATS.as_pointer()), [block])


@_instruction(_block)
def load(builder: Any, array: Any, block: Any) -> Any:
    """Block number `block` of a contiguous float64 array."""
    return builder.load(_at(builder, array, block), align=8)


@_instruction(types.void)
def store(builder: Any, array: Any, block: Any, floats: Any) -> None:
    builder.store(floats, _at(builder, array, block), align=8)


def _broadcast(builder: Any, number: Any) -> Any:
    first = builder.insert_element(
        ir.VectorType(number.type, WIDTH)(None), number, ir.IntType(32)(0)
    )
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))


spread = _instruction(_block)(_broadcast)  # A float64 in every place.


@_instruction(_block)
def where(builder: Any, mask: Any, inside: Any, outside: Any) -> Any:
    """`inside` in the places whose bit of the uint32 `mask` is set, and `outside` elsewhere."""
    # Each place shifts its bit into the sign. Without AVX-512, a vector of bits is far slower.
    masks = _broadcast(builder, builder.zext(mask, _WORDS.element))
    signs = builder.shl(masks, _WORDS([63 - place for place in range(WIDTH)]))
    return builder.select(builder.icmp_signed("<", signs, _WORDS(0)), inside, outside)


@_instruction(types.uint32)
def equal(builder: Any, a: Any, b: Any) -> Any:
    """The mask of the places that agree."""
    return builder.bitcast(builder.fcmp_ordered("==", a, b), ir.IntType(WIDTH))


@_instruction(_block)
def larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


@_instruction(_block)
def exp2(builder: Any, floats: Any) -> Any:
    """Two to the power of `floats`, to nine digits. They must lie in [-1000, 1000]."""
    # Adding this rounds to a whole number, which lands in the lowest bits with the exponent's bias.
    shifter = _FLOATS(1.5 * 2**52 + 1023)
    shifted = builder.fadd(floats, shifter)
    rest = builder.fsub(floats, builder.fsub(shifted, shifter))
    series = _FLOATS(0.0)
    for k in reversed(range(9)):
        series = builder.fmul(series, rest, flags=("contract",))
        series = builder.fadd(series, _FLOATS(log(2) ** k / factorial(k)), flags=("contract",))
    power = builder.shl(builder.bitcast(shifted, _WORDS), _WORDS(52))
    return builder.fmul(series, builder.bitcast(power, _FLOATS))


def _reduce(builder: Any, name: str, *arguments: Any) -> Any:
    kind = ir.FunctionType(ir.DoubleType(), [argument.type for argument in arguments])
    function = get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.{name}.v32f64")
    return builder.call(function, arguments, fastmath=("reassoc", "nnan", "nsz"))


@_instruction(types.float64)
def total(builder: Any, floats: Any) -> Any:
    return _reduce(builder, "fadd", ir.DoubleType()(0.0), floats)


@_instruction(types.float64)
def largest(builder: Any, floats: Any) -> Any:
    return _reduce(builder, "fmax", floats)


def _define_operator(symbol: Any, name: str) -> None:
    """Allow `symbol` between blocks, and between a block and a float."""

    def typer(a, b):  # type: ignore[no-untyped-def]  # numba would match the annotations.
        return _block if a == _block and b in (_block, types.float64) else None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        a, b = values
        b = b if signature.args[1] == _block else _broadcast(builder, b)
        return getattr(builder, name)(a, b, flags=("contract", "nsz"))

    type_callable(symbol)(lambda _: typer)
    for second in (_Block, types.float64):
        lower_builtin(symbol, _Block, second)(generate)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")
