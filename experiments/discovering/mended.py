"""`asprl discover --from`: mends a program, scores and saves the result, and says what was gained."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from shlex import quote

from msgspec import Struct, structs

from asprl.discovery.budget import Budget, Stopped
from asprl.errors import counted
from asprl.experiments.discovering.inventory import Inventory
from asprl.experiments.discovering.saving import save
from asprl.experiments.discovering.scoring import Scoring
from asprl.experiments.discovering.summary import ENDINGS
from asprl.experiments.evaluation.policy_table import Line, policy_lines
from asprl.experiments.evaluation.scorer import Scored, score
from asprl.experiments.launch.services import Services
from asprl.experiments.mending.mender import Mender
from asprl.experiments.printing import Printable, table, with_margin, without_empty_columns
from asprl.experiments.runs.folder import ABSTRACTION, Run, new_folder, slug
from asprl.experiments.task import Task

_LABELS_SHOWN = 12
_AFTER_SHARE = 0.7
"""Of the time for scoring, the share for the mended program. The rest is for the program as it was."""
_BEFORE_STEPS = 5000


class Addition(Struct):
    rule: str
    total: float | None
    """The return of the best policy found with this rule and those before it, where that was worked out."""


class Mended(Printable):
    folder: str
    env: str
    abstraction: str
    method: str
    optimal_return: float | None
    """None unless it is known."""
    return_before: float | None
    """Of the best policy found over the abstraction as it was. None if a limit left no time to score it."""
    margin_before: float | None
    """Half the 95% interval. It is 0 where the return is exact, and None after a single episode."""
    return_after: float | None
    margin_after: float | None
    additions: list[Addition]
    policy: list[Line]
    seconds: float
    ending: str
    """`done`, or what cut the mending short: `time`, `memory` or `interrupt`."""

    def __str__(self) -> str:
        added = f"Added {counted(len(self.additions), 'rule')} to {self.abstraction}, on {self.env}"
        heading = ("State", "Action", "Value", "Visits", "Rather than")
        return f"""\
{f"{added}, in {self.seconds:.0f} s. {ENDINGS.get(self.ending, '')}".rstrip()}
{table(without_empty_columns(self._gains()))}
{self._loss()}

Its most visited states (policy.lp has all):
{table(without_empty_columns([heading, *(line.cells() for line in self.policy)]))}

Saved in {self.folder}, with the program in {ABSTRACTION}. Next:
  asprl evaluate {quote(self.folder)}"""

    def _gains(self) -> list[tuple[str, str, str]]:
        last = self.return_before
        before = "" if last is None else with_margin(last, self.margin_before)
        rows = [("Return", "Gain", "Rule"), (before, "", f"{self.abstraction} as it was")]
        for addition in self.additions:
            rule = " ".join(addition.rule.split())
            if addition.total is None:
                rows.append(("", "", rule))
                continue
            gain = "" if last is None else f"{round(addition.total - last, 9) + 0:+.3g}"
            rows.append((with_margin(addition.total, self.margin_after), gain, rule))
            last = addition.total
        return rows

    def _loss(self) -> str:
        if self.return_after is None:
            return "There was no time to score it."
        if self.optimal_return is None:
            now = with_margin(self.return_after, self.margin_after)
            return f"The policy now returns {now}, {self.method}. The optimum is not known."
        loss = max(0.0, round(self.optimal_return - self.return_after, 6))
        return f"The optimum is {self.optimal_return:.4g}, so the policy now loses {loss:.3g}. These are {self.method}."


def finish_mending(
    task: Task, mender: Mender, inventory: Inventory, out: str | Path | None, budget: Budget, say: Callable[[str], None]
) -> Mended:
    """Score the best version, and save it however the scoring ends."""
    say("scoring the program")
    name = task.settings.abstraction or ""
    first, best, judge = mender.first, mender.best, mender.judge
    original = replace(task, abstraction=first.draft.text)
    settings = structs.replace(task.settings, abstraction=f"{name}, mended", vary=None)
    task = replace(task, abstraction=best.draft.text, settings=settings)
    scoring = Scoring(task, best.policy, inventory)
    is_exact = bool(judge and judge.knows_optimum and first.judged and best.judged)
    old = Scored([])
    with Services(world=task.world) as services, suppress(Stopped):
        budget.finish(lambda: scoring.play(services, _AFTER_SHARE * budget.finishing_seconds()))
        if best is not first and not is_exact:
            policies = [scoring.learnt._replace(policy=first.policy)]
            members = inventory.kept_aside or inventory.learnt_from
            old = budget.finish(lambda: score(services, original, policies, _BEFORE_STEPS, members=members, least=1))
    run = Run(out if out is not None else new_folder(slug(task.world.short_name)))
    with Services(world=task.world) as services:
        save(run, task, scoring.learnt, scoring.lessons, {}, services.solver(), budget.elapsed)
    new = scoring.held_out if scoring.held_out.trials or inventory.kept_aside else scoring.training
    optimum = None
    before, after = _figures(new if best is first else old), _figures(new)
    method = f"over {counted(len(new.trials), 'episode')}"
    if is_exact:
        assert judge and first.judged and best.judged
        optimum = judge.optimum
        before, after = (first.judged.total, 0.0), (best.judged.total, 0.0)
        method = judge.method
    rules = best.draft.rules
    totals = {**mender.totals, len(rules): after[0]} if is_exact else {len(rules): after[0]}
    return Mended(
        folder=str(run.folder),
        env=str(task.world),
        abstraction=name,
        method=method,
        optimal_return=optimum,
        return_before=before[0],
        margin_before=before[1],
        return_after=after[0],
        margin_after=after[1],
        additions=[Addition(rule, totals.get(count)) for count, rule in enumerate(rules, 1)],
        policy=policy_lines(best.policy, _LABELS_SHOWN),
        seconds=budget.elapsed,
        ending="interrupt" if budget.interrupts else mender.ending,
    )


def _figures(scored: Scored) -> tuple[float | None, float | None]:
    """Return the mean return and its margin."""
    return (scored.score.mean_return, scored.score.margin) if scored.score else (None, None)
