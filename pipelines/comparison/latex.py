"""A table as LaTeX that needs no package, and in which users' text stays text."""

import re
from collections.abc import Sequence

from data.printable import printable
from pipelines.report import Table

_ESCAPES = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
        "µ": r"\textmu{}",
        # After the end of a row, these two would be read as its options.
        "[": "{[}",
        "*": "{*}",
    }
)


def escaped(text: str) -> str:
    spelt = printable(" ".join(text.split())).translate(_ESCAPES)
    return re.sub(r"([-',])(?=\1)", r"\1{}", spelt)  # or two would be set as one sign


def as_latex(table: Table) -> str:
    def row(cells: Sequence[str]) -> str:
        return " & ".join(map(escaped, cells)) + r" \\"

    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{escaped(f'{table.title}. {table.note}')}}}",
        rf"\begin{{tabular}}{{l{'r' * (len(table.columns) - 1)}}}",
        r"\hline",
        row(table.columns),
        r"\hline",
        *map(row, table.rows),
        r"\hline",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
