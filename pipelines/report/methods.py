"""How a report introduces its methods: a colour, a bar and a line of words for each."""

import math
from collections.abc import Iterable, Mapping
from itertools import cycle
from textwrap import fill

from pipelines.report.parts import COLOURS, Chart, Table, new_figure

Palette = Mapping[str, str]  # a colour for each method

# Paul Tol's muted colours follow, since a comparison may have twenty methods.
_MUTED = "#332288 #999933 #882255 #44aa99 #ddcc77 #aa4499 #117733 #cc6677 #88ccee #663333 #bbbbbb"
_METHOD_COLOURS = (*COLOURS[:-1], *_MUTED.split(), "#222222", COLOURS[-1])
LABEL_CHARACTERS = 28  # on one line beside a bar


def palette(methods: Iterable[str]) -> Palette:
    """Make one for a section, and give it to each chart. Appending methods changes no colour."""
    return dict(zip(dict.fromkeys(methods), cycle(_METHOD_COLOURS)))


def glossary(meanings: Mapping[str, str]) -> Table:
    rows = [list(row) for row in meanings.items()]
    return Table("What each method is", ["method", "what it does"], rows, wraps=True)


def ranking_chart(
    title: str,
    values: Mapping[str, float],
    colours: Palette,
    recommended: str | None,
    spec: str = ",.2f",
    note: str = "Less is better.",
) -> Chart:
    """A bar for each method, in the order given, with its value formatted by `spec`."""
    labels = [
        fill(name, LABEL_CHARACTERS) + "\n(recommended)" * (name == recommended) for name in values
    ]
    lines = [0.7 + len(label.splitlines()) for label in labels]
    places = [-sum(lines[:n]) - own / 2 for n, own in enumerate(lines)]
    figure, axes = new_figure(height=0.2 + 0.17 * sum(lines), width=5.4)
    lengths = [value if math.isfinite(value) else 0 for value in values.values()]
    bars = axes.barh(places, lengths, 1.2, color=[colours[name] for name in values])
    texts = [f"{value:z{spec}}" if math.isfinite(value) else "n/a" for value in values.values()]
    axes.bar_label(bars, texts, padding=3)
    axes.set_yticks(places, labels, parse_math=False)
    for name, label in zip(values, axes.get_yticklabels(), strict=True):
        label.set_fontweight("bold" if name == recommended else "normal")
    axes.set(xticks=[], xmargin=0.3, ylim=(-sum(lines), 0))
    axes.spines["bottom"].set_visible(False)
    axes.grid(False)
    return Chart(title, figure, note)
