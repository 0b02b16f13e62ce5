"""Shows the contrasts of one data set as a table and as charts."""

from collections.abc import Mapping
from textwrap import fill

import numpy as np

from pipelines.comparison.contrasts import Contrast, Contrasts
from pipelines.numbers import cost_format, probability
from pipelines.report import Chart, Palette, Table, new_figure, ranking_chart, short_names

LABEL_CHARACTERS = 45  # the most on one line of a label in the chart of differences


def contrast_table(contrasts: Contrasts) -> Table:
    columns = [
        "method",
        f"{contrasts.results.unit}s",
        "feasible (%)",
        contrasts.measure,
        "seconds",
        "against",
        "change",
        "change (%)",
        "p",
        "test",
    ]
    labels = short_names(contrasts.results.methods)
    return Table(
        _title("Methods", contrasts),
        columns,
        [_cells(row, labels) for row in contrasts.rows],
        "Means with 95% intervals. p is Wilcoxon's where paired, else Mann and Whitney's, and "
        "is not adjusted for the number of tests.",
    )


def means_chart(contrasts: Contrasts, colours: Palette) -> Chart:
    means = {row.method: row.mean.mean if row.mean else np.nan for row in contrasts.rows}
    best = contrasts.rows[0].method
    return ranking_chart(
        _title(f"Mean {contrasts.measure}", contrasts),
        means,
        colours,
        recommended=None,
        spec=cost_format(means[best]),
        note="Best first. Less is better.",
    )


def differences_chart(contrasts: Contrasts, colours: Palette) -> Chart:
    """A forest plot of the differences. They are in percent, if all of them can be."""
    tested = [(row, row.difference) for row in contrasts.rows if row.difference]
    in_percent = all(difference.has_percentage for _, difference in tested)
    labels = [fill(f"{row.method} against {row.against}", LABEL_CHARACTERS) for row, _ in tested]
    lines_per_label = 1 + max((label.count("\n") for label in labels), default=0)
    figure, axes = new_figure(height=1 + (0.1 + 0.2 * lines_per_label) * len(tested))
    for place, (row, difference) in enumerate(tested):
        change = difference.change_pct if in_percent else -difference.gain
        half_width = change.high - change.mean
        axes.errorbar(change.mean, -place, xerr=half_width, fmt="o", color=colours[row.method])
    axes.set_yticks(-np.arange(len(tested)), labels, parse_math=False)
    axes.set_ymargin(0.5 / max(1, len(tested) - 1))  # half a row
    axes.axvline(0, color="black", linewidth=0.8)
    unit = " (%)" if in_percent else ""
    axes.set_xlabel(f"change in {contrasts.measure}{unit}", parse_math=False)
    return Chart("Differences", figure, "With 95% intervals. Further left is better.")


def _title(text: str, contrasts: Contrasts) -> str:
    return f"{text} on {contrasts.dataset}" if contrasts.dataset else text


def _cells(row: Contrast, labels: Mapping[str, str]) -> list[str]:
    difference = row.difference
    return [
        labels[row.method],
        f"{row.samples:,}",
        f"{row.feasible_pct:.4g}",
        format(row.mean, cost_format(row.mean.mean)) if row.mean else "n/a",
        "" if np.isnan(row.seconds) else f"{row.seconds:.3g}",
        labels[row.against] if row.against else "",
        f"{-difference.gain:+z,.4g}" if difference else "",
        f"{difference.change_pct:+z.2f}" if difference else "",
        probability(difference.p_value) if difference else "",
        row.test or "",
    ]
