"""The report on a decision problem. A policy is measured against the best rule."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from typing import Any

from pipelines.numbers import cost_format, microseconds, probability
from pipelines.report import Block, Chart, Palette, Section, Table, glossary, palette, ranking_chart
from pipelines.results import Results
from pipelines.statistics import Interval
from pipelines.study.curves import formulas, policy_curves
from pipelines.study.findings import Findings
from sim.decisions import DecisionProblem


@dataclass(frozen=True)
class DecisionReport:
    problem: DecisionProblem
    findings: Findings
    policies: Sequence[str]  # those that the user named

    @property
    def test(self) -> Results:
        return self.findings.test

    @cached_property
    def best_rule(self) -> str:
        return min(self.problem.rules, key=self.test.mean)

    @cached_property
    def recommended(self) -> str:
        """The best rule, unless the choice is clearly better."""
        choice = self.findings.choice
        return choice if self.test.against(choice, self.best_rule).gain.low > 0 else self.best_rule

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
            "recommended": self.findings.files.get(self.recommended, self.recommended),
            "results": [self._result(method) for method in self.test.ranking()],
        }
        colours, trained = palette(self.test.methods), self.findings.trained
        blocks: list[Block] = [partial(self._ranking_chart, colours), self._table()]
        if trained:
            summaries = [each.summary() for each in trained]
            summary = {"choice": self.findings.choice, "trained": summaries, **summary}
            blocks += [self._glossary(), self._curves(colours)]
            blocks += [f"{stem}: the lowest {text}" for stem, text in formulas(trained).items()]
        return Section(self.problem.name, self._answer(), blocks, summary)

    def _ranking_chart(self, colours: Palette) -> Chart:
        means = {name: self.shown(name).mean for name in self.test.ranking()}
        note = "More is better." if self.is_reward else "Less is better."
        spec = cost_format(means[self.recommended])
        return ranking_chart(f"Mean {self.measure}", means, colours, self.recommended, spec, note)

    def _glossary(self) -> Table:
        meanings = dict.fromkeys(self.test.ranking(), "your own formula or file")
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
        advice = f"Use {advised}."
        if advised in self.findings.files:
            advice = f"Use {self.findings.files[advised]}, which {advised} trained."
        sentences = [
            advice,
            f"{self._instances()}, the best rule is {rule}, with a mean {self.measure} of "
            f"{self._mean(rule)}.",
        ]
        for name in sorted(
            {*self.findings.learners, *self.policies}, key=lambda n: (n != advised, test.mean(n), n)
        ):
            if name in self.findings.unimproved:
                sentences.append(self.findings.unimproved[name])
            elif name not in self.problem.rules:
                result = "earns" if self.is_reward else "costs"
                standing = test.against(name, rule).words(rule, self.is_reward)
                sentences.append(f"{name} {result} {self._mean(name)}, and is {standing}.")
        choice = self.findings.choice
        if self.findings.validation and test.mean(choice) != test.mean(advised):
            sentences.append(f"{choice} led on validation, but has no clear lead here.")
        return " ".join(sentences)

    def _instances(self) -> str:
        seeds, distinct = len(self.test.values(self.best_rule)), self.test.distinct
        name = self.problem.name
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
            "ms_per_instance": 1000 * test.seconds(method),
        }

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
            f"There is no percentage where that rule's {self.measure} is too near zero.",
        )
