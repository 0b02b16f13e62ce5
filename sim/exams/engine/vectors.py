"""Two SIMD operations on a row of periods, written as LLVM instructions.

Such a row is only a few vectors long. The loops that numba would generate spend longer on getting
started, and on the last few cells, than on the work. Rows are padded to whole vectors instead.

Each intrinsic is called while compiling, with its arguments' numba types. It returns its signature
and a function that emits its instructions. llvmlite has no type annotations, hence the `Any`.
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
    """Emit a load of `LANES` cells from `row[start:]`. `kind` is the row's numba type."""
    cells = builder.gep(context.make_array(kind)(context, builder, row).data, [start])
    return builder.load(cells, align=1, typ=ir.VectorType(context.get_data_type(kind.dtype), LANES))


@intrinsic
def dot_with_difference(typing_context: Any, weights: Any, plus: Any, minus: Any) -> Any:
    """The sum of weights * (plus - minus), for rows of int32."""

    def build(context: Any, builder: Any, signature: Any, rows: Any) -> Any:
        length = context.make_array(weights)(context, builder, rows[0]).nitems
        sums = cgutils.alloca_once_value(builder, ir.VectorType(ir.IntType(32), LANES)(None))
        loop = cgutils.for_range_slice(builder, length.type(0), length, length.type(LANES))
        with loop as (start, _):
            weight, added, subtracted = (
                _load(context, builder, kind, row, start)
                for kind, row in zip(signature.args, rows, strict=True)
            )
            so_far = builder.load(sums)
            product = builder.mul(weight, builder.sub(added, subtracted))
            builder.store(builder.add(so_far, product), sums)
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
