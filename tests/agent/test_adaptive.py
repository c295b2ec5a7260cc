"""The default learner, and those that it is built from, on worlds small enough to work out by hand."""

from random import Random

import msgspec
import pytest

from asprl.agent.learners import LEARNERS, make_learner
from asprl.agent.learners.adaptive.episode_graph import EpisodeGraph
from asprl.agent.learners.adaptive.race import Race
from asprl.agent.learners.adaptive.returns import Returns
from asprl.agent.observation import Observation, Transition
from asprl.records import State, View


class Tiny:
    """`move(state, action, rng)` gives the next state, or None at the end, and the reward."""

    def __init__(self, move, actions="lr", label=str, start=lambda rng: 0, limit=100, groups=None):
        self.move, self.label, self.start, self.limit = move, label, start, limit
        self.groups = groups or (lambda state: {action: (action,) for action in actions})

    def observe(self, state):
        view = View(self.label(state), self.groups(state))
        return Observation(view, (view.label, tuple(view.actions)), State((repr(state),)))

    def train(self, learner, episodes, seed=0, first=0):
        """Return each episode's actions and change of values."""
        history = []
        for number in range(first, first + episodes):
            rng = Random(1000 * seed + number)
            learner.begin_episode(rng)
            state, actions = self.start(rng), []
            while state is not None and len(actions) < self.limit:
                seen = self.observe(state)
                actions.append(abstract := learner.choose(seen))
                state, reward = self.move(state, concrete := rng.choice(seen.view.actions[abstract]), rng)
                successor = None if state is None else self.observe(state)
                learner.update(Transition(seen, abstract, concrete, reward, successor))
            learner.end_episode()
            history.append((actions, learner.table.deviation()))
        return history


def trained(world, episodes, name="adaptive", seed=0, **options):
    learner = make_learner(name, options, None)
    world.train(learner, episodes, seed)
    return learner


def by_label(learner):
    return {label: decision for (label, _), decision in learner.policy().rows.items()}


def line(state, action, rng):
    """Left costs 1 and stays, right costs 1 and goes on. The third step right pays 10."""
    return (state, -1.0) if action == "l" else (None, 10.0) if state == 2 else (state + 1, -1.0)


def slippery(state, action, rng):
    return line(state, action if rng.random() < 0.7 else "l", rng)


def switched(state, action, rng):
    """Three cells, of which the second has left and right swapped."""
    state = max(state + (1 if (action == "r") != (state == 1) else -1), 0)
    return (None if state == 3 else state), -1.0


def momentum(state, action, rng):
    """The position is all that is seen, and the last push moves it once more."""
    position, push = state
    position += push + (push := 1 if action == "r" else -1) + rng.choice((-1, 1))
    return (None if abs(position) > 6 else (position, push)), 1.0


class Hiding(Tiny):
    def observe(self, state):
        return super().observe(state[0])


CORRIDOR = Tiny(switched, label=lambda state: "s")
BALANCE = Hiding(momentum, start=lambda rng: (0, 0))


@pytest.mark.parametrize("name", ["adaptive", "model-based"])
@pytest.mark.parametrize("gamma", [0.5, 0.99])
def test_planning_gives_the_exact_values_of_a_deterministic_world(name, gamma):
    decisions = by_label(trained(Tiny(line), 20, name, gamma=gamma))
    exact = {"2": 10, "1": -1 + gamma * 10, "0": -1 + gamma * (-1 + gamma * 10)}
    assert {label: decision.values["r"] for label, decision in decisions.items()} == pytest.approx(exact)
    assert all(decision.probabilities == {"r": 1.0} for decision in decisions.values())


def test_lambda_return_makes_the_documented_update():
    learner = trained(Tiny(line, actions="r", start=lambda rng: 1), 1, "lambda-return")
    step = 2**-0.6
    last = 5 + step * (10 - 5)
    first = 5 + step * (-1 + 0.9 * (0.9 * 10 + 0.1 * last) - 5)
    assert dict(learner.table.save()) == {"2": {"r": pytest.approx(last)}, "1": {"r": pytest.approx(first)}}


@pytest.mark.parametrize("name", [name for name, entry in LEARNERS.items() if not entry.uses_solver])
def test_every_step_counts_as_a_visit(name):
    learner = make_learner(name, {}, None)
    steps = sum(len(actions) for actions, _ in CORRIDOR.train(learner, 30))
    assert by_label(learner)["s"].visits == steps


@pytest.mark.parametrize(
    ("world", "in_doubt", "aliased"),
    [(Tiny(line), False, False), (Tiny(slippery), False, False), (CORRIDOR, True, True), (BALANCE, True, False)],
)
def test_the_evidence_tells_chance_from_hidden_state(world, in_doubt, aliased):
    evidence = trained(world, 300).control.evidence
    assert (evidence.in_doubt(), evidence.aliased()) == (in_doubt, aliased)


def test_an_abstraction_that_renames_states_changes_no_episode():
    plain, renamed = Tiny(slippery), Tiny(slippery, label=lambda state: f"cell({9 - state})")
    assert plain.train(make_learner("adaptive", {}, None), 50) == renamed.train(make_learner("adaptive", {}, None), 50)


def test_an_abstraction_that_drops_an_irrelevant_fact_is_planned_on():
    def move(state, action, rng):
        cell, reward = slippery(state[0], action, rng)
        return (None if cell is None else (cell, rng.randrange(2))), reward

    learner = trained(Tiny(move, label=lambda state: str(state[0]), start=lambda rng: (0, 0)), 300, gamma=1.0)
    assert learner.control.race.planner_leads
    assert by_label(learner)["0"].values["r"] == pytest.approx(11 - 3 / 0.7, abs=0.4)


@pytest.mark.parametrize("seed", range(5))
def test_the_policy_is_random_where_every_fixed_one_loops(seed):
    right = by_label(trained(CORRIDOR, 100, seed=seed))["s"].probabilities["r"]
    steps = 2 * (2 - right) / (right * (1 - right))
    assert steps < 12.5  # The least possible is 11.66.


@pytest.mark.parametrize("seed", range(5))
def test_a_random_policy_leaves_out_a_fatal_action(seed):
    def move(state, action, rng):
        if action == "x":
            return None, 0.0
        return (after := switched(state, action, rng)[0]), float(after is None)

    decision = by_label(trained(Tiny(move, "lrx", lambda state: "s"), 100, seed=seed))["s"]
    assert decision.probabilities.keys() == {"l", "r"}


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("cost", "expected"), [(1.0, "narrow"), (6.0, "broad")])
def test_the_narrower_action_is_preferred_unless_it_is_worse(seed, cost, expected):
    def move(state, action, rng):
        return (state - 1 or None), (-cost if action == "0" else -1.0) + (30.0 if state == 1 else 0.0)

    def groups(state):
        return {"broad": tuple("123456"[:state]), "narrow": ("0",)}

    world = Tiny(move, label=lambda state: "s", start=lambda rng: rng.randint(2, 4), groups=groups)
    assert by_label(trained(world, 300, seed=seed))["s"].probabilities == {expected: 1.0}


def test_the_only_way_to_win_is_kept_though_it_sometimes_loses():
    def move(state, action, rng):
        return (state, 0.0) if action == "l" else (None, float(state > 0))

    world = Tiny(move, label=lambda state: "s", start=lambda rng: rng.randrange(8), limit=5)
    world.train(learner := Returns(0.9), 80)
    assert by_label(learner)["s"].probabilities.get("r", 0) > 0.5


def test_a_detour_counts_as_circling_and_is_cut_from_the_return():
    world = Tiny(line)
    start, middle = world.observe(0), world.observe(1)
    path = [
        Transition(start, "r", "r", -1.0, middle),
        Transition(middle, "l", "l", -1.0, start),
        Transition(start, "r", "r", -1.0, middle),
        Transition(middle, "r", "r", 10.0, None),
    ]
    graph = EpisodeGraph(path, 0.5, lambda seen: 4.0 if seen else 0.0)
    targets = {(step.seen.row[0], step.abstract): target for step, target, _ in graph.targets()}
    assert targets == pytest.approx({("1", "r"): 10, ("0", "r"): -1 + 0.5 * (0.9 * 10 + 0.1 * 4), ("1", "l"): -2})
    assert list(graph.best_path()) == path[2:]


@pytest.mark.parametrize(("planner", "other", "planner_ends_ahead"), [(1, 5, False), (5, 1, True)])
@pytest.mark.parametrize("favoured", [True, False])
def test_real_returns_overrule_the_favourite_and_the_loser_seldom_acts(planner, other, planner_ends_ahead, favoured):
    race, rng, acted = Race(planner_leads=favoured), Random(0), []
    for _ in range(1000):
        acted.append(race.planner_acts())
        race.record(rng.gauss(planner if acted[-1] else other, 1), acted[-1])
        race.choose_leader(favoured)
    assert race.planner_leads == planner_ends_ahead
    assert acted.count(not planner_ends_ahead) < 40


@pytest.mark.parametrize("world", [Tiny(slippery), CORRIDOR, BALANCE])
def test_a_learner_restored_from_json_after_every_episode_does_exactly_the_same(world):
    whole, part, history = make_learner("adaptive", {}, None), make_learner("adaptive", {}, None), []
    for number in range(120):
        history += world.train(part, 1, first=number)
        values, saved = msgspec.json.decode(msgspec.json.encode((part.table.save(), part.save())))
        part = make_learner("adaptive", {}, None)
        part.table.load(values)
        part.load(saved)
    assert history == world.train(whole, 120)
    assert msgspec.json.encode(part.save()) == msgspec.json.encode(whole.save())
    assert part.policy().rows == whole.policy().rows
    assert (whole.control.trials.best is not None) >= (world is BALANCE)


NOISY = {
    "one state": lambda state, action, rng: (0, rng.gauss(1 if action == "r" else 0.7, 1)),
    "a ring": lambda state, action, rng: ((state + 1) % 2, rng.gauss(1 if action == "r" else 0.6, 1)),
    "paid a step later": lambda state, action, rng: (int(action == "r"), rng.gauss(0.6 + 0.4 * state, 1)),
    "a rare prize": lambda state, action, rng: (0, 10 * (rng.random() < 0.2) if action == "r" else 1),
}


@pytest.mark.parametrize("move", NOISY.values(), ids=NOISY)
def test_the_better_of_two_noisy_actions_is_found_with_every_seed(move):
    for seed in range(6):
        learner = trained(Tiny(move, limit=10), 200, seed=seed)
        assert all(decision.probabilities == {"r": 1} for decision in by_label(learner).values())


def test_a_noisy_reward_that_changes_is_followed():
    learner = trained(Tiny(NOISY["one state"], limit=10), 300)
    Tiny(lambda state, action, rng: (0, rng.gauss(0 if action == "r" else 0.7, 1)), limit=10).train(
        learner, 50, first=300
    )
    assert by_label(learner)["0"].probabilities == {"l": 1}


def test_learning_with_confidence_bounds_goes_on_alike_after_saving():
    world = Tiny(NOISY["a ring"], limit=10)
    learner = trained(world, 60)
    restored = make_learner("adaptive", {}, None)
    restored.table.load(learner.table.save())
    restored.load(msgspec.json.decode(msgspec.json.encode(learner.save())))
    restored.table.deviation()
    assert world.train(restored, 30, first=60) == world.train(learner, 30, first=60)


def test_q_learning_counts_a_short_step_as_a_whole_one_once_it_circles():
    learner = make_learner("q-learning", {"alpha": 1, "gamma": 0}, None)
    seen = Tiny(line).observe(0)
    learner.begin_episode(Random(0))
    values = []
    for _ in range(3):
        learner.update(Transition(seen, "l", "l", -0.25, seen, duration=0.25))
        values.append(learner.table[seen.row]["l"])
    assert values == [-0.25, -0.25, -1]
