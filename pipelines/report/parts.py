"""What a stage hands to the report."""

import base64
import io
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, Self

import rich.box
import rich.table

from data.printable import printable
from pipelines.numbers import json_ready
from pipelines.report.download import csv_uri
from pipelines.results import Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#666666", "#f0e442")
_FIGURE_FIRST = re.compile(r"[+-]?\d")


@dataclass(frozen=True)
class Table:
    """Formatted cells, for the page and for the console."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    wraps: bool = False  # whether the last column is running text

    def data_uri(self) -> str:
        return csv_uri(self.columns, self.rows)

    def text_columns(self) -> list[bool]:
        """Which columns hold words, and so stand to the left. Figures stand to the right."""
        is_text = [
            not any(_FIGURE_FIRST.match(cell) for cell in cells)
            for _, *cells in zip_longest(self.columns, *self.rows, fillvalue="")
        ]
        is_text[0] = True
        is_text[-1] |= self.wraps
        return is_text

    def __rich__(self) -> rich.table.Table:
        table = rich.table.Table(title=self.title, caption=self.note, box=rich.box.SIMPLE_HEAD)
        for column, is_text in zip(self.columns, self.text_columns(), strict=False):
            table.add_column(column, justify="left" if is_text else "right", overflow="fold")
        for row in self.rows:
            table.add_row(*row)
        return table


@dataclass(frozen=True)
class Chart:
    title: str
    figure: "Figure | str"  # or its data URI
    note: str = ""

    def data_uri(self) -> str:
        """Text stays text, so the browser sets it, in a font that has the name's script."""
        if isinstance(self.figure, str):
            return self.figure
        from matplotlib import rc_context

        image = io.BytesIO()
        with rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
            self.figure.savefig(image, format="svg", metadata={"Date": None})
        svg = printable(image.getvalue().decode())  # XML cannot hold a name's control characters
        return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()


# A function stands for a chart that is drawn only if a page is written, since that takes a second.
Block = str | Table | Chart | Callable[[], Chart]


@dataclass(frozen=True)
class Section:
    title: str
    answer: str  # which method to use, by how much it wins, and how sure that is
    blocks: Sequence[Block] = ()
    summary: Mapping[str, Any] = field(default_factory=dict)  # for summary.json
    results: Results | None = None  # what the answer and the blocks were read from
    best_trained: Mapping[str, Any] | None = None  # the figures of the best policy on validation

    @property
    def printed(self) -> list[str | Table]:
        """The blocks that a console can show."""
        return [block for block in self.blocks if isinstance(block, str | Table)]

    def drawn(self) -> Self:
        """With all of its charts drawn."""
        return replace(self, blocks=[each() if callable(each) else each for each in self.blocks])

    def state(self) -> dict[str, Any]:
        """In plain values, for a snapshot."""

        def plain(block: Block) -> Any:
            if isinstance(block, Chart):
                return vars(block) | {"figure": block.data_uri()}
            return block if isinstance(block, str) else vars(block)

        figures = json_ready({"summary": self.summary, "best_trained": self.best_trained})
        blocks = list(map(plain, self.drawn().blocks))
        return {"title": self.title, "answer": self.answer, "blocks": blocks, **figures}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        blocks = [
            block if isinstance(block, str) else (Chart if "figure" in block else Table)(**block)
            for block in state["blocks"]
        ]
        words = state["title"], state["answer"]
        return cls(*words, blocks, state["summary"], best_trained=state.get("best_trained"))


def new_figure(
    rows: int = 1, columns: int = 1, height: float = 3.4, width: float = 9, **options: Any
) -> Any:
    """A figure and its axes in the report's style; `options` go to `Figure.subplots`."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(width, height), layout="constrained")
    axes = figure.subplots(rows, columns, **options)
    for each in figure.axes:
        each.set_prop_cycle(color=COLOURS)
        each.spines[["top", "right"]].set_visible(False)
        each.set_axisbelow(True)
        each.grid(color="#e8e8e8")
    return figure, axes
