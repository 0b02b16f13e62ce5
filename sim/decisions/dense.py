"""A network's dense layer, written as SIMD instructions for LLVM.

Our layers are only a few vectors wide. A loop that numba vectorises spends longer on getting
started, and on its last few cells, than on the work, and keeps its sums in memory. So layers are
padded to whole vectors, and each vector of outputs is summed in a register.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from data.compiled import inner_kernel

LANES = 16  # a processor with shorter vectors does each instruction in several parts

intrinsic: Any = extending.intrinsic


def padded(layer: np.ndarray) -> np.ndarray:
    """A copy with further outputs that are always zero, so that it has whole vectors of them."""
    inputs, outputs = layer.shape
    wide = np.zeros((inputs, outputs + -outputs % LANES), np.float32)
    wide[:, :outputs] = layer
    return wide


@inner_kernel
def dense(
    inputs: np.ndarray, layer: np.ndarray, bias: np.ndarray, floor: float, out: np.ndarray
) -> None:
    """Write `max(floor, inputs @ layer[:-1] + bias)` into `out`. A floor of 0 is the ReLU.

    `layer` is `padded`, and `bias` and `out` are as wide. Inputs beyond the layer's are ignored.
    """
    for start in range(0, len(out), LANES):
        _vector_of_outputs(inputs, layer, bias, np.float32(floor), out, start)


@intrinsic
def _vector_of_outputs(
    typing_context: Any, inputs: Any, layer: Any, bias: Any, floor: Any, out: Any, start: Any
) -> Any:
    """numba calls this while compiling. It gives a signature, and what emits the instructions."""
    if not all(each.is_c_contig for each in (inputs, layer, bias, out)):
        return None
    vector = ir.VectorType(ir.FloatType(), LANES)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def array(place: int) -> Any:
            return context.make_array(signature.args[place])(context, builder, arguments[place])

        def lanes_at(cells: Any, offset: Any) -> Any:
            return builder.bitcast(builder.gep(cells.data, [offset]), vector.as_pointer())

        def in_every_lane(number: Any) -> Any:
            lane = ir.IntType(32)
            first = builder.insert_element(vector(None), number, lane(0))
            return builder.shuffle_vector(first, first, ir.VectorType(lane, LANES)(None))

        xs, weights, biases, outputs = array(0), array(1), array(2), array(4)
        lowest, first = in_every_lane(arguments[3]), arguments[5]
        rows, width = cgutils.unpack_tuple(builder, weights.shape)
        sums = cgutils.alloca_once_value(builder, builder.load(lanes_at(biases, first), align=4))
        with cgutils.for_range(builder, builder.sub(rows, rows.type(1))) as loop:
            x = in_every_lane(builder.load(builder.gep(xs.data, [loop.index])))
            row = lanes_at(weights, builder.add(builder.mul(loop.index, width), first))
            product = builder.fmul(x, builder.load(row, align=4), flags=["contract"])
            builder.store(builder.fadd(builder.load(sums), product, flags=["contract"]), sums)
        total = builder.load(sums)
        bounded = builder.select(builder.fcmp_ordered(">", total, lowest), total, lowest)
        builder.store(bounded, lanes_at(outputs, first), align=4)

    return types.void(inputs, layer, bias, floor, out, types.intp), build
