"""The report on a decision problem. A policy is measured against the best rule."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from data.percentages import LARGEST_PCT
from pipelines.numbers import cost_format, listed, microseconds, probability
from pipelines.report import Block, Chart, Palette, Section, Table, glossary, palette, ranking_chart
from pipelines.results import COLUMNS, SAME_AS, Results
from pipelines.statistics import Interval, interval
from pipelines.study.curves import formulas, policy_curves
from pipelines.study.findings import Findings
from sim.decisions import DecisionProblem
from sim.decisions.problem import Bound


def best_rule_words(problem: DecisionProblem) -> str:
    """What to call the best rule, so that beating a made-up one does not flatter."""
    is_listed = getattr(problem, "lists_rules", True)
    return "the best rule" if is_listed else "the best of some simple rules that heuray made up"


@dataclass(frozen=True)
class DecisionReport:
    problem: DecisionProblem
    findings: Findings
    policies: Sequence[str]  # those that the user named
    formula_files: Mapping[str, str] = field(default_factory=dict)  # beside a learner's network

    @property
    def test(self) -> Results:
        return self.findings.test

    @cached_property
    def bounds(self) -> tuple[Bound, ...]:
        return self.problem.objective.bounds

    def broken(self, method: str) -> list[Bound]:
        """The bounds that the method's means on the test do not keep."""
        return [b for b in self.bounds if b.shortfall(self.test.mean(method, b.measure)) > 0]

    @cached_property
    def best_rule(self) -> str:
        """The cheapest of those that keep the bounds, if any does."""
        return min(self.problem.rules, key=lambda n: (bool(self.broken(n)), self.test.mean(n)))

    @cached_property
    def recommended(self) -> str | None:
        """The best rule, unless the choice is clearly better. None if both break a bound."""
        choice, rule = self.findings.choice, self.best_rule
        if not self.findings.validation:  # nothing was chosen, so the test ranks them
            choice = min(self.test.ranking(), key=lambda name: bool(self.broken(name)))
        if self.broken(choice):
            return None if self.broken(rule) else rule
        is_clearly_better = self.test.against(choice, rule).gain.low > 0
        return choice if is_clearly_better or self.broken(rule) else rule

    @cached_property
    def measures(self) -> list[str]:
        """Those of the problem's own."""
        return [name for name in self.test.table if name not in (*COLUMNS, SAME_AS)]

    @cached_property
    def is_reward(self) -> bool:
        """Negative costs come from a simulator that gives rewards, which its user maximises."""
        return self.test.mean(self.test.ranking()[0]) < 0

    @property
    def measure(self) -> str:
        return "reward" if self.is_reward else "cost"

    def shown(self, method: str) -> Interval:
        """The method's mean cost or reward."""
        return -self.test.interval(method) if self.is_reward else self.test.interval(method)

    def section(self) -> Section:
        summary = {
            "problem": self.problem.name,
            "instances": len(self.test.values(self.best_rule)),
            "distinct_instances": self.test.distinct,
            "best_rule": self.best_rule,
            "recommended": self.findings.files.get(self.recommended or "", self.recommended),
            "results": [self._result(method) for method in self.test.ranking()],
        }
        colours, trained = palette(self.test.methods), self.findings.trained
        blocks: list[Block] = [partial(self._ranking_chart, colours), self._table()]
        if self.measures:
            blocks.append(self._table_of_measures())
        if trained:
            summaries = [each.summary() for each in trained]
            summary = {"choice": self.findings.choice, "trained": summaries, **summary}
            blocks += [self._glossary(), self._curves(colours)]
            blocks += [f"{stem}: the lowest {text}" for stem, text in formulas(trained).items()]
        return Section(
            self.problem.name,
            self._answer(),
            blocks,
            summary,
            meets_request=self.recommended is not None,
        )

    def _ranking_chart(self, colours: Palette) -> Chart:
        means = {name: self.shown(name).mean for name in self.test.ranking()}
        note = "More is better." if self.is_reward else "Less is better."
        spec = cost_format(means[self.best_rule])
        return ranking_chart(f"Mean {self.measure}", means, colours, self.recommended, spec, note)

    def _glossary(self) -> Table:
        meanings = dict.fromkeys(self.test.ranking(), "your own formula or file")
        meanings |= {file: f"{name}'s best formula" for name, file in self.formula_files.items()}
        rules = {name: f"a rule: the lowest {text}" for name, text in self.problem.rules.items()}
        return glossary(meanings | self.findings.learner_meanings() | rules)

    def _curves(self, colours: Palette) -> Chart:
        """Learners measure against the first rule, which flatters them if another is better."""
        first, best = next(iter(self.problem.rules)), self.best_rule
        chart = policy_curves(self.findings.trained, self.problem.name, colours, first)
        if best == first:
            return chart
        standing = self.test.against(best, first).words(first, self.is_reward)
        return replace(chart, note=f"{chart.note} The best rule, {best}, is itself {standing}.")

    def _answer(self) -> str:
        test, rule, advised = self.test, self.best_rule, self.recommended
        findings = self.findings
        kind = best_rule_words(self.problem)
        sentences = [
            self._advice(),
            f"{self._instances()}, {kind} is {rule}, with a mean {self.measure} of "
            f"{self._mean(rule)}.",
            *self._about_bounds(rule),
        ]
        if long_run := getattr(getattr(self.problem, "setup", None), "long_run", None):
            sentences.append(
                f"Each {self.measure} is the mean for one decision, over {long_run.decisions:,}."
            )
        judged = {*findings.learners, *self.policies}
        for name in sorted(judged, key=lambda name: (name != advised, test.mean(name), name)):
            if name in findings.unimproved:
                sentences.append(findings.unimproved[name])
            elif name not in self.problem.rules:
                result = "earns" if self.is_reward else "costs"
                standing = test.against(name, rule).words(rule, self.is_reward)
                sentences.append(f"{name} {result} {self._mean(name)}, and is {standing}.")
                sentences += self._about_bounds(name)
        for name, file in self.formula_files.items():
            standing = test.against(file, name).words("the network", self.is_reward)
            sentences.append(f"The best formula that {name} found, in {file}, is {standing}.")
        if advised and findings.validation and test.mean(findings.choice) != test.mean(advised):
            fault = "breaks a bound" if self.broken(findings.choice) else "has no clear lead"
            sentences.append(f"{findings.choice} led on validation, but {fault} here.")
        return " ".join(sentences)

    def _advice(self) -> str:
        if (advised := self.recommended) is None:
            keepers = [name for name in self.test.ranking() if not self.broken(name)]
            bounds = listed([f"a mean {bound}" for bound in self.bounds])
            if keepers:
                return (
                    f"No policy surely keeps {bounds}: {listed(keepers)} did on the test, but was "
                    "not chosen on validation."
                )
            way_out = "train for longer" if self.findings.trained else "train one under it"
            return f"No policy keeps {bounds}. Loosen that, or {way_out}."
        if advised in self.findings.files:
            return f"Use {self.findings.files[advised]}, which {advised} trained."
        return f"Use {advised}."

    def _about_bounds(self, method: str) -> list[str]:
        sentences = []
        for bound in self.bounds:
            mean = self.test.interval(method, bound.measure)
            verb = "breaks" if bound in self.broken(method) else "keeps"
            doubt = ", though its interval spans it" if mean.low < bound.limit < mean.high else ""
            sentences.append(
                f"Its mean {bound.measure} is {mean:.4g}, which {verb} the bound of "
                f"{bound.limit:g}{doubt}."
            )
        return sentences

    def _instances(self) -> str:
        seeds, distinct = len(self.test.values(self.best_rule)), self.test.distinct
        name = self.problem.name
        if seeds == 1:
            return f"On one test instance of {name}, which says little about others"
        if distinct == seeds:
            return f"On {seeds:,} test instances of {name}"
        if distinct == 1:
            return (
                f"Every seed gives {name} the same instance, so there is no interval, and nothing "
                "is known of other instances. On that one"
            )
        return (
            f"The {seeds:,} test seeds give only {distinct:,} different instances of {name}. The "
            "intervals count each once, and training may have met the same ones. On these"
        )

    def _mean(self, method: str) -> str:
        mean = self.shown(method).mean
        return f"{mean:z{cost_format(mean)}}"

    def _result(self, method: str) -> dict[str, Any]:
        test, against = self.test, self.test.against(method, self.best_rule)

        def figures(interval: Interval) -> dict[str, float | None]:
            no_ends = {"low": None, "high": None} if test.distinct == 1 else {}
            return asdict(interval) | no_ends

        return {
            "method": method,
            "cost": test.mean(method),
            "cost_interval": figures(test.interval(method)),
            "cost_by_seed": test.methods[method].means("cost", "seed")[1].tolist(),
            "saved": figures(against.gain),
            "saved_pct": figures(against.gain_pct),
            "p_value": against.p_value if test.distinct > 1 else None,
            "saved_against_baseline_pct": figures(
                test.against(method, next(iter(self.problem.rules))).gain_pct
            ),
            "measures": {name: self._mean_of(method, name).mean for name in self.measures},
            "instances_with_measure": {name: self._given(method, name) for name in self.measures},
            "keeps_bounds": not self.broken(method),
            "ms_per_instance": 1000 * test.seconds(method),
        }

    def _mean_of(self, method: str, measure: str) -> Interval:
        """Over the instances that have this measure."""
        values, groups = self.test.values(method, measure), self.test.groups(method)
        if not (known := np.isfinite(values)).any():
            return Interval(np.nan, np.nan, np.nan)
        return interval(values[known], None if groups is None else groups[known])

    def _given(self, method: str, measure: str) -> int:
        """The number of instances that have this measure."""
        return int(np.isfinite(self.test.values(method, measure)).sum())

    def _measure_cell(self, method: str, measure: str) -> str:
        mean, given = self._mean_of(method, measure), self._given(method, measure)
        text, count = f"{mean:z{cost_format(mean.mean, digits=4)}}", len(self.test.values(method))
        return text if given == count else f"{text}, on the {given:,} of {count:,} that give it"

    def _table_of_measures(self) -> Table:
        """A row for each measure, since a simulator may give many."""
        methods, rows = self.test.ranking(), []
        for name in self.measures:
            rows.append([name, *(self._measure_cell(method, name) for method in methods)])
        for bound in self.bounds:
            rows.append(
                [str(bound), *("no" if bound in self.broken(m) else "yes" for m in methods)]
            )
        return Table("Measures", ["measure", *methods], rows, "Means with 95% intervals.")

    def _table(self) -> Table:
        test, rule = self.test, self.best_rule

        def cells(method: str) -> list[str]:
            against, mean = test.against(method, rule), self.shown(method)
            change = against.gain if self.is_reward else -against.gain
            change_pct = against.gain_pct if self.is_reward else against.change_pct
            comparison = [
                f"{change:+z{cost_format(change.mean, digits=4)}}",
                f"{change_pct:+z.2f}",
                probability(against.p_value),
            ]
            return [
                method,
                f"{mean:z{cost_format(mean.mean)}}",
                *(["", "", ""] if method == rule else comparison),
                microseconds(1e6 * test.seconds(method)),
            ]

        return Table(
            "Policies, best first",
            ["method", self.measure, "change", "change (%)", "p", "time an instance"],
            list(map(cells, test.ranking())),
            f"Changes are from {rule}, the best rule, with paired 95% intervals and Wilcoxon's p. "
            f"There is no percentage where that rule's {self.measure} is too near zero, or "
            f"where it would be over {LARGEST_PCT:,.0f}%.",
        )
