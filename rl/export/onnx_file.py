"""A policy as an ONNX model, which runs in most languages.

Its inputs are `observation`, of 64-bit floats, and `mask`, of booleans. Its output is `action`, one
64-bit integer. The observation has a row for each candidate. For an ordinary Gymnasium environment
it is instead one vector of the observation's numbers, in the order that the model's description
gives.
"""

import json
from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import TensorProto, helper, numpy_helper

from rl.export.network_parts import NetworkParts
from sim.decisions import Formula, Network
from sim.decisions.encoding import Encoding
from sim.decisions.expressions import OPERATORS, Tokens
from sim.decisions.network_spec import FeatureScale
from sim.decisions.observation import TIED_HINT

OPSET, IR_VERSION = 20, 9  # the first to test doubles for NaN; runtimes have had it since 2024

Value = str  # the name of a tensor in the graph

_ARITHMETIC = {"+": "Add", "-": "Sub", "*": "Mul", "**": "Pow"}
_COMPARISONS = {
    ">": "Greater",
    ">=": "GreaterOrEqual",
    "<": "Less",
    "<=": "LessOrEqual",
    "==": "Equal",
}


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self._numbers = count()

    def op(self, kind: str, *inputs: Value, **attributes: object) -> Value:
        name = f"{kind.lower()}_{next(self._numbers)}"
        self.nodes.append(helper.make_node(kind, inputs, [name], **attributes))  # type: ignore[arg-type]
        return name

    def constant(self, value: ArrayLike, dtype: type = np.float64) -> Value:
        name = f"constant_{next(self._numbers)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value, dtype), name))
        return name

    def integers(self, value: ArrayLike) -> Value:
        return self.constant(value, np.int64)

    def flag(self, condition: Value) -> Value:
        return self.op("Cast", condition, to=TensorProto.DOUBLE)

    def as_columns(self, vectors: Sequence[Value]) -> Value:
        axis = self.integers([1])
        return self.op("Concat", *(self.op("Unsqueeze", each, axis) for each in vectors), axis=1)


def onnx_model(policy: Formula | Network) -> onnx.ModelProto:
    graph, encoding = _Graph(), policy.encoding
    rows = _encoded_rows(graph, encoding) if encoding else "observation"
    mask = _all_if_none(graph, "mask") if encoding else "mask"
    allowed = graph.op("Reshape", graph.op("NonZero", mask), graph.integers([-1]))
    candidates = _Candidates(graph, graph.op("Gather", rows, allowed), policy.columns)
    if isinstance(policy, Formula):
        place = candidates.lowest(candidates.values(policy.tokens))
    else:
        place = _network_pick(graph, candidates, policy)
    first_action = graph.integers(encoding.first_action if encoding else 0)
    graph.nodes.append(
        helper.make_node("Add", [graph.op("Gather", allowed, place), first_action], ["action"])
    )

    about: dict[str, object] = {"features": policy.columns}
    rows_axis: int | str = "candidates"
    shape: list[int | str] = [rows_axis, len(policy.columns)]
    if encoding:
        about = {"observation": [{"keys": part.keys, "size": part.size} for part in encoding.parts]}
        rows_axis, shape = encoding.actions, [sum(part.size for part in encoding.parts)]
    inputs = [
        helper.make_tensor_value_info("observation", TensorProto.DOUBLE, shape),
        helper.make_tensor_value_info("mask", TensorProto.BOOL, [rows_axis]),
    ]
    output = helper.make_tensor_value_info("action", TensorProto.INT64, [])
    return helper.make_model(
        helper.make_graph(graph.nodes, "policy", inputs, [output], graph.constants),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        producer_name="heuray",
        doc_string=json.dumps(about),
    )


def _all_if_none(graph: _Graph, mask: Value) -> Value:
    """As `mask_or_none` has it."""
    is_empty = graph.op("Equal", graph.op("ReduceSum", graph.flag(mask)), graph.constant(0))
    return graph.op("Or", mask, is_empty)


def _encoded_rows(graph: _Graph, encoding: Encoding) -> Value:
    """As `Encoder.rows` makes them, from the vector of the observation's numbers."""
    pieces, start = [], 0
    for part in encoding.parts:
        places = graph.integers(start + np.arange(part.size))
        pieces.append(numbers := graph.op("Gather", "observation", places))
        if part.categories:
            categories = graph.constant(part.categories[0] + np.arange(part.categories[1]))
            pieces.append(graph.flag(graph.op("Equal", numbers, categories)))
        start += part.size
    values = graph.op("Concat", *pieces, graph.constant(encoding.fixed_values), axis=0)
    return graph.op("Gather", values, graph.integers(encoding.places))


class _Candidates:
    """The allowed rows, and formulas over them. Each value has an entry for each candidate."""

    def __init__(self, graph: _Graph, rows: Value, columns: Sequence[str]) -> None:
        self._graph, self._rows, self._columns = graph, rows, list(columns)
        self.count = graph.op("Shape", rows, end=1)  # as a vector of one number
        start, step = graph.integers(0), graph.integers(1)
        self.places = graph.op("Range", start, graph.op("Squeeze", self.count), step)

    def values(self, tokens: Tokens) -> Value:
        return self._graph.op("Expand", self._next_value(iter(tokens)), self.count)

    def lowest(self, scores: Value) -> Value:
        """The first place with the lowest score. NaN loses, and of NaN alone the last is taken."""
        graph = self._graph
        numbers = graph.op("Where", graph.op("IsNaN", scores), graph.constant(np.inf), scores)
        # ArgMin, unlike ReduceMin in some runtimes, is exact where every score is infinite.
        least = graph.op("Gather", numbers, graph.op("ArgMin", numbers, keepdims=0))
        last = graph.op("Sub", self.count, graph.integers(1))
        places = graph.op("Where", graph.op("Equal", scores, least), self.places, last)
        return graph.op("ReduceMin", places, keepdims=0)

    def _next_value(self, tokens: Iterator[str | float]) -> Value:
        graph, token = self._graph, next(tokens)
        if not isinstance(token, str):
            return graph.constant(token)
        if token not in OPERATORS:
            return graph.op(
                "Gather", self._rows, graph.integers(self._columns.index(token)), axis=1
            )
        left, right = self._next_value(tokens), self._next_value(tokens)
        if token in _ARITHMETIC:
            return graph.op(_ARITHMETIC[token], left, right)
        if token in _COMPARISONS:
            return graph.flag(graph.op(_COMPARISONS[token], left, right))
        if token in ("min", "max"):  # as Python has them, where ONNX's own would spread a NaN
            wins = graph.op("Less" if token == "min" else "Greater", right, left)
            return graph.op("Where", wins, right, left)
        is_zero = [graph.op("Equal", each, graph.constant(0)) for each in (left, right)]
        if token == "/":
            return graph.op("Where", is_zero[1], graph.constant(1), graph.op("Div", left, right))
        return graph.flag(graph.op("Not", graph.op("Or" if token == "and" else "And", *is_zero)))


def _network_pick(graph: _Graph, candidates: _Candidates, network: Network) -> Value:
    parts, spec = NetworkParts.of(network), network.spec
    columns = [
        _scaled(graph, candidates.values(tokens), scale, spec.input_range)
        for tokens, scale in parts.inputs
    ]
    columns += [_hint(graph, candidates, *hint) for hint in parts.hints]
    inputs = graph.op("Cast", graph.as_columns(columns), to=TensorProto.FLOAT)
    # Each action stands for the place of a candidate.
    picks = (candidates.lowest(candidates.values(tokens)) for tokens in parts.heuristics)
    actions = [graph.op("Unsqueeze", pick, graph.integers([0])) for pick in picks]
    places = graph.op("Concat", *actions, *([candidates.places] if spec.queues else []), axis=0)
    if spec.shape == "set":
        values = graph.op("Gather", _values_of_set(graph, inputs, network), places)
    else:
        all_values = _values_of_flat(graph, inputs, candidates, network)
        values = graph.op("Slice", all_values, graph.integers([0]), graph.op("Shape", places))
    return graph.op("Gather", places, graph.op("ArgMax", values, keepdims=0))


def _scaled(graph: _Graph, values: Value, scale: FeatureScale, input_range: float) -> Value:
    centred = graph.op("Sub", values, graph.constant(scale.centre))
    shifted = graph.op("Mul", centred, graph.constant(1 / scale.spread))
    shifted = graph.op("Where", graph.op("IsNaN", shifted), graph.constant(0), shifted)
    limit = 1.0 if scale.clips else 1e6
    scaled = graph.op("Clip", shifted, graph.constant(-limit), graph.constant(limit))
    if not scale.clips:
        two = graph.constant(2)
        softened = graph.op("Add", two, graph.op("Abs", scaled))
        scaled = graph.op("Div", graph.op("Mul", two, scaled), softened)
    return graph.op("Mul", graph.constant(input_range), scaled)


def _hint(graph: _Graph, candidates: _Candidates, rule: Tokens, steepness: float) -> Value:
    scores, zero, one = candidates.values(rule), graph.constant(0), graph.constant(1)
    picked = candidates.lowest(scores)
    behind = graph.op("Sub", scores, graph.op("Gather", scores, picked))
    distance = graph.op("Add", one, graph.op("Mul", behind, graph.constant(steepness)))
    hint = graph.op("Div", graph.constant(TIED_HINT), distance)
    hint = graph.op("Where", graph.op("Greater", hint, zero), hint, zero)
    return graph.op("Where", graph.op("Equal", candidates.places, picked), one, hint)


def _values_of_set(graph: _Graph, inputs: Value, network: Network) -> Value:
    """One for each candidate."""
    weights = network.weights
    encoded = graph.op("Relu", _dense(graph, inputs, weights["first"]))
    pooled = graph.op("ReduceMean", encoded, graph.integers([0]))
    own, shared = (
        _dense(graph, encoded, weights["second"]),
        _dense(graph, pooled, weights["context"]),
    )
    hidden = graph.op("Relu", graph.op("Add", own, shared))
    return graph.op("Reshape", _dense(graph, hidden, weights["head"][:, :1]), graph.integers([-1]))


def _values_of_flat(
    graph: _Graph, inputs: Value, candidates: _Candidates, network: Network
) -> Value:
    """One for each action. Rows for absent candidates fill the inputs up."""
    spec, weights = network.spec, network.weights
    absent = [-spec.input_range] * len(spec.features) + [0] * len(spec.hints)
    filling = graph.constant([absent] * network.candidates, np.float32)
    rest = graph.op("Slice", filling, candidates.count, graph.integers([network.candidates]))
    hidden = graph.op("Reshape", graph.op("Concat", inputs, rest, axis=0), graph.integers([1, -1]))
    for name in ("first", "second"):
        hidden = graph.op("Relu", _dense(graph, hidden, weights[name]))
    return graph.op("Reshape", _dense(graph, hidden, weights["head"]), graph.integers([-1]))


def _dense(graph: _Graph, inputs: Value, layer: np.ndarray) -> Value:
    """The sums are in 64 bits, and are then rounded.

    A runtime may add up different rows in different orders. In 32 bits, equal candidates would then
    get unequal values, and the tie would not go to the first.
    """
    wide = graph.op("Cast", inputs, to=TensorProto.DOUBLE)
    product = graph.op("MatMul", wide, graph.constant(layer[:-1]))
    return graph.op(
        "Cast", graph.op("Add", product, graph.constant(layer[-1])), to=TensorProto.FLOAT
    )
