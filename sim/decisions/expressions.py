"""Convert formulas between text and tokens. Text is read by Python's parser, and never run."""

import ast
import math
from collections.abc import Iterator, Sequence

from data.errors import InputError

Tokens = tuple[str | float, ...]
"""A formula in prefix notation: `a + 2 * b` is `("+", "a", "*", 2.0, "b")`.

Every operator has two operands. Negation, `abs`, `sqrt` and `exp` are rewritten in those terms.
"""

_ARITHMETIC = {"+": ast.Add, "-": ast.Sub, "*": ast.Mult, "/": ast.Div, "**": ast.Pow}
_COMPARISONS = {">": ast.Gt, ">=": ast.GtE, "<": ast.Lt, "<=": ast.LtE, "==": ast.Eq}
_LOGIC = {"and": ast.And, "or": ast.Or}
OPERATORS = (*_ARITHMETIC, *_COMPARISONS, *_LOGIC, "min", "max")
_NAMES = {node: name for name, node in (_ARITHMETIC | _COMPARISONS | _LOGIC).items()}
MAX_CHARACTERS = 100_000
MAX_TOKENS = 100_000


def parse(text: str) -> Tokens:
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"the formula is longer than {MAX_CHARACTERS:,} characters")
    try:
        return _tokens(ast.parse(text.strip(), mode="eval").body)
    except InputError:
        raise
    except (SyntaxError, ValueError, OverflowError, RecursionError, MemoryError) as error:
        raise InputError(f"not a formula: {error}") from None


def _tokens(node: ast.AST) -> Tokens:
    match node:
        case ast.Name(name) if name not in OPERATORS:
            return (name,)
        case ast.Constant(int() | float() as value) if math.isfinite(value):
            return (float(value),)
        case ast.UnaryOp(ast.USub(), operand):
            inner = _tokens(operand)
            return (-inner[0],) if isinstance(inner[0], float) else ("-", 0.0, *inner)
        case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]) if type(op) in _NAMES:
            return _chain(_NAMES[type(op)], [left, right])
        case ast.BoolOp(op, operands):
            return _chain(_NAMES[type(op)], operands)
        case ast.Call(ast.Name("min" | "max" as name), [_, _, *_] as operands, []):
            return _chain(name, operands)
        case ast.Call(ast.Name("abs"), [operand], []):
            return _chain("max", [operand, ast.UnaryOp(ast.USub(), operand)])
        case ast.Call(ast.Name("sqrt"), [operand], []):
            return _chain("**", [operand, ast.Constant(0.5)])
        case ast.Call(ast.Name("exp"), [operand], []):
            return _chain("**", [ast.Constant(math.e), operand])
    raise InputError(
        f"a formula cannot hold {ast.unparse(node)[:80]!r}; it may use + - * / **, min, max, abs, "
        "sqrt, exp, comparisons, `and` and `or`"
    )


def _chain(operator: str, operands: Sequence[ast.expr]) -> Tokens:
    """The operands joined from the left, so that `min(a, b, c)` is `min(min(a, b), c)`."""
    operators = [operator] * (len(operands) - 1)
    tokens = (*operators, *(token for operand in operands for token in _tokens(operand)))
    if len(tokens) > MAX_TOKENS:  # each abs() doubles its operand
        raise InputError(f"the formula has more than {MAX_TOKENS:,} parts")
    return tokens


def show(tokens: Tokens) -> str:
    """The formula as text, with only the brackets that it needs."""
    return ast.unparse(_tree(iter(tokens)))


def _tree(tokens: Iterator[str | float]) -> ast.expr:
    """Consume the tokens of one subtree, and return its syntax tree."""
    token = next(tokens)
    if not isinstance(token, str):
        is_whole = token.is_integer() and abs(token) < 1e15
        magnitude = ast.Constant(abs(int(token) if is_whole else token))
        return ast.UnaryOp(ast.USub(), magnitude) if token < 0 else magnitude
    if token not in OPERATORS:
        return ast.Name(token)
    left, right = _tree(tokens), _tree(tokens)
    if token in _ARITHMETIC:
        return ast.BinOp(left, _ARITHMETIC[token](), right)
    if token in _COMPARISONS:
        return ast.Compare(left, [_COMPARISONS[token]()], [right])
    if token in _LOGIC:
        return ast.BoolOp(_LOGIC[token](), [left, right])
    return ast.Call(ast.Name(token), [left, right], [])


def subtree_end(tokens: Tokens, start: int) -> int:
    """The index just past the subtree that begins at `start`."""
    end = start
    missing = 1  # subtrees that are yet to be read; an operator is one, and calls for two more
    while missing:
        missing += 1 if tokens[end] in OPERATORS else -1
        end += 1
    return end
