"""A policy as one Python file that needs only the standard library."""

import ast
import textwrap
from collections.abc import Sequence
from pprint import pformat

import numpy as np

from rl.export import templates
from rl.export.network_parts import NetworkParts
from sim.decisions import Formula, Network
from sim.decisions.encoding import Encoding
from sim.decisions.expressions import OPERATORS, Tokens, show
from sim.decisions.observation import TIED_HINT

LINE_LENGTH = 100


def python_source(policy: Formula | Network) -> str:
    """What a reader wants comes first: the features, `act`, and the formula. Weights come last."""
    encoding, is_formula = policy.encoding, isinstance(policy, Formula)
    usage = templates.USAGE_WITH_OBSERVATION if encoding else templates.USAGE_WITH_ROWS
    imports = "" if is_formula else "from array import array\nfrom operator import add, mul\n"
    if isinstance(policy, Formula):
        score = _function("score", policy.tokens, policy.columns, "The lowest score wins.")
        choosing, weights = [score, templates.CHOOSE_BY_FORMULA], []
    else:
        choosing, weights = _network_functions(policy), _network_constants(policy)
    functions = [templates.ACT, *choosing, templates.LOWEST]
    functions.append(templates.ENCODED_ROWS if encoding else templates.OWN_ROWS)
    called = "".join(choosing)
    functions += [text for name, text in templates.HELPERS.items() if f"{name}(" in called]
    first_constants = [
        _constant("FEATURES", policy.columns),
        _constant("FIRST_ACTION", encoding.first_action if encoding else 0),
    ]
    head = templates.HEAD.format(usage=usage, imports=imports) + "\n".join(first_constants)
    last_constants = "\n".join([*(_encoding_constants(encoding) if encoding else ()), *weights])
    pieces = (piece.strip() for piece in (head, *functions, last_constants))
    return "\n\n\n".join(filter(None, pieces)) + "\n"


def _network_functions(network: Network) -> list[str]:
    parts, columns = NetworkParts.of(network), network.columns
    is_set = network.spec.shape == "set"
    return [
        templates.CHOOSE_BY_SET_NETWORK if is_set else templates.CHOOSE_BY_FLAT_NETWORK,
        _function(
            "features", [each for each, _ in parts.inputs], columns, "What the network sees."
        ),
        _function("hints", [each for each, _ in parts.hints], columns, "Rules that it is told of."),
        _function("heuristics", parts.heuristics, columns, "Rules whose picks are its actions."),
        templates.NETWORK_INPUTS,
    ]


def _network_constants(network: Network) -> list[str]:
    parts, spec = NetworkParts.of(network), network.spec
    constants = [
        _constant("PICKS_ANY_CANDIDATE", spec.queues),
        _constant("INPUT_RANGE", float(spec.input_range)),
        _constant("TIED_HINT", TIED_HINT),
        _constant("SCALES", [tuple(scale) for _, scale in parts.inputs]),
        _constant("STEEPNESS", [steepness for _, steepness in parts.hints]),
    ]
    layers = dict(network.weights)
    if spec.shape == "set":
        layers["head"] = layers["head"][:, :1]  # its other outputs only served in training
    else:
        constants.append(_constant("MOST_CANDIDATES", network.candidates))
    return constants + [_layer(name.upper(), layer) for name, layer in sorted(layers.items())]


def _encoding_constants(encoding: Encoding) -> list[str]:
    parts = [(part.keys, part.size, part.categories) for part in encoding.parts]
    return [
        _constant("ACTIONS", encoding.actions),
        _constant("FLAGS_ACTIONS", encoding.flags_actions),
        "# The parts of an observation: their keys, their size, and any range of categories.",
        _constant("PARTS", parts),
        "# For each further feature: its first place in the values, the step from one action's to",
        "# the next, and how many actions have one.",
        _constant("COLUMNS", [column[1:] for column in encoding.columns]),
    ]


def _constant(name: str, value: object) -> str:
    margin = len(name) + len(" = ")
    text = pformat(value, width=LINE_LENGTH - margin, compact=True)
    return f"{name} = {textwrap.indent(text, ' ' * margin).lstrip()}"


def _layer(name: str, layer: np.ndarray) -> str:
    """Each weight has the fewest digits that give its 32 bits back."""
    rows = []
    for weights in layer.T:
        text = f'array("f", [{", ".join(map(str, weights))}]),'
        rows.append(
            textwrap.fill(text, LINE_LENGTH, initial_indent="    ", subsequent_indent=" " * 16)
        )
    return "\n".join([f"{name} = [", *rows, "]"])


def _function(
    name: str, formulas: Tokens | list[Tokens], columns: Sequence[str], about: str
) -> str:
    """It gives one formula's value for a row, or a list of several."""
    listed = formulas if isinstance(formulas, list) else [formulas]
    used = {token for each in listed for token in each if token not in OPERATORS}
    argument = "row"
    while argument in used:
        argument += "_"
    lines = [f'"""{about}"""']
    lines += [f"{each} = {argument}[{n}]" for n, each in enumerate(columns) if each in used]
    if not isinstance(formulas, list):
        lines.append(f"return {_expression(formulas)}")
    elif formulas:
        lines += ["return [", *(f"    {_expression(each)}," for each in formulas), "]"]
    else:
        lines.append("return []")
    return f"def {name}({argument}):\n" + textwrap.indent("\n".join(lines), "    ")


def _expression(tokens: Tokens) -> str:
    return ast.unparse(_AsPython().visit(ast.parse(show(tokens), mode="eval")))


class _AsPython(ast.NodeTransformer):
    """A formula reads as Python already, but for a few operations that Python does otherwise."""

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        return ast.Constant(float(node.value))  # type: ignore[arg-type]

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.op, ast.Pow):
            return _call("_power", node.left, node.right)
        is_safe = isinstance(node.right, ast.Constant) and node.right.value
        if isinstance(node.op, ast.Div) and not is_safe:
            return _call("_divide", node.left, node.right)
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        return _call("_flag", node)

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        self.generic_visit(node)
        return _call("_flag", node)


def _call(name: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(name), list(arguments), [])
