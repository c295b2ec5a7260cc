"""Mending an abstraction that is too coarse: the Python form of `asprl discover --from`."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from shlex import quote
from typing import Literal

from msgspec.structs import replace as replace_fields

from asprl.errors import counted
from asprl.experiments.evaluation.policy_table import Line, policy_lines
from asprl.experiments.launch.programs import read_abstraction
from asprl.experiments.launch.resolving import named_world, new_task
from asprl.experiments.launch.services import Services
from asprl.experiments.launch.soundness import require_sound
from asprl.experiments.mending.additions import Addition, Mender
from asprl.experiments.printing import Printable, table
from asprl.experiments.runs import writing
from asprl.experiments.runs.folder import ABSTRACTION, Run, locked, new_folder, slug
from asprl.experiments.settings import Settings
from asprl.experiments.training.learning import learn
from asprl.records import Parameters

_LABELS_SHOWN = 12
_SEARCH_SHARE = 0.9


class Mended(Printable):
    folder: str
    env: str
    abstraction: str
    method: str
    optimal_return: float
    return_before: float
    """Of the best policy found over the abstraction as it was."""
    return_after: float
    additions: list[Addition]
    policy: list[Line]
    seconds: float
    ending: Literal["done", "time", "interrupt"]

    def __str__(self) -> str:
        rows, last = (
            [("Return", "Gain", "Rule"), (f"{self.return_before:.4g}", "", f"{self.abstraction} as it was")],
            self.return_before,
        )
        for addition in self.additions:
            figures = ("", "") if addition.total is None else (f"{addition.total:.4g}", f"{addition.total - last:+.3g}")
            rows.append((*figures, addition.rule))
            last = last if addition.total is None else addition.total
        loss = max(0.0, round(self.optimal_return - self.return_after, 6))
        heading = ("State", "Action", "Value", "Visits", "Rather than")
        return f"""\
Added {counted(len(self.additions), "rule")} to {self.abstraction}, on {self.env}, in {self.seconds:.0f} s.
{table(rows)}
The optimum is {self.optimal_return:.4g}, so the policy now loses {loss:.3g}. These are {self.method}.

Its most visited states (policy.lp has all):
{table([heading, *(line.cells() for line in self.policy)])}

Saved in {self.folder}, with the program in {ABSTRACTION}. Next:
  asprl evaluate {quote(self.folder)}"""


def mend(
    env: object,
    abstraction: str | Path,
    out: str | Path | None = None,
    seconds: float = 240,
    seed: int = 0,
    set: Parameters | None = None,
    say: Callable[[str], None] = lambda line: None,
) -> Mended:
    """Keep a program and its labels, and add rules that offer better actions where it loses return."""
    started, source, world = time.monotonic(), read_abstraction(abstraction), named_world(env, set)
    source.required()
    with Services(world=world) as services:
        task = new_task(Settings(world.name, seed=seed), services, source)
        require_sound(task, services)
        mender = Mender(task, services, started + _SEARCH_SHARE * seconds, say)
        mender.mend()
        text, best, judge = mender.text(mender.best.splits), mender.best.found, mender.judge
        # A few episodes of ordinary learning leave values that `train --init-from` can go on from.
        settings = replace_fields(task.settings, abstraction=f"{source.name}, mended", episodes=mender.episodes)
        task = replace(task, settings=settings, abstraction=text)
        run = Run(out if out is not None else new_folder(slug(world.short_name)))
        with locked(run.folder):
            [learnt] = learn(task, services, run, started=started).policies
            best = max(best, judge.assess(text, learnt.policy), key=lambda each: round(each.total, 9))
            writing.write_policies(run, task, [learnt._replace(policy=best.policy)])
        return Mended(
            folder=str(run.folder),
            env=str(task.world),
            abstraction=source.name,
            method=judge.method,
            optimal_return=max(judge.optimum, best.total),
            return_before=mender.first.found.total,
            return_after=best.total,
            additions=mender.additions(),
            policy=policy_lines(best.policy, _LABELS_SHOWN),
            ending=mender.ending,
            seconds=time.monotonic() - started,
        )
