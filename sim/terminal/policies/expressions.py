"""Formulas as text, and as the prefix lists that GP breeds. Text is parsed, never run."""

import ast
import math
from collections.abc import Iterator

from data.errors import InputError, one_of
from sim.terminal.features import FEATURES

Tokens = tuple[str | float, ...]  # each operator, then its two operands

VARIABLES = (*FEATURES, "priority", "limit")  # the last two are tuned mch's
_ARITHMETIC = {"+": ast.Add, "-": ast.Sub, "*": ast.Mult, "/": ast.Div}
_COMPARISONS = {">": ast.Gt, ">=": ast.GtE, "<": ast.Lt, "<=": ast.LtE}
_LOGIC = {"and": ast.And, "or": ast.Or}
THESIS_OPERATORS = (*_ARITHMETIC, *_COMPARISONS, *_LOGIC)
OPERATORS = (*THESIS_OPERATORS, "min", "max")
_NAMES = {node: name for name, node in (_ARITHMETIC | _COMPARISONS | _LOGIC).items()}
MAX_CHARACTERS = 100_000


def parse(text: str) -> Tokens:
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"the formula is longer than {MAX_CHARACTERS:,} characters")
    try:
        return tuple(_tokens(ast.parse(text.strip(), mode="eval").body))
    except InputError:
        raise
    except (SyntaxError, ValueError, OverflowError, RecursionError, MemoryError) as error:
        raise InputError(f"not a formula: {error}") from None


def _tokens(node: ast.AST) -> Iterator[str | float]:
    match node:
        case ast.Name(name):
            yield one_of("variable", VARIABLES)(name)
        case ast.Constant(int() | float() as value) if math.isfinite(value):
            yield float(value)
        case ast.UnaryOp(ast.USub(), operand):
            first, *rest = _tokens(operand)
            yield from [-first] if isinstance(first, float) else ["-", 0.0, first, *rest]
        case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]) if type(op) in _NAMES:
            yield from (_NAMES[type(op)], *_tokens(left), *_tokens(right))
        case ast.BoolOp(op, operands):
            yield from [_NAMES[type(op)]] * (len(operands) - 1)
            yield from (token for operand in operands for token in _tokens(operand))
        case ast.Call(ast.Name("min" | "max" as name), [left, right], []):
            yield from (name, *_tokens(left), *_tokens(right))
        case _:
            raise InputError(f"a formula cannot hold {ast.unparse(node)[:80]!r}")


def show(tokens: Tokens) -> str:
    return ast.unparse(_tree(iter(tokens)))


def _tree(tokens: Iterator[str | float]) -> ast.expr:
    token = next(tokens)
    if not isinstance(token, str):
        return ast.Constant(int(token) if token.is_integer() and abs(token) < 1e15 else token)
    if token in VARIABLES:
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
    needed = 1
    while needed:
        needed += 1 if tokens[start] in OPERATORS else -1
        start += 1
    return start
