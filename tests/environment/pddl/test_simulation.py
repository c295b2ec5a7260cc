"""PDDL worlds do what independent simulators do, and pay what the docs say."""

import pickle
from collections import Counter
from copy import copy, deepcopy
from itertools import permutations
from random import Random

import pytest
from pddl_oracle import BruteForce, Plado, walk_beside
from random_domains import RandomDomain

from asprl.environment.exact import enumerate_world
from asprl.environment.pddl import actions, open_pddl, simulator
from asprl.environment.pddl.database import Database
from asprl.environment.session import Session
from asprl.errors import AsprlError
from asprl.programs import ENCODINGS
from asprl.records import Episode

SHIPPED = ENCODINGS / "pddl"
TRAINING, EVALUATION = Episode(0, 1), Episode(0, 1, 1)


@pytest.fixture
def world_of(tmp_path):
    def make(domain, problem):
        (tmp_path / "domain.pddl").write_text(f"(define (domain d) {domain})")
        (tmp_path / "p.pddl").write_text(f"(define (problem p) (:domain d) {problem})")
        return open_pddl(str(tmp_path / "p.pddl"), {})

    return make


def random_worlds(folder, seeds):
    for seed in seeds:
        world = open_pddl(str(RandomDomain(Random(seed), plain=seed % 3 == 0).write(folder)), {})
        if world.start_of(world.problems[0]).actions:
            yield world


@pytest.mark.parametrize(
    "witness, name",
    [(Plado, "cafe/training/p13"), (Plado, "cafe/testing/guests-30"), (BruteForce, "dishes/training/p07")],
)
def test_shipped_worlds_agree_with_another_simulator(witness, name):
    walk_beside(witness, open_pddl(str(SHIPPED / f"{name}.pddl"), {}), Random(0), 100)


@pytest.mark.parametrize("small, seeds", [(0, range(40)), (10**6, range(40, 60))], ids=["traced", "listed again"])
def test_random_domains_agree_with_brute_force(tmp_path, monkeypatch, small, seeds):
    monkeypatch.setattr(simulator, "_SMALL", small)
    walks = [walk_beside(BruteForce, world, Random(0), 10) for world in random_worlds(tmp_path, seeds)]
    assert len(walks) > len(seeds) / 2


@pytest.mark.parametrize("name", ["cafe/training/p06", "dishes/training/p04"])
def test_a_listing_holds_the_states_and_outcomes_of_the_world(name):
    world = open_pddl(str(SHIPPED / f"{name}.pddl"), {})
    start = world.reset(TRAINING)
    listing = world.listing(start, 10_000)
    states = [world.state_of(state.facts, start.fixed) for state in listing.states]
    assert states[0] == start
    assert states == listing.states
    assert list(map(world.is_goal, states)) == listing.success.tolist()
    pairs = [(state, action) for state in states for action in state.actions]
    listed = Counter()
    for pair, chance, successor in zip(listing.outcome_pair, listing.chances, listing.outcome_state, strict=True):
        listed[*pairs[pair], states[successor]] += chance
    assert listed == {(*pair, outcome.state): p for pair in pairs for p, outcome in world.outcomes(*pair)}
    assert world.listing(start, len(states) - 1) is None


def test_a_large_world_is_refused_an_exact_analysis():
    world = open_pddl(str(SHIPPED / "dishes/testing"), {})
    with pytest.raises(AsprlError, match="too large"):
        enumerate_world(world, "dishes")


@pytest.mark.parametrize("body", ["(and (on ?x) (or (next ?x ?y) STEP))", "(or (and (on ?x) (next ?x ?y)) STEP)"])
def test_a_derived_fact_costs_one_join_wherever_the_or_stands(world_of, monkeypatch, body):
    body = body.replace("STEP", "(exists (?z) (and (reach ?x ?z) (next ?z ?y)))")
    links = " ".join(f"(next o{n} o{n + 1})" for n in range(29))
    world = world_of(
        f"""(:predicates (next ?x ?y) (on ?x) (reach ?x ?y) (won)) (:derived (reach ?x ?y) {body})
        (:action flip :parameters (?x) :precondition (on ?x) :effect (not (on ?x)))""",
        f"(:objects {' '.join(f'o{n}' for n in range(30))}) (:init (on o0) (on o10) {links}) (:goal (won))",
    )
    results = []
    query = Database.query

    def counting(*arguments, **keywords):
        found = query(*arguments, **keywords)
        return lambda *given: (results.append(result) or result for result in found(*given))

    monkeypatch.setattr(Database, "query", counting)
    reached = [fact for fact in world.reset(TRAINING).facts if fact.startswith("reach")]
    assert len(reached) == 29 + 19 == sum(result[0] == "reach" for result in results)


def test_a_state_can_be_made_of_fewer_objects():
    world = open_pddl(str(SHIPPED / "dishes/training/p03.pddl"), {})
    fixed = frozenset(fact for fact in world.reset(TRAINING).fixed if "glass1" not in fact)
    state = world.state_of(["clean(pot1)"], fixed)
    assert state.actions == ("shelve(pot1)",)
    [(_, outcome)] = world.outcomes(state, "shelve(pot1)")
    assert outcome.success


def test_outcomes_come_as_often_as_stated(world_of):
    world = world_of(
        """(:predicates (a) (b) (c) (done))
        (:action roll :effect (and (probabilistic 0.2 (a) 1/2 (and (b) (probabilistic .5 (c)))) (done)))""",
        "(:goal (done))",
    )
    counts = Counter()
    for number in range(4000):
        world.reset(Episode(3, number))
        counts["".join(world.step("roll").state.facts[:-1])] += 1 / 4000
    assert counts == pytest.approx({"a": 0.2, "b": 0.25, "bc": 0.25, "": 0.3}, abs=0.025)


@pytest.mark.parametrize(
    "effect, expected",
    [
        ("(oneof (a) (and) (and) (and (b) (c)))", {"a": 1 / 4, "": 1 / 2, "bc": 1 / 4}),
        ("(oneof (a) (oneof (b) (c)))", {"a": 1 / 2, "b": 1 / 4, "c": 1 / 4}),
        ("(and (oneof (a) (b)) (oneof (b) (c)))", {"ab": 1 / 4, "ac": 1 / 4, "b": 1 / 4, "bc": 1 / 4}),
        ("(and (when (a) (oneof (a) (b))) (when (not (a)) (oneof (c) ())))", {"c": 1 / 2, "": 1 / 2}),
        ("(probabilistic 0.6 (oneof (a) (b) (when (a) (c))))", {"a": 0.2, "b": 0.2, "": 0.6}),
    ],
)
def test_the_effects_of_a_oneof_are_equally_likely(world_of, effect, expected):
    world = world_of(
        f"(:requirements :non-deterministic) (:predicates (a) (b) (c) (done)) (:action roll :effect {effect})",
        "(:goal (done))",
    )
    chances = Counter()
    for chance, outcome in world.outcomes(world.reset(TRAINING), "roll"):
        chances["".join(outcome.state.facts)] += chance
    assert chances == pytest.approx(expected)
    assert world.has_chance()


def test_actions_of_one_name_may_differ_in_arity(world_of):
    world = world_of(
        """(:predicates (at ?x)) (:action go :parameters (?x ?y) :precondition (at ?x) :effect (at ?y))
        (:action go :parameters (?x) :precondition (at ?x) :effect (not (at ?x)))""",
        "(:objects a b) (:init (at a)) (:goal (at b))",
    )
    assert world.reset(TRAINING).actions == ("go(a,a)", "go(a,b)", "go_1(a)")
    assert world.plan(["go(a,b)", "go_1(a)"]).text == "(go a b)\n(go a)\n"


def test_chances_too_many_to_list_can_still_be_played(world_of):
    world = world_of(
        "(:predicates (up ?x)) (:action toss :effect (forall (?x) (probabilistic 0.5 (up ?x))))",
        f"(:objects {' '.join(f'c{i}' for i in range(200))}) (:goal (forall (?x) (up ?x)))",
    )
    start = world.reset(TRAINING)
    assert 70 < len(world.step("toss").state.facts) < 130
    with pytest.raises(AsprlError, match="outcomes"):
        world.outcomes(start, "toss")


ROADS = """(:predicates (at ?x) (road ?x ?y) (rested)) (:functions (total-cost) (length ?x ?y) - number)
    (:action drive :parameters (?x ?y) :precondition (and (at ?x) (road ?x ?y))
      :effect (and (not (at ?x)) (at ?y) (increase (total-cost) (* 2 (length ?x ?y)))))
    (:action rest :parameters (?x ?y) :precondition (and (at ?x) (road ?x ?y)) :effect (rested))"""


def test_a_step_costs_its_action_cost_and_a_dead_end_more_than_any_episode(world_of):
    world = world_of(
        ROADS,
        """(:objects a b c) (:init (at a) (road a b) (= (length a b) 2.5) (road a c) (= (total-cost) 0)
        (= (length a c) 7)) (:goal (at b)) (:metric minimize (total-cost))""",
    )
    start = world.reset(EVALUATION)
    assert {'length(a,b,"2.5")', "length(a,c,7)"} < start.fixed
    ends = {action: world.outcomes(start, action)[0][1] for action in start.actions}
    assert (ends["drive(a,b)"].reward, ends["drive(a,b)"].success, ends["rest(a,b)"].reward) == (-5, True, 0)
    assert ends["drive(a,c)"].terminated and not ends["drive(a,c)"].success
    assert ends["drive(a,c)"].reward == -14 - 14 * world.max_steps


def test_an_action_whose_cost_has_no_value_is_not_applicable(world_of):
    world = world_of(ROADS, "(:objects a b c) (:init (at a) (road a b) (road a c) (= (length a b) 1)) (:goal (at b))")
    start = world.reset(TRAINING)
    assert start.actions == ("drive(a,b)", "rest(a,b)", "rest(a,c)")
    assert world.listing(start, 10).states[0] == start


def test_rewards_go_with_their_outcomes_and_the_goal(world_of):
    world = world_of(
        """(:predicates (won))
        (:action bet :effect (probabilistic 0.25 (and (won) (increase (reward) 3)) 0.75 (decrease reward 2)))""",
        "(:goal (won)) (:goal-reward 10) (:metric maximize reward)",
    )
    outcomes = world.outcomes(world.reset(TRAINING), "bet")
    assert [(p, outcome.reward, outcome.success) for p, outcome in outcomes] == [(0.25, 13, True), (0.75, -2, False)]


def test_the_step_limit_grows_with_the_problem_unless_it_is_set():
    limits = []
    for name in ("training/p01", "testing/dishes-60"):
        world = open_pddl(str(SHIPPED / f"dishes/{name}.pddl"), {})
        for episode in (TRAINING, EVALUATION):
            world.reset(episode)
            limits.append(world.max_steps)
    assert limits == [100, 1000, 600, 3600]
    world.limit(7)
    world.reset(EVALUATION)
    assert world.max_steps == 7


@pytest.mark.parametrize("chance, least, most", [(0.000_001, 1000, 1000), (0, 200, 202)])
def test_circling_is_cut_short_unless_it_waits_for_a_rare_outcome(world_of, chance, least, most):
    world = world_of(f"(:predicates (won)) (:action try :effect (probabilistic {chance} (won)))", "(:goal (won))")
    session = Session(world)
    outcome, total = session.reset(EVALUATION), 0
    while not outcome.truncated:
        outcome = session.step("try")
        total += outcome.reward
    assert least <= session.steps <= most
    assert total == -1000


def test_training_starts_with_the_small_problems_and_evaluation_draws_all():
    world = open_pddl(str(SHIPPED / "dishes/training"), {})

    def sizes(episodes):
        return {sum(fact.startswith("goal") for fact in world.reset(episode).fixed) for episode in episodes}

    assert sizes(Episode(seed, number) for seed in range(5) for number in range(1, 11)) == {1}
    assert sizes(Episode(0, number) for number in range(500, 600)) == {1, 2, 3, 4, 5, 6}
    assert sizes(Episode(0, 1, trial) for trial in range(1, 100)) == {1, 2, 3, 4, 5, 6}
    assert len(world.starts(TRAINING)) == 8


def test_an_episode_is_the_same_alone_or_between_others():
    def play(world, disturb):
        rng, states = Random(0), [world.reset(Episode(4, 600))]
        while states[-1].actions:
            disturb(states[0])
            states.append(world.step(rng.choice(states[-1].actions)).state)
        return states

    world = open_pddl(str(SHIPPED / "dishes/testing"), {})
    alone = play(copy(world), lambda start: None)
    assert play(world, lambda start: world.outcomes(start, start.actions[0])) == alone


@pytest.mark.parametrize("duplicate", [deepcopy, lambda world: pickle.loads(pickle.dumps(world))])
def test_a_copy_made_during_an_episode_goes_on_like_the_original(duplicate):
    world = open_pddl(str(SHIPPED / "dishes/training/p08.pddl"), {})
    state = world.reset(EVALUATION)
    state = world.step(state.actions[0]).state
    other = duplicate(world)
    while state.actions:
        outcome = other.step(state.actions[-1])
        assert outcome == world.step(state.actions[-1])
        state = outcome.state


@pytest.mark.parametrize(
    "problem, reason", [("(:init (a) (b)) (:goal (b))", "the goal holds"), ("(:goal (b))", "no action is applicable")]
)
def test_a_problem_that_ends_at_once_has_no_episode(world_of, problem, reason):
    world = world_of("(:predicates (a) (b)) (:action go :precondition (a) :effect (b))", problem)
    with pytest.raises(AsprlError, match=reason):
        world.reset(TRAINING)


PACKING = """(:types box item) (:constants i0 - item)
    (:predicates (loose ?i - item) (empty ?b - box) (in ?i - item ?b - box) (heavy ?i - item) (paired ?i - item))
    (:action pack :parameters (?i ?j - item ?b - box) :precondition (and (loose ?i) (loose ?j) (empty ?b))
      :effect (and (not (loose ?i)) (not (loose ?j)) (not (empty ?b)) (in ?i ?b) (in ?j ?b) (paired ?i)))
    (:action unpack :parameters (?i - item ?b - box) :precondition (in ?i ?b)
      :effect (and (not (in ?i ?b)) (loose ?i) (empty ?b)))"""


def packing(items, boxes, goal="(in i1 b1)"):
    things, places = [f"i{n}" for n in range(items)], [f"b{n}" for n in range(boxes)]
    facts = [f"(loose {name})" for name in things] + [f"(empty {name})" for name in places]
    objects = f"{' '.join(things[1:])} - item {' '.join(places)} - box"
    return f"(:objects {objects}) (:init (heavy i2) {' '.join(facts)}) (:goal {goal})"


def test_millions_of_actions_among_interchangeable_objects_become_a_few(world_of):
    world = world_of(PACKING, packing(300, 300))
    # i0 is a constant, i1 and b1 are in the goal, and i2 is heavy. Two of the other items make a further pair.
    assert len(world.reset(TRAINING).actions) == (4 * 4 + 1) * 2
    assert world.step("pack(i1,i10,b1)").success


def test_every_action_left_out_mirrors_one_that_is_listed(world_of, monkeypatch):
    problem = packing(6, 3, "(and (in i1 b1) (in i1 b0) (in i1 b2) (or (paired i3) (loose i3)))")
    world, rng = world_of(PACKING, problem), Random(1)
    full = [world.reset(TRAINING)]
    taken = []
    monkeypatch.setattr(actions, "MAX_LISTED", 20)
    reduced = [copy(world).reset(TRAINING)]
    small = copy(world)
    small.reset(TRAINING)
    while len(taken) < 12 and reduced[-1].actions:
        taken.append(rng.choice(reduced[-1].actions))
        reduced.append(small.step(taken[-1]).state)
        assert copy(world).state_of(reduced[-1].facts, reduced[-1].fixed) == reduced[-1]
    monkeypatch.undo()
    full += [world.step(action).state for action in taken]

    def renamed(texts, names):
        words = (text.replace("(", ",").rstrip(")").split(",") for text in texts)
        return {tuple(names.get(word, word) for word in parts) for parts in words}

    renamings = [
        dict(zip(["i4", "i5", "b0", "b1", "b2"], items + boxes, strict=True))
        for items in permutations(["i4", "i5"])
        for boxes in permutations(["b0", "b1", "b2"])
    ]
    for whole, part in zip(full, reduced, strict=True):
        symmetries = [names for names in renamings if renamed(whole.facts, names) == renamed(whole.facts, {})]
        assert set().union(*(renamed(part.actions, names) for names in symmetries)) == renamed(whole.actions, {})
        if sum(action.startswith("pack") for action in whole.actions) <= 20:
            assert part == whole
    assert {len(part.actions) < len(whole.actions) for whole, part in zip(full, reduced, strict=True)} == {True, False}


def test_too_many_distinct_actions_are_refused(world_of):
    chain = " ".join(f"(next o{n} o{n + 1})" for n in range(999))
    world = world_of(
        "(:predicates (next ?x ?y) (done)) (:action pick :parameters (?x ?y ?z) :effect (done))",
        f"(:objects {' '.join(f'o{n}' for n in range(1000))}) (:init {chain}) (:goal (done))",
    )
    with pytest.raises(AsprlError, match="more than 200,000 applicable actions") as refusal:
        world.reset(TRAINING)
    assert refusal.value.code == "too_large"
