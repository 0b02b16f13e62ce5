"""The terminal's part of a report."""

from collections.abc import Sequence
from functools import partial
from typing import Any, cast

from pipelines.report import Block, Chart, Palette, Section, glossary, palette
from pipelines.study.curves import formulas, policy_curves
from pipelines.study.decisions.experiment import DecisionExperiment
from pipelines.study.findings import Findings
from pipelines.terminal import tables
from pipelines.terminal.catalogue import BASELINE, SEARCH
from pipelines.terminal.charts import gantt, idle_minutes
from pipelines.terminal.figures import comparison_summary, training_summary
from pipelines.terminal.meanings import meaning
from sim.terminal import DispatchPolicy, Episode, Problem


def terminal_section(findings: Sequence[Findings], seed: int) -> Section:
    """The summary has the figures of each data set under its name."""
    # A home is a data set that policies were trained and chosen on. Its variants only test them.
    homes = [each for each in findings if each.experiment.has_validation]
    learners = [name for each in homes for name in each.learners]
    methods = [name for each in homes for name in each.methods]
    # Learners have curves, so they get the most distinct colours.
    colours = palette([BASELINE, *learners, *methods])
    parts = []
    for home in homes:
        same_training = (f for f in findings if f.experiment.trained_on == _problem(home).name)
        variants = [each for each in same_training if each is not home]
        parts.append(_data_set_section(home, variants, colours, seed))
    trained = {name: words for each in homes for name, words in each.learner_meanings().items()}
    first_block, *other_blocks = (block for each in parts for block in each.blocks)
    return Section(
        title="Dispatching trucks in a container terminal",
        answer=" ".join(each.answer for each in parts),
        blocks=[
            _problem(homes[0]).assumption(),
            first_block,
            glossary({name: meaning(name, trained) for name in methods}),
            *other_blocks,
        ],
        summary={each.title: each.summary for each in parts},
    )


def _problem(findings: Findings) -> Problem:
    return cast(Problem, cast(DecisionExperiment, findings.experiment).problem)


def _data_set_section(
    findings: Findings, variants: Sequence[Findings], colours: Palette, seed: int
) -> Section:
    problem, test, trained = _problem(findings), findings.test, findings.trained
    advised = tables.recommended(test, findings.choice)
    blocks: list[Block] = [
        partial(idle_minutes, problem, test, colours, advised),
        tables.comparison(problem, test),
        partial(_first_shift_chart, findings, seed),
    ]
    if trained:
        blocks.append(policy_curves(trained, problem.name, colours, BASELINE))
        blocks.append(tables.training(problem, trained, test))
    for stem, formula in formulas(trained).items():
        blocks.append(f"{stem}: the queue with the lowest {formula}")
    summary: dict[str, Any] = {
        "choice": findings.choice,
        "recommended": _file_of(advised, findings) or advised,
        "trained": list(map(training_summary, trained)),
    }
    if variants:
        tests = {_problem(each).name: each.test for each in variants}
        blocks.append(tables.scalability(problem, tests))
        summary["scalability"] = [comparison_summary(*each) for each in tests.items()]
    summary |= comparison_summary(problem.name, test)
    return Section(problem.name, _answer(problem, findings), blocks, summary)


def _first_shift_chart(findings: Findings, seed: int) -> Chart:
    instances = _problem(findings).draw("test", 1, seed)
    shifts = {
        name: cast(DispatchPolicy, findings.methods[name][0]).play(Episode(instances))
        for name in (findings.choice, BASELINE)
    }
    return gantt(_problem(findings), shifts)


def _answer(problem: Problem, findings: Findings) -> str:
    test, choice, validation = findings.test, findings.choice, findings.validation
    sentences = [tables.answer(problem, test, choice, _file_of(choice, findings))]
    best_learner = min(findings.learners, key=validation.mean) if validation else None
    for name in findings.learners:
        if name in findings.unimproved:
            sentences.append(findings.unimproved[name])
        elif name == best_learner and name != choice.removesuffix(SEARCH):
            sentences.append(tables.learner_verdict(problem, test, name))
    return " ".join(sentences)


def _file_of(method: str, findings: Findings) -> str | None:
    """What `--policy` takes for a method that was trained in this run."""
    learner = method.removesuffix(SEARCH)
    if learner not in findings.files:
        return None
    return findings.files[learner] + method.removeprefix(learner)
