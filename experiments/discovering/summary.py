"""What a finished discovery has to say."""

from shlex import quote

from msgspec import Struct

from asprl.errors import counted
from asprl.experiments.printing import Printable, table
from asprl.experiments.runs.folder import ABSTRACTION

UNSOLVED = "unsolved.lp"
_ENDINGS = {
    "time": "The time ran out, so this is the best so far. --seconds gives more.",
    "memory": "The memory ran out, so this is the best so far. --memory gives more.",
    "interrupt": "Stopped, so this is the best so far.",
}


class Share(Struct):
    """How the program and its policy did on some problems. Where there are few, each is tried several times."""

    problems: int
    episodes: int
    success_rate: float
    mean_steps: float | None
    """Of the episodes that succeeded."""
    mean_return: float

    def cells(self) -> tuple[str, ...]:
        solved = f"{round(self.success_rate * self.episodes)} of {self.episodes} ({self.success_rate:.0%})"
        steps = "" if self.mean_steps is None else f"{self.mean_steps:.1f}"
        return str(self.problems), solved, steps, f"{self.mean_return:.4g}"


class Failure(Struct):
    problem: str
    steps: int
    reason: str
    last_actions: list[str]


class Discovery(Printable):
    folder: str
    title: str
    seed: int
    seconds: float
    ending: str
    """`done`, or what cut the search short: `time`, `memory` or `interrupt`."""
    rules: int
    program: str
    training: Share
    held_out: Share | None
    """Of the problems that the search never saw. Nothing if there were too few to keep any aside."""
    control: Share
    """Random actions, on the held-out problems if there are any."""
    failure: Failure | None
    has_goal: bool
    """Whether the world ever reported success. If not, only the returns count."""

    def __str__(self) -> str:
        folder = quote(self.folder)
        shares = {"Learnt from": self.training, "Kept aside": self.held_out, "Random actions on those": self.control}
        rows = [("", "Problems", "Episodes solved", "Mean steps", "Mean return")]
        rows += [(name, *share.cells()) for name, share in shares.items() if share]  # type: ignore[misc]
        paragraphs = [
            self.program.rstrip(),
            f"Found {counted(self.rules, 'rule')} for {self.title} in {self.seconds:.1f} s. "
            f"{_ENDINGS.get(self.ending, '')}".rstrip(),
            table(rows if self.has_goal else [(*row[:2], row[-1]) for row in rows]),
        ]
        if self.held_out is None:
            paragraphs.append("There are too few problems to keep any aside, so try the policy on others.")
        if failure := self.failure:
            paragraphs.append(
                f"{failure.problem} still fails: {failure.reason} after {counted(failure.steps, 'step')}, "
                f"the last of them {' '.join(failure.last_actions)}. To see where:\n"
                f"  asprl explain {quote(f'{self.folder}/{ABSTRACTION}')} {quote(f'{self.folder}/{UNSOLVED}')}"
            )
        if self.has_goal and self.training.success_rate < 0.9:
            paragraphs.append(
                "No short list of rules may be enough here. Try --given with predicates that say what matters,\n"
                "or `asprl train`, which can learn a table."
            )
        paragraphs.append(f"Saved in {self.folder}. Next:\n  asprl evaluate {folder} --env LARGER")
        return "\n\n".join(paragraphs)
