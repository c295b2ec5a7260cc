"""pyRDDLGym's simulator as a witness of what RDDL means."""

import re
import warnings
from functools import cache
from itertools import combinations
from math import isclose

import numpy as np
from ply import yacc
from pyRDDLGym import RDDLEnv
from pyRDDLGym.core.compiler.model import RDDLLiftedModel
from pyRDDLGym.core.parser.parser import RDDLParser
from pyRDDLGym.core.parser.reader import RDDLReader

from asprl.environment.rddl.batch import BatchSimulator, States
from asprl.environment.rddl.simulator import Position

FEW_ACTIONS = 8
"""With at most so many, every set is tried."""
SURPRISE = 5.5
"""In standard errors. Chance exceeds it once in 26 million."""


@cache
def parser():
    made = RDDLParser()
    made.build(debug=False, write_tables=False, errorlog=yacc.NullLogger())
    return made


def environment_of(instance, older_constraints=True, **options):
    """Return pyRDDLGym's environment for an `InstanceFile`. It can be made to heed `state-action-constraints`."""
    trees = parser().parse(RDDLReader(str(instance.domain_file.path), str(instance.file.path)).rddltxt)
    if older_constraints:
        trees.domain.preconds += trees.domain.constraints
        trees.domain.constraints = []
    with warnings.catch_warnings(action="ignore"):
        return RDDLEnv(RDDLLiftedModel(trees), None, **options)


class SameLuck:
    """Stands in for a generator, and gives every draw the same number."""

    def __init__(self, luck):
        self.luck = luck

    def random(self, size=None):
        return self.luck if size is None else np.full(size, self.luck)

    uniform = random


class Witness:
    """Actions are sets of pyRDDLGym's own names, and states are dictionaries by those names."""

    def __init__(self, instance):
        env = environment_of(instance)
        self.model = env.model
        self.sampler = env.sampler
        self.sampler.objects_as_strings = False
        self.actions = list(self.sampler.grounded_noop_actions)
        self.start = self.sampler.reset()[0]

    def is_legal(self, state, actions):
        self.enter(state)
        if len(actions) > self.model.max_allowed_actions:
            return False
        return self.sampler.check_action_preconditions(self.prepared(actions), silent=True)

    def is_over(self, state):
        self.enter(state)
        return self.sampler.check_terminal_states() or not self.sampler.check_state_invariants(silent=True)

    def steps(self, state, actions, rng, count=1):
        """Return next states, each with its reward as one more entry."""
        self.enter(state)
        values = dict(self.sampler.subs)
        prepared = self.prepared(actions)
        self.sampler.rng = rng
        found = []
        for _ in range(count):
            self.sampler.subs = dict(values)
            following, reward, _ = self.sampler.step(prepared)
            found.append(following | {"the reward": reward})
        return found

    def enter(self, state):
        for name in self.model.state_fluents:
            old = np.asarray(self.sampler.init_values[name])
            values = [state[key] for key in self.model.variable_groundings[name]]
            self.sampler.subs[name] = np.array(values, old.dtype).reshape(old.shape)[()]

    def prepared(self, actions):
        return self.sampler.prepare_actions_for_sim({a: not self.sampler.grounded_noop_actions[a] for a in actions})

    def facts(self, state, spelt):
        """Return the facts for some fluents, by the table of docs/rddl.md."""
        facts = set()
        for key, value in state.items():
            name, objects = self.model.parse_grounded(key)
            kind = self.model.variable_ranges[name]
            arguments = list(map(spelt, objects))
            if kind in ("int", "real"):
                arguments.append(str(round(value * (1000 if kind == "real" else 1))))
            elif kind != "bool":
                named = value if isinstance(value, str) else self.model.type_to_objects[kind][int(value)]
                arguments.append(spelt(named))
            if kind != "bool" or value:
                facts.add(spelt(name) + (f"({','.join(arguments)})" if arguments else ""))
        return facts

    def fixed_facts(self, spelt):
        types = {f"type({spelt(name)},{spelt(kind)})" for name, kind in self.model.object_to_type.items()}
        return types | self.facts(self.model.ground_vars_with_values(self.model.non_fluents), spelt)


def plainly(name):
    """Spell a name that collides with no other."""
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower().replace("-", "_")


class Comparison:
    """Walks at random in one instance, and asserts at each time step that the witness agrees."""

    def __init__(self, instance, seed=0, spelt=plainly):
        self.witness = Witness(instance)
        self.simulator = instance.simulator
        self.dynamics = dynamics = self.simulator.dynamics
        self.batch = BatchSimulator(dynamics)
        self.rng = np.random.default_rng(seed)
        self.spelt = spelt
        self.keys = [self.key(ground) for ground in (*dynamics.truths, *dynamics.numbers)]
        self.kept = dict(zip(map(self.key, dynamics.actions), self.simulator.actions, strict=False))
        self.left_out = [action for action in self.witness.actions if action not in self.kept]

    def key(self, ground):
        return self.witness.model.ground_var(ground.fluent.name, self.dynamics.instance.names_in(ground))

    def walk(self, steps, samples=0, only_thresholds=True):
        """`samples` next states are compared at each step. `only_thresholds`: all draws are Bernoulli or Discrete."""
        position = self.simulator.start
        assert self.named(position) == self.witness.start
        assert self.simulator.fixed == self.witness.fixed_facts(self.spelt)
        for step in range(1, steps + 1):
            self.compare_facts(position)
            if not self.simulator.state(position).actions:
                assert self.witness.is_over(self.named(position)) or not self.legal_sets(position, set())
                position = self.simulator.start
            assert not self.witness.is_over(self.named(position))
            chosen, actions = self.chosen_at_random(position)
            self.compare_legal_sets(position, actions)
            if only_thresholds:
                self.compare_under_same_luck(chosen, actions)
            if samples:
                self.compare_samples(chosen, actions, samples)
            position = self.stepped_both_ways(chosen)
            if step % self.dynamics.instance.horizon == 0:
                position = self.simulator.start

    def named(self, position):
        return dict(zip(self.keys, (*position.truths, *position.numbers), strict=True))

    def compare_facts(self, position):
        derived = {ground.fluent.spelling for ground in self.dynamics.derived}
        facts = {fact for fact in self.simulator.state(position).facts if fact.partition("(")[0] not in derived}
        assert facts == self.witness.facts(self.named(position), self.spelt)

    def chosen_at_random(self, position):
        state = self.simulator.state(position)
        while state is not None:
            offered = self.batch.offered(*self.columns(position, 1))[:, 0]
            assert tuple(np.array(self.simulator.actions)[offered]) == state.actions
            position, state = self.simulator.choose(position, str(self.rng.choice(state.actions)))
        return position, {list(self.kept)[place] for place in position.chosen}

    def can_choose(self, position, actions):
        """Return whether these actions, in a random order, make up one time step."""
        state = self.simulator.state(position)
        for action in self.rng.permutation(sorted(actions)):
            if state is None or self.kept[action] not in state.actions:
                return False
            position, state = self.simulator.choose(position, self.kept[action])
        return state is None or "noop" in state.actions

    def candidates(self, actions):
        """Return all sets if they are few, and else some that are near a legal one."""
        kept = list(self.kept)
        if len(kept) <= FEW_ACTIONS:
            return [set(some) for size in range(len(kept) + 1) for some in combinations(kept, size)]
        others = [{str(action)} for action in self.rng.permutation(kept)[:FEW_ACTIONS]]
        fewer = [actions - {action} for action in sorted(actions)[:2]]
        return [set(), actions, *fewer, *(base | other for base in (actions, *fewer) for other in others)]

    def legal_sets(self, position, actions):
        return [some for some in self.candidates(actions) if self.witness.is_legal(self.named(position), some)]

    def compare_legal_sets(self, position, actions):
        state = self.named(position)
        for some in self.candidates(actions):
            assert self.can_choose(position, some) == self.witness.is_legal(state, some), some
        if len(self.kept) <= FEW_ACTIONS:
            useful = {self.kept[action] for some in self.legal_sets(position, actions) for action in some}
            assert set(self.simulator.state(position).actions) - {"noop"} == useful

    def compare_under_same_luck(self, chosen, actions):
        """Also with an action that was left out, which must change nothing."""
        state = self.named(chosen)
        extras = [{str(action)} for action in self.rng.permutation(self.left_out)[:2]]
        variants = [actions, *(actions | extra for extra in extras if self.witness.is_legal(state, actions | extra))]
        for luck in (0.0012, 0.9987, *self.rng.random(2).tolist()):
            following, reward = self.simulator.step(chosen, [luck] * self.dynamics.luck_count)
            ours = self.named(following) | {"the reward": reward}
            for variant in [*variants, *(extra for extra in extras if self.is_lone_choice(state, actions, extra))]:
                [theirs] = self.witness.steps(state, variant, SameLuck(luck))
                assert not {key for key in ours if not isclose(ours[key], theirs[key], abs_tol=1e-9)}, (variant, luck)

    def is_lone_choice(self, state, actions, extra):
        return not actions and self.witness.is_legal(state, extra)

    def compare_samples(self, chosen, actions, count):
        """Compare each value's share below its quartiles, and the spread of the sum, which shows shared luck."""
        many = 20 * count
        states, rewards = self.batch.step(*self.columns(chosen, many), self.batch.luck(self.rng, many))
        ours = np.vstack([*states, rewards])
        samples = self.witness.steps(self.named(chosen), actions, self.rng, count)
        theirs = np.array([[sample[key] for sample in samples] for key in (*self.keys, "the reward")], float)
        truths = len(self.dynamics.truths)
        ours, theirs = [np.vstack([values, values[:truths].sum(axis=0)]) for values in (ours, theirs)]
        for quantile in np.quantile(ours, [0, 0.1, 0.25, 0.5, 0.75, 0.9], axis=1, method="lower"):
            below = [(values <= quantile[:, None] + 1e-9).mean(axis=1) for values in (ours, theirs)]
            # This transform gives a share the same variance wherever it lies.
            distance = 2 * np.abs(np.arcsin(np.sqrt(below[0])) - np.arcsin(np.sqrt(below[1])))
            assert distance.max() < SURPRISE * np.sqrt(1 / count + 1 / many), [*self.keys, "", ""][distance.argmax()]

    def stepped_both_ways(self, chosen):
        """One state and a batch must give the very same numbers."""
        luck = self.batch.luck(self.rng, 2)
        following, reward = self.simulator.step(chosen, luck[:, 1].tolist())
        states, rewards = self.batch.step(*self.columns(chosen, 2), luck)
        assert (Position(*(tuple(rows[:, 1].tolist()) for rows in states)), rewards[1]) == (following, reward)
        return following

    def columns(self, position, count):
        def repeated(values, dtype):
            return np.repeat(np.array(values, dtype).reshape(-1, 1), count, axis=1)

        states = States(repeated(position.truths, bool), repeated(position.numbers, float))
        return states, repeated(self.simulator.flags(position.chosen), bool)
