"""Learning curves, for a report."""

from collections.abc import Sequence
from typing import cast

from pipelines.report import Chart, Palette, new_figure, palette
from pipelines.study.network_training import NetworkRecord
from pipelines.study.training import Trained
from rl.selection import Selected

NETWORK_SCORES = {"gap_pct": "Gap (%)", "short_pct": "Instances short (%)"}


def policy_curves(
    trained: Sequence[Trained], problem_name: str, colours: Palette | None = None, against: str = ""
) -> Chart:
    """For learners of `rl`: how much cost each checkpoint saves, compared with the baseline.

    `against` is the baseline's name among the `colours`.
    """
    from matplotlib.ticker import LogFormatter

    figure, axes = new_figure()
    colours = palette([*(colours or ()), *(each.name for each in trained)])
    records = [cast(Selected, each.record) for each in trained]
    saving_key = records[0].saved_key  # such as idle_saved_pct
    baseline = records[0].objective.baseline
    lines = {}
    for each, record in zip(trained, records, strict=True):
        colour = colours[each.name]
        episodes = [row["episodes"] for row in record.history]
        savings = [row[saving_key] for row in record.history]
        [lines[each.name]] = axes.plot(
            episodes, savings, ".-", color=colour, markersize=3, linewidth=1.2
        )
        kept_at = max(record.best["episodes"], episodes[0])
        axes.plot(kept_at, record.best[saving_key], "o", color=colour)
    lines[baseline] = axes.axhline(
        0, color=colours.get(against, "black"), linewidth=1, linestyle="--"
    )
    unit = " (%)" if records[0].in_percent else ""
    axes.set_ylabel(f"{records[0].saving_words}\nagainst {baseline}{unit}", parse_math=False)
    axes.set(xlabel="training episodes", xscale="log")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.xaxis.set_minor_formatter(LogFormatter(minor_thresholds=(1.5, 0.5)))
    # The first rounds may be far worse than the baseline, and would flatten the rest.
    worst_kept = min(0, *(record.best[saving_key] for record in records))
    axes.set_ylim(bottom=max(axes.get_ylim()[0], 1.5 * worst_kept - 30))
    axes.legend(lines.values(), lines, frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
    note = "Measured on validation instances. A large dot marks the checkpoint that was kept."
    return Chart(f"Learning on {problem_name}", figure, note)


def network_curves(trained: Sequence[Trained], colours: Palette) -> Chart:
    """For a problem's own torch networks, beside its greedy rule."""
    colours = palette([*colours, *(each.name for each in trained)])
    records = {each.name: cast(NetworkRecord, each.record) for each in trained}
    greedy = next(iter(records.values())).greedy
    figure, [panels] = new_figure(columns=len(greedy), squeeze=False)
    for axes, score in zip(panels, greedy, strict=True):
        for name, record in records.items():
            steps, values = ([row[key] for row in record.history] for key in ("step", score))
            axes.plot(steps, values, color=colours[name], label=name)
            axes.plot(record.best["step"], record.best[score], "o", color=colours[name])
        axes.axhline(
            greedy[score], color=colours.get("greedy", "black"), linestyle="--", label="greedy"
        )
        axes.set_yscale("symlog", linthresh=0.1)
        axes.yaxis.set_major_formatter("{x:g}")
        axes.set(xlabel="Training step", ylabel=NETWORK_SCORES[score], ylim=(0, None))
    panels[0].legend(frameon=False)
    note = "On validation. A dot marks the checkpoint that was kept."
    return Chart("Learning curves", figure, note)


def formulas(trained: Sequence[Trained]) -> dict[str, str]:
    """The text of each trained formula, by the stem of its file."""
    summaries = {each.path.stem: each.summary() for each in trained}
    return {stem: each["formula"] for stem, each in summaries.items() if "formula" in each}
