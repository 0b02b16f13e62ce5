"""Two vector instructions over a row of periods.

Such a row is only a few vectors long. The loops that numba would write spend longer on getting
started, and on the last few cells, than on the work.
"""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.cpython.unsafe import numbers

LANES = 8  # rows are padded to a multiple of this

intrinsic: Any = extending.intrinsic
trailing_zeros: Any = numbers.trailing_zeros


def _load(context: Any, builder: Any, kind: Any, row: Any, start: Any) -> Any:
    cells = builder.gep(context.make_array(kind)(context, builder, row).data, [start])
    return builder.load(cells, align=1, typ=ir.VectorType(context.get_data_type(kind.dtype), LANES))


@intrinsic
def dot_with_difference(typing_context: Any, weights: Any, plus: Any, minus: Any) -> Any:
    """The sum of weights * (plus - minus), for rows of int32."""

    def build(context: Any, builder: Any, signature: Any, rows: Any) -> Any:
        length = context.make_array(weights)(context, builder, rows[0]).nitems
        sums = cgutils.alloca_once_value(builder, ir.VectorType(ir.IntType(32), LANES)(None))
        with cgutils.for_range_slice(builder, length.type(0), length, length.type(LANES)) as (
            start,
            _,
        ):
            w, p, m = (
                _load(context, builder, *each, start)
                for each in zip(signature.args, rows, strict=True)
            )
            builder.store(builder.add(builder.load(sums), builder.mul(w, builder.sub(p, m))), sums)
        add_up = ir.FunctionType(ir.IntType(32), [sums.allocated_type])
        function = cgutils.get_or_insert_function(
            builder.module, add_up, f"llvm.vector.reduce.add.v{LANES}i32"
        )
        return builder.sext(builder.call(function, [builder.load(sums)]), length.type)

    return types.intp(weights, plus, minus), build


@intrinsic
def zero_bits(typing_context: Any, row: Any, start: Any) -> Any:
    """One bit for each zero among the `LANES` cells from `start`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        cells = _load(context, builder, row, *arguments)
        zeros = builder.icmp_signed("==", cells, cells.type(None))
        return builder.zext(builder.bitcast(zeros, ir.IntType(LANES)), ir.IntType(64))

    return types.uint64(row, types.intp), build
