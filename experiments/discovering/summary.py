"""What a finished discovery has to say."""

import re
import textwrap
from collections.abc import Iterator
from shlex import quote
from statistics import fmean
from typing import Any

from msgspec import Struct

from asprl.discovery.writing.program import OTHERWISE
from asprl.errors import counted
from asprl.experiments.discovering.candidates import NOUNS, TELLING_EPISODES, Comparison, Kind
from asprl.experiments.discovering.inventory import FAULTY, Account, Use, fault_text
from asprl.experiments.discovering.saving import RIGHT, UNFORESEEN, UNSOLVED, WRONG
from asprl.experiments.discovering.scoring import GOOD_SUCCESS_RATE, Scoring
from asprl.experiments.evaluation.scorer import Scored
from asprl.experiments.evaluation.scores import Score
from asprl.experiments.evaluation.trials import Ending, Recording, Trial
from asprl.experiments.printing import Printable, cut, percent, some, table, with_margin
from asprl.experiments.runs.folder import ABSTRACTION

_PROGRAM_LINES = 22
"""With the rest of the summary, this many fit a screen."""
_RULE = re.compile(rf"^(cState\((?!{OTHERWISE},)|cPoints\()", re.MULTILINE)
_LINE_END = re.compile(r"^(cPoints\(.*\. *(?:%.*)?)\n(?!\n)", re.MULTILINE)
"""A user's scorecard may have no blank lines between its lines."""
_NAMES_SHOWN = 4
_LAST_ACTIONS = 4
_WIDTH = 120
_CLEAR_SUCCESS_LEAD = 0.2

ENDINGS = {
    "time": "The time ran out, so this is the best so far. --seconds gives more.",
    "memory": "The memory ran out, so this is the best so far. --memory gives more.",
    "interrupt": "Stopped, so this is the best so far.",
}
_FAILURES = {"circling": "it goes in circles", "dead end": "it comes to a dead end"}
_USES: dict[Use, str] = {
    "learnt_from": "learnt from",
    "kept_aside": "kept aside",
    "too_large": "too large",
    "nothing_to_do": "with nothing to do",
    "unsolvable": "unsolvable",
    "broken": "broken",
    "not_read": "not read before the stop",
}


class Share(Struct):
    """How a policy did on some problems. Where there are few, each is played several times."""

    problems: int
    episodes: int
    success_rate: float
    mean_steps: float | None
    """Of the episodes that succeeded."""
    mean_return: float
    margin: float | None
    """Half the 95% interval of the mean return. None after a single episode."""
    success_margin: float | None
    fallback_share: float
    """Of the steps, those that were left to chance."""

    @classmethod
    def of(cls, scored: Scored) -> "Share | None":
        score = scored.score
        if score is None:
            return None
        lengths = [trial.steps for trial in scored.trials if trial.success]
        return cls(
            problems=len({trial.name or trial.episode for trial in scored.trials}),
            episodes=score.episodes,
            success_rate=score.success_rate,
            mean_steps=fmean(lengths) if lengths else None,
            mean_return=score.mean_return,
            margin=score.margin,
            success_margin=score.success_margin,
            fallback_share=score.fallback_share,
        )

    def cells(self) -> dict[str, str]:
        score = Score(self.episodes, self.success_rate, self.mean_return, 0, success_margin=self.success_margin)
        return {
            "Problems": f"{self.problems:,}",
            "Goal reached": score.success_text(),
            "Steps to it": "" if self.mean_steps is None else f"{self.mean_steps:,.1f}",
            "Mean return": with_margin(self.mean_return, self.margin),
            "Episodes": f"{self.episodes:,}",
            "Left to chance": percent(self.fallback_share),
        }


class Failure(Struct):
    """An episode that missed the goal."""

    problem: str
    steps: int
    reason: str
    last_actions: list[str]

    @classmethod
    def of(cls, failed: Recording, ending: Ending) -> "Failure":
        return cls(
            problem=failed.name or f"Episode {failed.learnt.seed}:{failed.number}",
            steps=len(failed.actions),
            reason=_FAILURES.get(ending, "it is still not there"),
            last_actions=failed.actions[-_LAST_ACTIONS:],
        )


class Confused(Struct):
    """Two steps that a list could not tell apart. The run folder holds their states."""

    right_action: str
    wrong_action: str
    is_exact: bool
    """Whether no condition tells them apart. Otherwise only a long one does."""


class Tried(Struct):
    """One search."""

    kind: Kind
    rules: int | None
    """None if nothing came of it, since the world is too large to list."""
    steps: int
    ending: str


class Discovery(Printable):
    """The result of `discover`. A share is None if it has no problems, or if no episode of it ended in time."""

    folder: str
    title: str
    vary: dict[str, tuple[Any, ...]] | None
    seed: int
    seconds: float
    ending: str
    """`done`, or what cut the search short: `time`, `memory` or `interrupt`."""
    kind: Kind
    rules: int
    """The rules of a list, or the lines of a scorecard."""
    steps: int | None
    """The steps of the world that all searches took. None for planning problems, which are listed by their rules."""
    tried: list[Tried]
    comparison: Comparison | None
    """Of the program with the other that was found, if there is one."""
    reason: str
    """Why it is of its kind, in words."""
    program: str
    training: Share | None
    held_out: Share | None
    """Of the problems that were kept aside, or else of new episodes, unless they are planning problems."""
    control: Share | None
    """Random actions, on the held-out problems if there are any."""
    constant_action: str | None
    constant: Share | None
    """Always taking that action, which did best of those that were tried, on the episodes of `held_out`."""
    shortfall: str | None
    """If it is no better than one of those two, that in words, with what might help."""
    failure: Failure | None
    confused: Confused | None
    has_goal: bool
    """If not, only the returns count."""
    unforeseen: bool
    """Whether a step was left to chance, so that the folder holds its state."""
    problems: list[Account]
    """What became of each problem, if the world is a set of them."""
    unused: list[str]
    """The predicates of `given` that no rule reads."""

    def __str__(self) -> str:
        rules = counted(self.rules, NOUNS[self.kind])
        steps = "" if self.steps is None else f", from {counted(self.steps, 'step')}"
        found = f"Found {rules} for {self.title} in {self.seconds:.1f} s{steps}. {ENDINGS.get(self.ending, '')}"
        larger = " ".join([f"--set {key}=LARGER" for key in self.vary]) if self.vary else "--env LARGER"
        paragraphs = [
            _excerpt(self.program, NOUNS[self.kind]),
            "\n".join([found.rstrip(), *textwrap.wrap(self.reason, _WIDTH), *self._accounting()]),
            self._scores(),
            "\n".join(self._warnings()),
            f"Saved in {self.folder}, with the whole program in {ABSTRACTION}. Next:\n"
            f"  asprl evaluate {quote(self.folder)} {larger}",
        ]
        return "\n\n".join(filter(None, paragraphs))

    def _accounting(self) -> Iterator[str]:
        counts = []
        for use, words in _USES.items():
            if names := self._named(use):
                is_plain = use in ("learnt_from", "kept_aside") and self.steps is None
                named = "" if is_plain else f" ({some(names, '; ' if ',' in names[0] else ', ', _NAMES_SHOWN)})"
                counts.append(f"{len(names):,} {words}{named}")
        if counts:
            yield f"Of {counted(len(self.problems), 'problem')}: {', '.join(counts)}."
        faulty = [account for account in self.problems if account.use in FAULTY]
        for account in faulty[:_NAMES_SHOWN]:
            yield f"Left out {fault_text(account)}."
        if self.unused:
            yield f"Of --given, no {NOUNS[self.kind]} uses {', '.join(self.unused)}."

    def _scores(self) -> str:
        use: Use = "kept_aside" if self._named("kept_aside") else "learnt_from"
        shares: dict[str, tuple[Share | None, Use]] = {"On new episodes": (self.held_out, use)}
        if self.problems and (use == "kept_aside" or self.steps is None):
            shares = {"Learnt from": (self.training, "learnt_from"), "Kept aside": (self.held_out, "kept_aside")}
        rows = {name: self._cells(share, own) for name, (share, own) in shares.items() if share}
        if not rows:
            return "It was not scored, since no episode ended before the stop. `asprl evaluate` scores it."
        for name, share in {f"Always {self.constant_action}": self.constant, "Random actions": self.control}.items():
            if share:
                rows[name] = self._cells(share, use) | {"Left to chance": ""}
        hidden = [] if self.has_goal else ["Goal reached", "Steps to it"]
        if not self.problems:
            hidden.append("Problems")
        columns = [column for column in next(iter(rows.values())) if column not in hidden]
        return table([("", *columns), *((name, *map(cells.get, columns)) for name, cells in rows.items())])

    def _cells(self, share: Share, use: Use) -> dict[str, str]:
        cells = share.cells()
        if share.problems < len(self._named(use)):  # The time for scoring ran out.
            cells["Problems"] = f"{share.problems:,} smallest"
        if self.steps is None and self.has_goal and share.success_rate < 1:
            cells["Mean return"] = ""  # It would be mostly the charge for failing.
        return cells

    def _named(self, use: Use) -> list[str]:
        return [account.name for account in self.problems if account.use == use]

    def _warnings(self) -> Iterator[str]:
        if self.problems and not self._named("kept_aside"):
            yield "No problem was kept aside, so try the policy on others."
        if failure := self.failure:
            last_actions = cut(" ".join(failure.last_actions), _WIDTH)
            yield f"{failure.problem} still fails: {failure.reason} after {counted(failure.steps, 'step')}."
            yield f"It ends with {last_actions}. To see where:"
            yield self._explaining(UNSOLVED)
        if confused := self.confused:
            condition = "condition" if confused.is_exact else "short condition"
            yield f"No {condition} tells these two steps apart. Define one that does, and pass it with --given:"
            yield f"  {confused.right_action} is right in {self.folder}/{RIGHT}"
            yield f"  {confused.wrong_action} is wrong in {self.folder}/{WRONG}"
        if self.unforeseen and self.rules:
            where = "no rule matches" if self.kind == "list" else "no line gives any points"
            yield f"Where {where}, the step is left to chance. To see the first such state:"
            yield self._explaining(UNFORESEEN)
        share = self.training if self.problems else self.held_out
        if self.shortfall:
            yield from textwrap.wrap(self.shortfall, _WIDTH)
        elif self.has_goal and self.ending == "done" and share and share.success_rate < GOOD_SUCCESS_RATE:
            yield "No short list of rules may be enough here, unless no policy could do better. Try --given with"
            yield "predicates that say what matters, or `asprl train`, which can learn a table."

    def _explaining(self, state_file: str) -> str:
        return f"  asprl explain {quote(f'{self.folder}/{ABSTRACTION}')} {quote(f'{self.folder}/{state_file}')}"


def shortfall_of(scoring: Scoring, is_enough: bool, ending: str) -> str | None:
    """Return what to tell a user whose program does no better than a trivial policy, or None if it does."""
    ours = scoring.held_out.trials or scoring.training.trials
    trivial = {"random actions": scoring.control.trials}
    if scoring.constant:
        trivial[f"always taking {scoring.constant.action}"] = scoring.constant.scored.trials
    unbeaten = [name for name, theirs in trivial.items() if ours and theirs and not _is_ahead(ours, theirs)]
    if not unbeaten:
        return None
    found = f"It found nothing better than {' or '.join(unbeaten)}."
    if scoring.lessons and all(len(step.seen.state.actions) == 1 for one in scoring.lessons for step in one.steps):
        return f"{found} Each state that it met offers one action, so there is nothing to choose."
    if not any(trial.total or trial.success for trials in (ours, *trivial.values()) for trial in trials):
        return f"{found} No episode had any reward. If the world gives any, try it in a size where they come sooner."
    if ending != "done":
        return f"{found} A search that runs to its end may find more."
    if is_enough:
        return f"{found} No policy seems to do better here."
    return (
        f"{found} See that the facts show what the rewards depend on, or try --given with predicates that say what "
        "matters, --from with a rule of thumb, a smaller world, or `asprl train`, which can learn a table."
    )


def _is_ahead(ours: list[Trial], theirs: list[Trial]) -> bool:
    """Return whether our trials reach the goal more often, or return more than luck would explain."""
    comparison = Comparison.of(ours, theirs)
    if comparison is None or Score.of(ours).success_rate > Score.of(theirs).success_rate + _CLEAR_SUCCESS_LEAD:
        return True
    return comparison.difference > ((comparison.margin or 0) if comparison.episodes >= TELLING_EPISODES else 0)


def _excerpt(program: str, noun: str) -> str:
    """Return the program's rules, as many as fit, after their helpers if those fit too."""
    _, *paragraphs = _LINE_END.sub(r"\1\n\n", program.strip()).split("\n\n")
    places = [place for place, text in enumerate(paragraphs) if _RULE.search(text)]
    if not places:
        return ""
    helpers = "\n".join(paragraphs[: places[0]])
    rules = [paragraphs[place] for place in places]
    if helpers and _fits([helpers, *rules]):
        return "\n".join([helpers, "", *rules])
    count = len(rules)
    while not _fits(rules[:count]):
        count -= 1
    rest = [f"% ... and {counted(len(rules) - count, f'more {noun}')}."] if count < len(rules) else []
    return "\n".join([*rules[:count], *rest])


def _fits(paragraphs: list[str]) -> bool:
    return sum(len(text.splitlines()) for text in paragraphs) <= _PROGRAM_LINES
