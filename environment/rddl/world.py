"""A set of RDDL instances as a world."""

import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path

import numpy as np

from asprl.environment.problem_sets import Member
from asprl.environment.rddl.domains import read_domain
from asprl.environment.rddl.dynamics import dynamics_of
from asprl.environment.rddl.exact import ExactModel
from asprl.environment.rddl.facts import signatures
from asprl.environment.rddl.files import RddlFile, find_instances
from asprl.environment.rddl.instances import read_instance
from asprl.environment.rddl.logic import logic_of
from asprl.environment.rddl.model import REAL, Instance, RddlDomain
from asprl.environment.rddl.names import CHOSEN
from asprl.environment.rddl.simulator import StateSimulator
from asprl.environment.rddl.stepping import RddlSimulation, hidden_facts
from asprl.environment.simulated_sets import SimulatedSet
from asprl.environment.world import ExactWorld
from asprl.errors import AsprlError
from asprl.logic import Logic
from asprl.records import Episode, Outcome, Parameters, State
from asprl.simulation import Simulation


@dataclass
class InstanceFile:
    """An instance, which is parsed and grounded when first needed."""

    name: str
    file: RddlFile
    domain_file: RddlFile

    @cached_property
    def domain(self) -> RddlDomain:
        return read_domain(self.domain_file.text(), str(self.domain_file.path))

    @cached_property
    def content(self) -> Instance:
        return read_instance(self.file.text(), str(self.file.path), self.domain)

    @cached_property
    def simulator(self) -> StateSimulator:
        return StateSimulator(dynamics_of(self.content))

    @cached_property
    def start(self) -> State:
        return self.simulator.first_state()

    @cached_property
    def exact(self) -> ExactModel:
        return ExactModel(self.simulator)

    def step_limit(self) -> int:
        return self.content.horizon * self.simulator.dynamics.most_choices()

    def rules(self) -> object:
        """Return all that decides how a state goes on."""
        content = self.content
        fixed = [content.given[fluent.name] for fluent in self.domain.with_role("non-fluent")]
        return self.domain_file.identity, content.objects, fixed, content.most_actions, content.discount


def open_rddl(source: str, parameters: Parameters) -> "RddlWorld":
    """Open an instance file or a folder of them. The one parameter is `domain`, a file."""
    return RddlWorld([InstanceFile(name, *files) for name, files in find_instances(source, parameters).items()])


class RddlWorld(SimulatedSet, ExactWorld):
    """An episode draws one of the instances. Copies share all that has been parsed and compiled."""

    has_goal = False

    def __init__(self, instances: list[InstanceFile]) -> None:
        self.instances = instances
        self._by_size = sorted(instances, key=lambda instance: instance.file.identity)
        digests = [file.identity[1] for instance in self._by_size for file in (instance.domain_file, instance.file)]
        self.fingerprint = sha256(" ".join(digests).encode()).hexdigest()[:16]
        self._limit = sys.maxsize
        self._by_fixed: dict[frozenset[str], InstanceFile] = {}
        self._describe_by(self._by_size[0])

    def members(self) -> list[Member]:
        return [instance.file.as_member(instance.name, instance.domain_file) for instance in self.instances]

    def files(self) -> list[Path]:
        domains = [instance.domain_file.path for instance in self.instances]
        return list(dict.fromkeys([*domains, *(instance.file.path for instance in self.instances)]))

    def has_chance(self) -> bool:
        return self._by_size[0].domain.has_chance()

    def object_count(self) -> int:
        return sum(map(len, self._by_size[0].content.objects.values()))

    def simulation(self, member: Member) -> Simulation:
        return RddlSimulation(next(instance for instance in self.instances if instance.name == member.name).simulator)

    def logic(self) -> Logic:
        return logic_of(self._by_size[0].domain)

    def hidden_facts(self) -> set[str]:
        return hidden_facts(self._by_size[0].domain)

    def real_facts(self) -> set[str]:
        return {fluent.spelling for fluent in self._by_size[0].domain.fluents.values() if fluent.type == REAL}

    def limit(self, max_steps: int) -> None:
        self._limit = max_steps
        self.max_steps = min(max_steps, self.max_steps)

    def reset(self, episode: Episode) -> State:
        instance = episode.random().choice(self._by_size)
        self._instance = instance.content
        self._simulator = instance.simulator
        self._position = self._simulator.start
        self._time = 0
        self._luck = np.random.default_rng(episode.entropy(purpose=1))
        self.max_steps = min(self._limit, instance.step_limit())
        return instance.start

    def step(self, action: str) -> Outcome:
        simulator = self._simulator
        self._position, waiting = simulator.choose(self._position, action)
        if waiting:
            return Outcome(waiting)
        # Each time step takes the same amount of luck, whatever was chosen.
        luck = self._luck.random(simulator.dynamics.luck_count).tolist()
        self._position, reward = simulator.step(self._position, luck)
        reward *= self._instance.discount**self._time
        self._time += 1
        state = simulator.state(self._position)
        is_over = not state.actions
        return Outcome(state, reward, is_over, not is_over and self._time >= self._instance.horizon)

    def starts(self, episode: Episode) -> list[tuple[float, State]]:
        first, *others = self._by_size
        for other in others:
            if (other.content.horizon, other.step_limit()) != (first.content.horizon, first.step_limit()):
                raise self._not_exact(first, other, "differ in their horizons, or in the actions of a time step")
        return [(1.0, instance.start) for instance in self._by_size]

    def outcomes(self, state: State, action: str) -> list[tuple[float, Outcome]]:
        if state.fixed not in self._by_fixed:
            first, *others = [instance for instance in self._by_size if instance.simulator.fixed == state.fixed]
            for other in others:
                if other.rules() != first.rules():
                    raise self._not_exact(first, other, "differ in a way that their facts do not show")
            self._by_fixed[state.fixed] = first
        return self._by_fixed[state.fixed].exact.outcomes(state, action)

    def is_between_choices(self, state: State) -> bool:
        return any(fact.startswith(f"{CHOSEN}(") for fact in state.facts)

    def _describe_by(self, smallest: InstanceFile) -> None:
        """In a set, a broken instance is refused when it is drawn. Its predicates are those of all its domains."""
        facts, actions = signatures(smallest.domain)
        for other in {instance.domain_file.path: instance for instance in self.instances}.values():
            with suppress(AsprlError):
                more_facts, more_actions = signatures(other.domain)
                facts += more_facts
                actions += more_actions
        self.predicates = tuple(dict.fromkeys([*facts, *actions]))
        self.action_predicates = tuple(dict.fromkeys(actions))
        try:
            self.max_steps = smallest.step_limit()
            self.horizon = None if self.max_steps == smallest.content.horizon else smallest.content.horizon
        except AsprlError:
            if len(self.instances) == 1:
                raise

    @staticmethod
    def _not_exact(one: InstanceFile, other: InstanceFile, difference: str) -> AsprlError:
        reason = f"{one.name} and {other.name} {difference}, so they have no exact analysis together. Name one."
        return AsprlError(reason, "not_exact")
