"""Writes a table as LaTeX that needs no package, and in which users' text stays text."""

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
    """The text on one line, in a form that LaTeX prints as it is."""
    latex = printable(" ".join(text.split())).translate(_ESCAPES)
    # LaTeX joins a doubled hyphen, apostrophe or comma into one sign, unless {} stands between.
    return re.sub(r"([-',])(?=\1)", r"\1{}", latex)


def as_latex(table: Table) -> str:
    def row(cells: Sequence[str]) -> str:
        return " & ".join(map(escaped, cells)) + r" \\"

    caption = escaped(f"{table.title}. {table.note}")
    alignment = "l" + "r" * (len(table.columns) - 1)
    lines = [
        r"\begin{table}",
        r"\centering",
        r"\caption{" + caption + "}",
        r"\begin{tabular}{" + alignment + "}",
        r"\hline",
        row(table.columns),
        r"\hline",
        *map(row, table.rows),
        r"\hline",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
