"""Learning a task in a run folder, so that whatever stops it, the folder can be resumed."""

import time
from collections.abc import Callable, Sequence
from math import inf
from typing import NamedTuple

from asprl.errors import AsprlError, cause_of
from asprl.experiments.evaluation.trials import Play
from asprl.experiments.launch.auditing import Auditor
from asprl.experiments.launch.services import Services
from asprl.experiments.runs import writing
from asprl.experiments.runs.folder import Run
from asprl.experiments.runs.journal import Journal, Notes
from asprl.experiments.runs.policies import SeedPolicy
from asprl.experiments.task import Task
from asprl.experiments.training.agents import Agents, LearnJob, Order
from asprl.experiments.training.seeds import SeedRun
from asprl.experiments.training.share import TICK, SeedShare
from asprl.files import write_atomically
from asprl.processes import on_signal

Progress = Callable[[Task, Journal], None]
_GRACE_SECONDS = 2.0
"""How long episodes under way get to finish when a run is stopped."""


class Learnt(NamedTuple):
    journal: Journal
    policies: list[SeedPolicy]
    play: Play


def learn(
    task: Task,
    services: Services,
    run: Run,
    resumed: bool = False,
    progress: Progress = lambda task, journal: None,
    started: float | None = None,
    auditor: Auditor | None = None,
) -> Learnt:
    """The caller holds the folder's lock. `started` is when the command began, for the recorded wall time."""
    started = started or time.monotonic()
    if not resumed:
        writing.require_free(run)
    seeds = task.settings.seed_range()
    saved = run.checkpoints() if resumed else []
    done = max((checkpoint.episodes for checkpoint in saved), default=0)
    if done > task.episodes:
        raise AsprlError(f"The run already has {done} episodes, so --episodes cannot be {task.episodes}.")
    auditor = auditor or audited(task, services, run if resumed else None)
    agents = Agents(task, services, auditor.transcripts)
    share = SeedShare(task, services, seeds, saved)
    record = writing.begin(run, task, run.record.seconds if resumed else 0.0)
    auditor.on_kept = lambda: writing.write_transcripts(run, auditor.transcripts)
    auditor.on_kept()
    journal = Journal(run, seeds, [each.checkpoint() for each in share.seed_runs.values() if each.episodes])
    learning = _Learning(task, services, agents, journal, progress)
    try:
        learning.run(share, auditor)
    except AsprlError as error:
        raise writing.after_failure(error, run, any(tally.episodes for tally in journal.tallies.values())) from error
    except OSError as error:
        raise AsprlError(
            f"Cannot write to {run.folder}: {cause_of(error)}. Put that right, and go on with --resume."
        ) from None
    record.seconds += time.monotonic() - started
    writing.write_record(run, record)
    if learning.is_stopped:
        raise KeyboardInterrupt(f"Stopped. The finished episodes are saved; go on with --resume --out {run.folder}")
    elsewhere = journal.saved(seed for seed in seeds if seed not in share.seed_runs)
    share.seed_runs |= {each.seed: SeedRun(task, each.seed, services.solver(), each) for each in elsewhere}
    seed_runs = [share.seed_runs[seed] for seed in seeds]
    policies = [each.policy() for each in seed_runs]
    writing.write_policies(run, task, policies)
    for each in seed_runs:
        for stem, text in each.learner.programs().items():
            write_atomically(run.file_for(stem, each.seed), text.encode())
    return Learnt(journal, policies, agents.play)


def audited(task: Task, services: Services, resumed: Run | None) -> Auditor:
    """Refuse a world that does not repeat its episodes, or that no longer plays those of the resumed run."""
    seeds = task.settings.seed_range()
    stored = resumed.transcripts() if resumed else []
    auditor = Auditor(services, task.settings.max_steps, stored)
    auditor.probe(seeds[0], copies=min(len(seeds), 2))
    if resumed and (departure := auditor.departure(stored)):
        raise AsprlError(
            f"Cannot resume {resumed.folder}: the world {task.world.short_name} has been edited, or a file or module "
            f"that it reads: {departure}. If none has, does it walk a set of strings, whose order differs in each "
            "process?\nTo go on from its values in the new world, use --init-from with a new --out."
        )
    services.on_restart = auditor.require_alike_after_restart
    return auditor


class _Halted(Exception):
    """The run was stopped, and the episodes under way have had their time."""


class _Learning:
    """This process begins with all seeds, and hands a share to each further agent that becomes ready."""

    def __init__(self, task: Task, services: Services, agents: Agents, journal: Journal, progress: Progress) -> None:
        self._task = task
        self._services = services
        self._agents = agents
        self._journal = journal
        self._progress = progress
        self._notes = Notes()
        self._deadline = inf
        self._to_hand_out: list[Sequence[int]] = [
            task.settings.seed_range()[first :: agents.count] for first in range(1, agents.count)
        ]

    @property
    def is_stopped(self) -> bool:
        return self._notes.closing

    def run(self, share: SeedShare, auditor: Auditor) -> None:
        """Go on to the end, or to a signal or an error, and leave the journal in order."""
        failure = None
        with on_signal(self._stop):
            try:
                self._learn(share, auditor)
            except (AsprlError, _Halted) as error:
                failure = error
            self._journal.add(self._notes.take())
            self._journal.checkpoint()
            self._journal.sort()
        if failure and not self.is_stopped:
            raise failure
        self._progress(self._task, self._journal)

    def _learn(self, share: SeedShare, auditor: Auditor) -> None:
        share.learn(self._notes, lambda: self._attend(share), auditor)
        self._to_hand_out = [seeds for seeds in self._to_hand_out if seeds[0] not in share.seed_runs]
        while self._to_hand_out or self._agents.pool.busy:
            if self._to_hand_out:
                seeds = self._to_hand_out.pop()
                lost = SeedShare(self._task, self._services, seeds, self._journal.saved(seeds))
                lost.learn(self._notes, lambda: self._attend(share))
            else:
                self._attend(share, TICK)

    def _attend(self, share: SeedShare, seconds: float = 0.0) -> None:
        if time.monotonic() > self._deadline:
            raise _Halted
        journal = self._journal
        pool = self._agents.pool
        journal.add(self._notes.take())
        for job, entry in self._agents.results(seconds):
            if entry is None:
                self._to_hand_out.append(job.seeds)
            else:
                journal.add(entry)
        while self._to_hand_out and pool.idle and not self.is_stopped:
            seeds = self._to_hand_out.pop()
            share.give_up(seeds)
            pool.give(LearnJob(seeds, journal.saved(seeds)))
        if journal.tick() or self.is_stopped:
            self._notes.wanted.update(journal.tallies)
            pool.tell(Order.CLOSE if self.is_stopped else Order.CHECKPOINT)
        self._progress(self._task, journal)

    def _stop(self) -> None:
        self._notes.closing = True
        self._deadline = min(self._deadline, time.monotonic() + _GRACE_SECONDS)
        self._services.hurry(_GRACE_SECONDS)
