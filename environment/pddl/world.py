"""A set of PDDL problems as a world."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from itertools import accumulate
from math import ceil, fsum
from pathlib import Path

from asprl.cache import Cache
from asprl.environment.identity import Identity
from asprl.environment.pddl.domains import read_domain
from asprl.environment.pddl.files import PddlFile, find_problems
from asprl.environment.pddl.listing import list_states
from asprl.environment.pddl.model import Domain, Problem, atom_of
from asprl.environment.pddl.problems import GOAL_REWARD, read_problem
from asprl.environment.pddl.scoring import Evaluation
from asprl.environment.pddl.simulator import Simulator
from asprl.environment.pddl.transitions import Arrivals, Transitions, step_limit
from asprl.environment.problem_sets import Member, NoEpisode, Plan, RelationalWorld
from asprl.errors import AsprlError
from asprl.graphs import StateGraph
from asprl.records import Episode, Outcome, State

_CURRICULUM = 500
"""Training draws from all the problems after this many episodes at the latest."""
_CHECKED_WORDS = 500_000


@dataclass
class ProblemFile:
    """A problem, which is parsed when first needed."""

    name: str
    file: PddlFile
    domain_file: PddlFile

    @cached_property
    def domain(self) -> Domain:
        return read_domain(self.domain_file.text(), str(self.domain_file.path))

    @cached_property
    def content(self) -> Problem:
        return read_problem(self.file.text(), str(self.file.path), self.domain)

    @property
    def domain_fact(self) -> str:
        """Where the problems of a set have domains of their own, this fixed fact tells which a state belongs to."""
        return f'domainDigest("{self.domain_file.identity[1][:16]}")'

    @property
    def member(self) -> Member:
        parameters = {"domain": str(self.domain_file.path)}
        return Member(self.name, Identity("pddl", str(self.file.path), parameters=parameters), self.file.identity[0])

    def plan(self, actions: Iterable[str]) -> str:
        """Return actions as validators read them: one a line, with the names of the PDDL files."""
        schemas = {spelling: name for name, spelling in self.domain.names.actions.items()}
        words = ([schemas[name], *map(self.content.objects.__getitem__, rest)] for name, *rest in map(atom_of, actions))
        return "".join(f"({' '.join(line)})\n" for line in words)


def open_pddl(source: str, parameters: Mapping[str, object]) -> "PddlWorld":
    """Open a problem file or a folder of them. The one parameter is `domain`, a file."""
    return PddlWorld([ProblemFile(name, *files) for name, files in find_problems(source, parameters).items()])


class PddlWorld(RelationalWorld):
    """An episode draws one of the problems. A state's fixed facts say all there is to know of its problem."""

    def __init__(self, problems: list[ProblemFile]) -> None:
        self.problems = problems
        self.by_size = sorted(problems, key=lambda problem: problem.file.identity)
        self.domain = self.by_size[0].domain
        words = accumulate(problem.file.identity[0] for problem in self.by_size)
        self._unchecked = self.by_size[: sum(total < _CHECKED_WORDS for total in words)]
        digests = [file.identity[1] for problem in self.by_size for file in (problem.domain_file, problem.file)]
        self.fingerprint = sha256(" ".join(digests).encode()).hexdigest()[:16]
        self._domains = {problem.domain_fact: problem for problem in problems}
        for problem in self._domains.values():
            with suppress(AsprlError):  # A broken domain of one problem is refused with that problem.
                facts, actions = _signatures(problem.domain)
                self.predicates = tuple(dict.fromkeys([*self.predicates, *facts, *actions]))
                self.action_predicates = tuple(dict.fromkeys([*self.action_predicates, *actions]))
        self.constants = frozenset(self.domain.constants)
        self.bookkeeping = frozenset([*self.domain.action_predicates, GOAL_REWARD, "domainDigest"])
        self._by_name = {problem.name: problem for problem in problems}
        self._limit: int | None = None
        self.max_steps = step_limit(self._first_size())
        self._forget()

    def __getstate__(self) -> dict[str, object]:
        """A copy makes its own simulators, since their compiled queries are bound to their own facts."""
        return {name: value for name, value in vars(self).items() if name not in ("_models", "_arrivals")}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        self._forget()

    def members(self) -> list[Member]:
        return [problem.member for problem in self.problems]

    def smallest_first(self) -> list[Member]:
        return [problem.member for problem in self.by_size]

    def files(self) -> list[Path]:
        domains = dict.fromkeys(problem.domain_file.path for problem in self.problems)
        return list(dict.fromkeys([*domains, *(problem.file.path for problem in self.problems)]))

    def has_chance(self) -> bool:
        return self.domain.has_chance()

    def object_count(self) -> int:
        return len(self.by_size[0].content.objects)

    def first_state(self, member: Member) -> State:
        return self.start_of(self._by_name[member.name])

    def failure_return(self, member: Member) -> float | None:
        start = self.first_state(member)
        return -self._model(start.fixed, start.facts).failure_cost

    def plan(self, actions: Sequence[str]) -> Plan:
        """With chance, the plan is only what happened, and each action counts with its expected cost."""
        [problem] = self.problems
        facts, fixed, _ = problem.content
        simulator = Simulator(problem.domain, fixed, facts)
        costs = []
        for action in actions:
            change = simulator.effects.of(action)
            costs.append(-change.expected_reward())
            simulator.apply(change)
        return Plan(problem.plan(actions), fsum(costs) + 0.0)

    def only(self, problem: ProblemFile) -> "PddlWorld":
        """Return the world of one of the problems."""
        world = PddlWorld([problem])
        if self._limit:
            world.limit(self._limit)
        return world

    def limit(self, max_steps: int) -> None:
        self.max_steps = self._limit = max_steps
        self._forget()

    def start_of(self, problem: ProblemFile) -> State:
        """It has no actions if the goal holds at once."""
        facts, fixed, _ = problem.content
        if len(self._domains) > 1:
            fixed |= {problem.domain_fact}
        return self.state_of(facts, fixed)

    def state_of(self, facts: Iterable[str], fixed: frozenset[str]) -> State:
        """Return the state in which these facts hold, with its derived facts and its actions."""
        facts = tuple(facts)
        model = self._model(fixed, facts)
        return model.arrival(model.simulator.basic(facts)).state

    def is_goal(self, state: State) -> bool:
        model = self._model(state.fixed, state.facts)
        return model.arrival(model.simulator.basic(state.facts)).success

    def starts(self, episode: Episode) -> list[tuple[float, State]]:
        starts = [(1.0, state) for state in map(self.start_of, self.by_size) if state.actions]
        if not starts:
            raise self._nothing_to_do()
        return starts

    def outcomes(self, state: State, action: str) -> list[tuple[float, Outcome]]:
        return self._model(state.fixed, state.facts).outcomes(state, action)

    def listing(self, start: State, most_states: int) -> StateGraph | None:
        return list_states(self._model(start.fixed, start.facts), start, most_states)

    def reset(self, episode: Episode) -> State:
        self._rng = episode.random()
        count, training = len(self.by_size), episode.trial == 0
        if training:
            self._check_small_problems()
            count = min(count, max(1, ceil(episode.number * max(0.1, count / _CURRICULUM))))
        drawn = self._rng.randrange(count)
        for problem in self.by_size[drawn:] + self.by_size[:drawn]:
            self._state = self.start_of(problem)
            if self._state.actions:
                self.max_steps = self._limit or step_limit(len(problem.content.objects), training)
                failure_return = -self._model(self._state.fixed, self._state.facts).failure_cost
                scoring = Evaluation(self._state, self.max_steps, failure_return, stops_circling=not self._limit)
                self._scoring = None if training else scoring
                return self._state
        raise self._nothing_to_do()

    def step(self, action: str) -> Outcome:
        model = self._model(self._state.fixed, self._state.facts)
        change = model.change(self._state, action)
        outcome = model.step(change.drawn(self._rng))
        self._state = outcome.state
        return self._scoring.scored(outcome, change.rarest()) if self._scoring else outcome

    def _forget(self) -> None:
        self._models: Cache[frozenset[str], Transitions] = Cache(100_000)
        self._arrivals: Arrivals = Cache(4_000_000)

    def _model(self, fixed: frozenset[str], facts: tuple[str, ...]) -> Transitions:
        if model := self._models.get(fixed):
            return model
        domain = next((problem.domain for fact, problem in self._domains.items() if fact in fixed), self.domain)
        model = Transitions(Simulator(domain, fixed, facts), self._limit or 0, self._arrivals)
        return self._models.keep(fixed, model, 2000 + len(fixed) + len(facts))

    def _first_size(self) -> int:
        """Return the number of objects in the smallest problem. In a set, a broken one is refused when it is drawn."""
        try:
            return len(self.by_size[0].content.objects)
        except AsprlError:
            if len(self.problems) == 1:
                raise
            return 0

    def _check_small_problems(self) -> None:
        """A broken problem should stop training at once, rather than when it is first drawn."""
        while self._unchecked:
            _ = self._unchecked[-1].content
            self._unchecked.pop()

    def _nothing_to_do(self) -> AsprlError:
        problem = self.by_size[0]
        return NoEpisode(problem.file.path, self.is_goal(self.start_of(problem)))


def _signatures(domain: Domain) -> tuple[list[str], list[str]]:
    """Return those of the facts, and those of the actions."""
    arities = {name: len(parameters) for name, parameters in domain.parameters.items()}
    arities |= {name: arities[name] + 1 for name in domain.names.functions.values()}
    facts = [*(f"{name}/{arity}" for name, arity in arities.items()), "goal/1", "type/2", f"{GOAL_REWARD}/1"]
    return facts, [f"{name}/{len(schema.parameters)}" for name, schema in domain.schemas.items()]
