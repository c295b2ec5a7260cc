"""A set of PDDL problems as a world."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from itertools import accumulate
from math import ceil, fsum
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import structs

from asprl.cache import Cache
from asprl.circling import Circling
from asprl.environment.pddl.domains import read_domain
from asprl.environment.pddl.files import PddlText, find_problems
from asprl.environment.pddl.metrics import METRIC_FACTS
from asprl.environment.pddl.model import GOAL_REWARD, NO_GOAL, Domain, ProblemFacts, atom_of
from asprl.environment.pddl.problems import read_problem
from asprl.environment.pddl.scoring import CostAsTime, FailureCharge
from asprl.environment.pddl.simulator import Simulator
from asprl.environment.pddl.transitions import Arrivals, Transitions, step_limit
from asprl.environment.problem_sets import Member, NoEpisode, Plan, RelationalWorld
from asprl.errors import AsprlError
from asprl.records import Episode, Outcome, State

if TYPE_CHECKING:
    from asprl.graphs import StateGraph

_CURRICULUM = 500
"""Training draws from all the problems after this many episodes at the latest."""
_NEW_PROBLEMS_PER_EPISODE = 0.1
"""At the least."""
_CHECKED_WORDS = 500_000
"""Training reads this much of the smallest problems before it starts, which takes about a second."""
_CACHED_PROBLEM_FACTS = 100_000
_CACHED_STATE_FACTS = 4_000_000
_FACTS_PER_SIMULATOR = 2000
"""Caches are weighed in facts. A simulator's compiled queries count as this many."""


@dataclass
class ProblemFile:
    """A problem, which is parsed when first needed."""

    name: str
    file: PddlText
    domain_file: PddlText

    @cached_property
    def domain(self) -> Domain:
        return read_domain(self.domain_file.source(), self.domain_file.action_predicates)

    @cached_property
    def content(self) -> ProblemFacts:
        return read_problem(self.file.source(), self.domain)

    @property
    def domain_fact(self) -> str:
        """Where the problems of a set have domains of their own, this fixed fact tells which a state belongs to."""
        return f'domainDigest("{self.domain_file.identity[1][:16]}")'

    @property
    def member(self) -> Member:
        member = self.file.as_member(self.name, self.domain_file)
        parameters = {} if self.domain_file.is_missing else dict(member.world.parameters)
        if self.file.shares_file:
            parameters["problem"] = self.file.name
        return member._replace(world=structs.replace(member.world, parameters=parameters))

    def digests(self) -> list[str]:
        """Return what the problem adds to a fingerprint. PDDLGym's comment counts only where it adds facts."""
        digests = [self.domain_file.identity[1], self.file.identity[1]]
        with suppress(AsprlError):
            if self.domain_file.action_predicates and self.content.relies_on_comment:
                digests += sorted(self.domain.action_predicates)
        return digests

    def plan(self, actions: Iterable[str]) -> str:
        """Return actions as validators read them: one a line, with the names of the PDDL files."""
        schemas = {spelling: name.split()[0] for name, spelling in self.domain.names.actions.items()}
        lines = []
        for name, *arguments in map(atom_of, actions):
            shown = arguments[: self.domain.schemas[name].arity_in_plans]
            words = [schemas[name], *(self.content.objects[argument] for argument in shown)]
            lines.append(f"({' '.join(words)})\n")
        return "".join(lines)


def open_pddl(source: str, parameters: Mapping[str, object]) -> "PddlWorld":
    """Open a problem file or a folder of them. `domain` may name a file, and `problem` one of several in a file."""
    return PddlWorld([ProblemFile(name, *files) for name, files in find_problems(source, parameters).items()])


class PddlWorld(RelationalWorld):
    """An episode draws one of the problems. A state's fixed facts say all there is to know of its problem."""

    def __init__(self, problems: list[ProblemFile]) -> None:
        self.problems = problems
        self.by_size = sorted(problems, key=lambda problem: problem.file.identity)
        with_domain = (problem for problem in self.by_size if not problem.domain_file.is_missing)
        self.domain = next(with_domain, self.by_size[0]).domain
        words = accumulate(problem.file.identity[0] for problem in self.by_size)
        self._unchecked = self.by_size[: sum(total < _CHECKED_WORDS for total in words)]
        digests = [digest for problem in self.by_size for digest in problem.digests()]
        with suppress(AsprlError):  # Up to asprl 0.2 the metric was not read, so these files were another world.
            digests += sorted(self.by_size[0].content.fixed.intersection(METRIC_FACTS.values()))
        self.fingerprint = sha256(" ".join(digests).encode()).hexdigest()[:16]
        self._domains = {problem.domain_fact: problem for problem in problems}
        for problem in self._domains.values():
            with suppress(AsprlError):  # A broken domain of one problem is refused with that problem.
                facts, actions = _signatures(problem.domain)
                self.predicates = tuple(dict.fromkeys([*self.predicates, *facts, *actions]))
                self.action_predicates = tuple(dict.fromkeys([*self.action_predicates, *actions]))
        self.constants = frozenset(self.domain.constants)
        self.bookkeeping = frozenset(
            [*self.domain.action_predicates, *METRIC_FACTS.values(), GOAL_REWARD, NO_GOAL, "domainDigest"]
        )
        self._by_name = {problem.name: problem for problem in problems}
        self._limit: int | None = None
        smallest = self._smallest()
        self.max_steps = step_limit(len(smallest.objects) if smallest else 0)
        self.has_goal = smallest is None or NO_GOAL not in smallest.fixed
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
        model = self._model(start.fixed, start.facts)
        steps = self._limit or step_limit(len(model.simulator.objects))
        return -model.dearest_episode(steps) if model.can_fail else None

    def plan(self, actions: Sequence[str]) -> Plan:
        """With chance, the plan is only what happened, and each action counts with its expected cost."""
        [problem] = self.problems
        simulator = Simulator(problem.domain, problem.content.fixed, problem.content.facts)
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
        """Return where a problem starts. It has no actions if the goal holds at once."""
        fixed = problem.content.fixed
        if len(self._domains) > 1:
            fixed |= {problem.domain_fact}
        return self.state_of(problem.content.facts, fixed)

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

    def is_hopeless(self, start: State) -> bool:
        from asprl.environment.pddl.listing import is_hopeless

        return is_hopeless(self._model(start.fixed, start.facts), start)

    def listing(self, start: State, most_states: int) -> "StateGraph | None":
        from asprl.environment.pddl.listing import list_states  # It loads NumPy, which playing does without.

        return list_states(self._model(start.fixed, start.facts), start, most_states)

    def reset(self, episode: Episode) -> State:
        self._rng = episode.random()
        count = len(self.by_size)
        training = episode.trial == 0
        if training:
            self._check_small_problems()
            count = min(count, max(1, ceil(episode.number * max(_NEW_PROBLEMS_PER_EPISODE, count / _CURRICULUM))))
        drawn = self._rng.randrange(count)
        for problem in self.by_size[drawn:] + self.by_size[:drawn]:
            self._state = self.start_of(problem)
            if self._state.actions:
                self.max_steps = self._limit or step_limit(len(problem.content.objects), training)
                self._begin_scoring(training)
                return self._state
        raise self._nothing_to_do()

    def step(self, action: str) -> Outcome:
        model = self._model(self._state.fixed, self._state.facts)
        change = model.change(self._state, action)
        drawn = change.drawn(self._rng)
        outcome = model.step(drawn)
        self._state = outcome.state
        if self._signal:
            outcome = self._signal.applied(outcome, -drawn.reward)
        return self._charge.applied(outcome, change.rarest()) if self._charge else outcome

    def _begin_scoring(self, training: bool) -> None:
        """Where all steps cost much the same, training needs nothing more: failing takes the most steps."""
        model = self._model(self._state.fixed, self._state.facts)
        prices = model.simulator.effects.prices
        self._signal: CostAsTime | None = None
        self._charge: FailureCharge | None = None
        if model.can_fail and not training:
            circling = None if self._limit else Circling(hash(self._state.facts))
            self._charge = FailureCharge(self.max_steps, -model.dearest_episode(self.max_steps), circling)
        elif model.can_fail and CostAsTime.is_needed(prices):
            self._signal = CostAsTime(prices, self.max_steps)
            self._charge = FailureCharge(self.max_steps, -model.dearest_episode(self.max_steps), None)

    def _forget(self) -> None:
        self._models: Cache[frozenset[str], Transitions] = Cache(_CACHED_PROBLEM_FACTS)
        self._arrivals: Arrivals = Cache(_CACHED_STATE_FACTS)

    def _model(self, fixed: frozenset[str], facts: tuple[str, ...]) -> Transitions:
        if model := self._models.get(fixed):
            return model
        domain = next((problem.domain for fact, problem in self._domains.items() if fact in fixed), self.domain)
        model = Transitions(Simulator(domain, fixed, facts), self._limit or 0, self._arrivals)
        return self._models.keep(fixed, model, _FACTS_PER_SIMULATOR + len(fixed) + len(facts))

    def _smallest(self) -> ProblemFacts | None:
        """Return the smallest problem, unless it is broken. In a set, that is refused only when it is drawn."""
        try:
            return self.by_size[0].content
        except AsprlError:
            if len(self.problems) == 1:
                raise
            return None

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
    arities = {name: len(parameters) for name, parameters in domain.vocabulary.parameters.items()}
    arities |= {name: arities[name] + 1 for name in domain.names.functions.values()}
    facts = [*(f"{name}/{arity}" for name, arity in arities.items()), "goal/1", "type/2", f"{GOAL_REWARD}/1"]
    return facts, [f"{name}/{len(schema.parameters)}" for name, schema in domain.schemas.items()]
