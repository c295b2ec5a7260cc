"""What discovery does with each problem of a world: learn from it, keep it aside, or leave it out for a reason."""

import time
from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from asprl.discovery.problems import Problem
from asprl.discovery.tuning import TUNING
from asprl.environment.problem_sets import Member, NoEpisode, RelationalWorld
from asprl.errors import AsprlError
from asprl.experiments.discovering.problems import RelationalProblem, drawn_episodes, relational_world
from asprl.experiments.launch.services import Services
from asprl.records import Episode

MAX_PROBLEMS = 200
"""Of a set of problems, only this many of the smallest are used."""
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
    """The problems of a world. It is filled step by step, so it is of use even if a limit cuts the reading short."""

    def __init__(self, services: Services, seed: int, say: Callable[[str], None]) -> None:
        self._services = services
        self._seed = seed
        self._say = say
        self._world = relational_world(services)
        self._members = {member.name: member for member in self._world.members()} if self._world else {}
        self._usable: list[Problem] = []
        self._left_out: dict[str, Account] = {}

    @property
    def is_set(self) -> bool:
        return self._world is not None

    @property
    def held_out(self) -> list[Problem]:
        """A world that is no set needs none, since it can draw new episodes."""
        return self._usable[HELD_OUT_EVERY - 1 :: HELD_OUT_EVERY] if self.is_set else []

    @property
    def training(self) -> list[Problem]:
        held_out = self.held_out
        return [problem for problem in self._usable if problem not in held_out]

    def members(self, problems: list[Problem]) -> list[Member]:
        return [self._members[problem.name] for problem in problems] if self.is_set else []

    def accounts(self) -> list[Account]:
        accounts = {name: Account(name, "not_read") for name in self._members}
        if self.is_set:
            accounts |= {problem.name: Account(problem.name, "learnt_from") for problem in self.training}
            accounts |= {problem.name: Account(problem.name, "kept_aside") for problem in self.held_out}
        return list((accounts | self._left_out).values())

    def read(self) -> None:
        """Find the problems that leave something to do. Those of a set come smallest first."""
        if self._world is None:
            episodes = drawn_episodes(self._services, self._seed)
            self._usable.extend(problem for problem in episodes if problem.start.actions)
        else:
            for member in self._world.smallest_first():
                self._read_member(self._world, member)
        self._require_some()

    def leave_out_unsolvable(self) -> None:
        """No rules could solve these, so they must neither steer the search nor count against its result."""
        if self._world is None:
            return
        too_large = 0
        deadline = time.thread_time() + _SCREENING_SECONDS
        for problem in list(self._usable):
            if time.thread_time() > deadline:
                break
            assert isinstance(problem, RelationalProblem)
            if self._world.failure_return(self._members[problem.name]) is None:
                continue  # It has no goal.
            graph = problem.list_ahead(_SCREENED_STATES) if too_large < _SCREENING_PATIENCE else None
            if graph is None:
                too_large += 1
                is_unsolvable = self._world.is_hopeless(problem.start)
            else:
                is_unsolvable = not graph.success.any()
            if is_unsolvable:
                self._usable.remove(problem)
                self._leave_out(problem.name, "unsolvable", "no state that can be reached meets its goal")
        self._require_some()

    def _read_member(self, world: RelationalWorld, member: Member) -> None:
        if len(self._usable) == MAX_PROBLEMS or (self._usable and member.size > MAX_WORDS):
            self._leave_out(member.name, "too_large")
            return
        try:
            start = world.first_state(member)
        except AsprlError as error:
            self._leave_out(member.name, "broken", str(error).removesuffix("."))
            return
        if start.actions:
            self._usable.append(RelationalProblem(world, member.name, start))
        elif self._is_solved_at_once(member):
            self._leave_out(member.name, "nothing_to_do")
        else:
            self._leave_out(member.name, "unsolvable", "no action is applicable at its start")

    def _is_solved_at_once(self, member: Member) -> bool:
        try:
            self._services.catalog.open(member.world, None).reset(Episode(self._seed, 1))
        except NoEpisode as error:
            return error.solved
        return False

    def _leave_out(self, name: str, use: Use, reason: str = "") -> None:
        self._left_out[name] = Account(name, use, reason)
        if use in FAULTY:
            self._say(f"leaving out {fault_text(self._left_out[name])}")

    def _require_some(self) -> None:
        if self._usable:
            return
        name = self._services.world.short_name
        if faulty := [account for account in self._left_out.values() if account.use in FAULTY]:
            raise AsprlError(f"{name} has no problem to learn from. It leaves out {fault_text(faulty[0])}.")
        raise AsprlError(f"No problem of {name} has an action to take at its start, so there is nothing to learn from.")


def fault_text(account: Account) -> str:
    return f"{account.name}, which is {account.use}: {account.reason}"
