"""Adding rules to an abstraction until it holds a policy that is nearly optimal."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from msgspec import Struct

from asprl.abstraction_service.completion import complete
from asprl.errors import AsprlError
from asprl.experiments.diagnosis import verdict
from asprl.experiments.diagnosis.judge import Assessment
from asprl.experiments.diagnosis.splits import Split, find_splits, is_gutter
from asprl.experiments.launch.services import Services
from asprl.experiments.runs.policies import SeedPolicy
from asprl.experiments.task import Task
from asprl.programs import without_origins

_MOST_RULES = 14
_PATIENCE = 3
"""Rules in a row that gain nothing, before it gives up. Some pay only together with later ones."""
_CANDIDATES = 4
_EFFORT = 30_000
_NEGLIGIBLE = 0.0005
"""As a share of the optimal return."""
_SAMPLE = {"episodes": 30, "steps": 700_000}


class Addition(Struct):
    rule: str
    total: float | None
    """The return of the best policy found with this rule and those before it, if there was time to find it."""


class Version(NamedTuple):
    splits: list[Split]
    found: Assessment

    def size(self) -> int:
        return sum(1 + split.literals for split in self.splits)


class Mender:
    """`best` is the best version so far, whenever `mend` ends."""

    def __init__(self, task: Task, services: Services, deadline: float, say: Callable[[str], None]) -> None:
        self._original, self._solver = without_origins(task.abstraction or ""), services.solver()
        self._deadline, self._say = deadline, say
        self._completions: list[str] = []
        self.ending: Literal["done", "time", "interrupt"] = "done"
        learnt = self._complete(task, services)
        self.episodes = learnt.episodes
        """As many as can be learnt in seconds."""
        start = replace(task, abstraction=self.text([]))
        self.judge = verdict.judge_for(start, services, learnt, **_SAMPLE, seconds=(deadline - time.monotonic()) / 4)
        known = [self.judge.assess(start.abstraction, learnt.policy)]
        self.first = self.best = Version([], self.judge.best(start.abstraction, known))
        self._negligible = max(_NEGLIGIBLE * abs(self.judge.optimum), 1e-9)

    def mend(self) -> None:
        """Stop at the deadline, or at Ctrl-C."""
        try:
            self._say(f"The optimum is {self.judge.optimum:.4g}, and the abstraction gets {self.best.found.total:.4g}.")
            self._grow(self.first)
            self._prune()
            # An early rule may have had to do the work of later ones, by an accident of this world's size.
            for action in dict.fromkeys(split.action for split in self.best.splits):
                others = [split for split in self.best.splits if split.action != action]
                if others and self._has_time():
                    self._grow(self._version(others))
                    self._prune()
        except KeyboardInterrupt:
            self.ending, self._deadline = "interrupt", 0.0
        else:
            self.ending = "done" if self._has_time() else "time"

    def text(self, splits: Sequence[Split]) -> str:
        rules = [*self._completions, *(split.rule for split in splits)]
        base = ["#program base."] if "#program" in self._original else []
        added = ["", *base, "% Added by asprl discover, to tell apart what loses return.", *rules]
        return "\n".join([self._original.rstrip(), *(added if rules else ()), ""])

    def additions(self) -> list[Addition]:
        splits = self.best.splits
        additions = [Addition(rule, self.first.found.total) for rule in self._completions]
        for end, split in enumerate(splits, 1):
            version = self.best if end == len(splits) else self._version(splits[:end]) if self._has_time() else None
            additions.append(Addition(split.rule, version.found.total if version else None))
        return additions

    def _grow(self, version: Version) -> None:
        highest, stalled = version.found.total, 0
        while self._has_time() and stalled <= _PATIENCE and len(version.splits) < _MOST_RULES:
            found = version.found
            if self.judge.optimum - found.total <= self._negligible:
                return
            splits = find_splits(
                self.text(version.splits), found.examples, found.policy, self._solver, _CANDIDATES, _EFFORT
            )
            if not (tried := [self._version([*version.splits, split]) for split in splits if self._has_time()]):
                return
            # They come in the order of their promise, which decides unless the returns clearly differ.
            least = max(each.found.total - each.found.margin / 4 for each in tried) - self._negligible
            version = next(each for each in tried if each.found.total >= least)
            stalled = 0 if version.found.total > highest + self._negligible else stalled + 1
            highest = max(highest, version.found.total)
            if self._offer(version):
                self._say(f"{version.found.total:.4g} with {version.splits[-1].rule}")

    def _prune(self) -> None:
        for split in self.best.splits:
            if self._has_time():
                self._offer(self._version([other for other in self.best.splits if other is not split]))

    def _offer(self, version: Version) -> bool:
        """Keep a version if it is better, or as good and smaller."""
        gain = version.found.total - self.best.found.total
        if is_kept := gain > self._negligible or (gain > -self._negligible / 4 and version.size() < self.best.size()):
            self.best = version
        return is_kept

    def _version(self, splits: list[Split]) -> Version:
        return Version(splits, self.judge.best(self.text(splits)))

    def _has_time(self) -> bool:
        return time.monotonic() < self._deadline

    def _complete(self, task: Task, services: Services) -> SeedPolicy:
        """Give every state a label of its own and some action, so that rules can build on them. Return a policy."""
        names = complete(self._original).names
        while True:
            try:
                learnt = verdict.quick_policy(replace(task, abstraction=self.text([])), services)
            except AsprlError as error:
                rule = f"{names.rest}(any) :- #count {{ A : {names.covers}(_,A), admissible(A) }} = 0."
                if error.code != "no_action" or rule in self._completions:
                    raise
            else:
                rule = f"{names.state}(uncovered,last(0)). {names.applies}(uncovered,())."
                if rule in self._completions or not any(map(is_gutter, learnt.policy.labels)):
                    return learnt
            self._completions.append(rule)
