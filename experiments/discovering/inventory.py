"""What discovery does with each problem of a world: learn from it, keep it aside, or leave it out for a reason."""

import time
from collections.abc import Callable
from contextlib import suppress
from math import ceil
from typing import Literal

from msgspec import Struct

from asprl.discovery.problems import Problem
from asprl.discovery.tuning import TUNING
from asprl.environment.problem_sets import Member, NoEpisode, ProblemSet, RelationalWorld
from asprl.errors import AsprlError
from asprl.experiments.discovering.problems import DrawnEpisodes, RelationalProblem, local_world
from asprl.experiments.evaluation.varied import Variation, larger_members, members_varied
from asprl.experiments.launch.services import Services
from asprl.records import Episode, State

MAX_PROBLEMS = 200
"""Of a folder of planning problems, only this many of the smallest are used."""
MAX_INSTANCES = 15
"""Likewise of any other folder, whose problems each take many episodes to score."""
MOST_LEARNT_INSTANCES = 5
"""Of those, the smallest are learnt from, since each takes its own share of the work. The rest are kept aside."""
DRAWN_PROBLEMS = 48
"""How many episodes stand for a world that has no planning problems."""
MAX_WORDS = 20_000
"""No problem is used whose file has more words, unless all do. Every list that is tried would be played on it."""
HELD_OUT_EVERY = 5
_SCREENED_STATES = TUNING.cut_limits[-1]
"""The search lists problems up to this size anyway, so seeing whether a goal is among their states costs nothing."""
_SCREENING_PATIENCE = 5
"""Problems come smallest first, so after this many have had too many states, the rest will too."""
_SCREENING_SECONDS = 3.0
"""Of CPU time. It is enough for a hundred usual problems, and large ones must not use up the search's time."""

Use = Literal["learnt_from", "kept_aside", "too_large", "nothing_to_do", "unsolvable", "broken", "not_read"]
FAULTY: tuple[Use, ...] = ("unsolvable", "broken")
"""These are most likely mistakes in a file."""


class Account(Struct):
    """What became of one problem of a set."""

    name: str
    use: Use
    reason: str = ""
    """For a faulty problem, what is wrong with it."""


class Inventory:
    """The problems of a world. It is filled step by step, so it is of use even if a limit cuts the reading short.

    A world is a set of problems if it is a folder of them, or if `vary` gives it several sizes.
    """

    def __init__(
        self, services: Services, seed: int, say: Callable[[str], None], vary: Variation | None = None
    ) -> None:
        self._services = services
        self._seed = seed
        self._say = say
        self._sizes = members_varied(services.world, vary) if vary else []
        self._beyond = larger_members(services.world, vary) if vary else []
        world = local_world(services) if services.world.is_problem_set else None
        self.folder = world if isinstance(world, ProblemSet) else None
        self._members = {member.name: member for member in (self.folder.members() if self.folder else self._sizes)}
        self._usable: list[Member] = []
        """Smallest first."""
        self._planning: dict[str, RelationalProblem] = {}
        self._left_out: dict[str, Account] = {}
        self.drawn: list[DrawnEpisodes] = []
        """Of each world that is learnt from, unless the problems are planning problems."""

    @property
    def is_set(self) -> bool:
        return bool(self._members)

    @property
    def is_planning(self) -> bool:
        """Whether the problems share rules that hold for any objects, so that they can be cut down to be listed."""
        return isinstance(self.folder, RelationalWorld)

    @property
    def kept_aside(self) -> list[Member]:
        if self.is_planning:
            return self._usable[HELD_OUT_EVERY - 1 :: HELD_OUT_EVERY]
        return self._usable[len(self._sizes) or MOST_LEARNT_INSTANCES :]

    @property
    def larger(self) -> list[Member]:
        """The size beyond those of `vary`, if there is one."""
        return self.kept_aside if self._sizes else []

    @property
    def learnt_from(self) -> list[Member]:
        kept_aside = {member.name for member in self.kept_aside}
        return [member for member in self._usable if member.name not in kept_aside]

    @property
    def training(self) -> list[Problem]:
        """The problems that a list is learnt from."""
        if self.is_planning:
            return [self._planning[member.name] for member in self.learnt_from]
        return [problem for drawn in self.drawn for problem in drawn.problems]

    def accounts(self) -> list[Account]:
        accounts = {name: Account(name, "not_read") for name in self._members}
        accounts |= {member.name: Account(member.name, "learnt_from") for member in self.learnt_from}
        accounts |= {member.name: Account(member.name, "kept_aside") for member in self.kept_aside}
        return list((accounts | self._left_out).values())

    def read(self) -> None:
        """Find the problems that leave something to do. Those of a set come smallest first."""
        if self.folder:
            for member in self.folder.smallest_first():
                self._read_member(member)
        elif self._sizes:
            self._read_sizes()
        if not self.is_planning:
            worlds = [member.world for member in self.learnt_from] if self.is_set else [self._services.world]
            for world in worlds:
                self.drawn.append(DrawnEpisodes(self._services, world, self._seed))
                self.drawn[-1].draw(ceil(DRAWN_PROBLEMS / len(worlds)))
        self._require_some()

    def leave_out_unsolvable(self) -> None:
        """No rules could solve these, so they must neither steer the search nor count against its result."""
        world = self.folder
        if not isinstance(world, RelationalWorld):
            return
        too_large = 0
        deadline = time.thread_time() + _SCREENING_SECONDS
        for member in list(self._usable):
            if time.thread_time() > deadline:
                break
            if world.failure_return(member) is None:
                continue  # It has no goal.
            problem = self._planning[member.name]
            graph = problem.list_ahead(_SCREENED_STATES) if too_large < _SCREENING_PATIENCE else None
            if graph is None:
                too_large += 1
                is_unsolvable = world.is_hopeless(problem.start)
            else:
                is_unsolvable = not graph.success.any()
            if is_unsolvable:
                self._usable.remove(member)
                self._leave_out(member.name, "unsolvable", "no state that can be reached meets its goal")
        self._require_some()

    def _read_member(self, member: Member) -> None:
        most = MAX_PROBLEMS if self.is_planning else MAX_INSTANCES
        if len(self._usable) == most or (self._usable and member.size > MAX_WORDS):
            self._leave_out(member.name, "too_large")
            return
        try:
            if isinstance(self.folder, RelationalWorld):
                start = self.folder.first_state(member)
                self._planning[member.name] = RelationalProblem(self.folder, member.name, start)
            if not self.is_planning or not start.actions:
                self._first_state(member)
        except NoEpisode as error:
            if error.solved:
                self._leave_out(member.name, "nothing_to_do")
            else:
                self._leave_out(member.name, "unsolvable", "no action is applicable at its start")
        except AsprlError as error:
            self._leave_out(member.name, "broken", str(error).removesuffix("."))
        else:
            self._usable.append(member)

    def _read_sizes(self) -> None:
        """Put the sizes in order, and add the first larger one that the world accepts."""
        states = {}
        for member in self._sizes:
            try:
                states[member.name] = self._first_state(member)
            except AsprlError as error:
                raise error.reworded(f"With {member.name}: {error}") from None
        self._usable = sorted(self._sizes, key=lambda one: len(states[one.name].facts) + len(states[one.name].fixed))
        for member in self._beyond:
            with suppress(AsprlError):
                self._first_state(member)
                self._members[member.name] = member
                self._usable.append(member)
                return

    def _first_state(self, member: Member) -> State:
        return self._services.catalog.open(member.world).reset(Episode(self._seed, 1))

    def _leave_out(self, name: str, use: Use, reason: str = "") -> None:
        self._left_out[name] = Account(name, use, reason)
        if use in FAULTY:
            self._say(f"leaving out {fault_text(self._left_out[name])}")

    def _require_some(self) -> None:
        if self.training:
            return
        name = self._services.world.short_name
        if faulty := [account for account in self._left_out.values() if account.use in FAULTY]:
            raise AsprlError(f"{name} has no problem to learn from. It leaves out {fault_text(faulty[0])}.")
        raise AsprlError(f"No problem of {name} has an action to take at its start, so there is nothing to learn from.")


def fault_text(account: Account) -> str:
    return f"{account.name}, which is {account.use}: {account.reason}"
