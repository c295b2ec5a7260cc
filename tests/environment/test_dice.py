"""Steps of worlds in ASP whose chances are independent, against plain clingo and against listing and sampling."""

from collections import Counter
from copy import deepcopy
from itertools import product
from math import prod
from pathlib import Path
from random import Random

import clingo
import pytest
from known_distributions import distance

from asprl import limits
from asprl.abstraction_service.solver import LocalSolver
from asprl.environment.asp_world import WorldRules, open_asp
from asprl.errors import AsprlError
from asprl.records import Episode

LAMPS = """#const n = 3.
fixed(lamp(1..n)). start(lit(1..n)) :- starting.
admissible(wait). admissible(mend(L)) :- lamp(L).
next(lit(L)) :- chance(holds(L),_), lit(L).
next(lit(L)) :- does(mend(L)).
"""
DIE = "1 { chance(blows(L),L); chance(holds(L),4) } 1 :- lamp(L), does(_)."
FREE = "{ blows(L) : lamp(L) } :- does(_)."
BLOWS = "chance(blows(L),L) :- blows(L)."
HOLDS = "chance(holds(L),4) :- lamp(L), not blows(L)."
INDEPENDENT = {
    "plain": DIE + "reward(-1,L) :- chance(blows(L),_).",
    "equals": "{ chance(blows(L),2); chance(holds(L),3) } = 1 :- lit(L), does(wait;mend(_)), not does(mend(L)).",
    "conditions": "1 { chance(holds(L),5); chance(to(L,M),M) : lamp(M), M != L } 1 :- lit(L), #count { M : lit(M) } > 0"
    ". next(lit(M)) :- chance(to(_,M),_).",
    "intervals": DIE + "1 { chance(roll(-1..1;ten),2) } 1 :- does(_). reward(R) :- chance(roll(R),_), R < ten.",
    "one side, and weight 0": "1 { chance(blows(L),L-1); chance(holds(L),2) } 1 :- lamp(L). 1 { chance(a,3) } 1.",
    "a die twice": "1 { chance(blows(L),1); chance(holds(L),2) } 1 :- lamp(L), lamp(M), does(_).",
    "negation": DIE + "next(dark(L)) :- lamp(L), not next(lit(L)). reward(1) :- not chance(blows(_),_).",
    "a count of sides": DIE + "reward(N) :- N = #count { L : chance(blows(L),_), lit(L) }.",
    "a constraint on the state": DIE + ":- lit(L), not lamp(L).",
    "a disjunction": "chance(blows(L),L); chance(holds(L),4) :- lamp(L), does(_).",
    "a guess with weights": "1 { blows(L); holds(L) } 1 :- lamp(L)." + BLOWS + "chance(holds(L),4) :- holds(L).",
    "a free guess": FREE + BLOWS + "fine(L) :- lamp(L), not blows(L). chance(holds(L),4) :- fine(L)."
    "next(smoke(L)) :- blows(L). reward(-1,L) :- blows(L).",
    "at most one guess": "{ to(L,1..2) } 1 :- lamp(L). chance(to(L,M),M) :- to(L,M). next(lit(M)) :- to(_,M)."
    "chance(holds(L),9) :- lamp(L), not to(L,_).",
}
# The sampler takes the dice that these read as one part, and so draws them in another way.
GATHERED = {
    "a count": DIE + "reward(N) :- N = #count { L : next(lit(L)) }.",
    "a sum and a maximum": DIE + "reward(N,a) :- N = #sum { L : chance(blows(L),_); -2,L : next(lit(L)) }."
    "reward(N,b) :- N = #max { 0; L : next(lit(L)) }.",
    "a spreading": DIE + "next(hot(L)) :- chance(blows(L),_). next(hot(L+1)) :- next(hot(L)), lamp(L).",
    "all of them": DIE + "reward(9) :- next(lit(L)) : lamp(L).",
}
ENTANGLED = {
    "a constraint": DIE + ":- chance(blows(1),_), chance(blows(2),_).",
    "a constraint on what follows": DIE + "next(dark) :- not next(lit(2)). :- next(dark), next(lit(3)).",
    "a chance after a chance": DIE + "1 { chance(pops(L),1); chance(fades(L),5) } 1 :- chance(blows(L),_).",
    "a derived weight": DIE + "chance(rare,7) :- chance(blows(2),_).",
    "a side that is certain": DIE + "chance(blows(2),2) :- lit(2).",
    "a shared side": "1 { chance(blows(L),1); chance(holds(L),2); chance(storm,3) } 1 :- lamp(L), does(_).",
    "at most one": "{ chance(blows(L),2); chance(holds(L),3) } 1 :- lamp(L), does(_).",
    "at least one": "1 { chance(blows(L),2); chance(holds(L),3) } :- lamp(L), does(_).",
    "another guess": DIE + "{ next(dark) } :- does(mend(_)).",
    "a guess by negation": DIE + "next(a) :- not next(b). next(b) :- not next(a).",
    "a preference": DIE + ":~ chance(blows(1),_). [1]",
    "an odd loop": DIE + "odd :- chance(blows(3),_), not odd.",
    "a contradiction": DIE + "-loud. loud :- chance(blows(3),_).",
    "a side without a weight": FREE + HOLDS,
    "a side with two weights": FREE + BLOWS + HOLDS + "chance(twice(L),3) :- blows(L).",
    "a weight of two guesses": FREE + BLOWS + HOLDS + "chance(both,9) :- blows(1), blows(2).",
    "a weight of no guess": FREE + BLOWS + "chance(holds(L),4) :- lamp(L), not blows(_).",
    "a guess that is certain": FREE + BLOWS + HOLDS + "blows(2) :- lit(2).",
    "a guess that follows": FREE + BLOWS + HOLDS + "blows(2) :- blows(3).",
    "a disjunction with an interval": "chance(blows(2..3),2); chance(holds(2),3) :- does(_).",
}
CASES = INDEPENDENT | GATHERED | ENTANGLED


@pytest.fixture(scope="module")
def solver():
    return LocalSolver("clingo", guarded=False)


def opened(rules, solver, **parameters):
    Path("world.lp").write_text(LAMPS + rules)
    return open_asp("world.lp", parameters, solver)


def by_clingo(text, state, action):
    """Return the probability of each pair of next facts and reward."""
    control = clingo.Control(["0", "--warn=none", "--opt-mode=optN"])
    control.add(text + "".join(f" {fact}." for fact in (*state.all_facts(), f"does({action})")))
    control.ground()
    with control.solve(yield_=True) as models:
        answers = {frozenset(m.symbols(atoms=True)) for m in models if m.optimality_proven or not m.cost}
    weights = Counter()
    for atoms in answers:
        facts = frozenset(str(atom.arguments[0]) for atom in atoms if atom.name == "next")
        reward = sum(atom.arguments[0].number for atom in atoms if atom.name == "reward")
        weights[facts, reward] += prod(atom.arguments[1].number for atom in atoms if atom.name == "chance")
    return {outcome: weight / weights.total() for outcome, weight in weights.items() if weight}


def with_luck(world, action, luck):
    twin = deepcopy(world)
    twin.reseed(luck)
    return twin.step(action)


def played(world, episodes=2, steps=4):
    rng = Random(0)
    outcomes = []
    for number in range(episodes):
        state = world.reset(Episode(5, number))
        outcomes += [world.step(rng.choice(state.actions)) for _ in range(steps)]
    return outcomes


@pytest.mark.parametrize("name", CASES)
def test_steps_with_luck_have_the_distribution_of_plain_clingo(name, solver):
    world = opened(CASES[name], solver, n=3)
    state = world.reset(Episode(0, 1))
    truth = by_clingo(world.text, state, "mend(1)")
    world.reseed(0)  # Its copies then share its generator.
    outcomes = [with_luck(world, "mend(1)", luck) for luck in range(3000)]
    drawn = [(frozenset(outcome.state.facts), outcome.reward) for outcome in outcomes]
    assert set(drawn) <= set(truth)
    assert distance(drawn, truth) < 0.04
    assert (world._rules._dice_of(state, "mend(1)") is not None) == (name not in ENTANGLED)


@pytest.mark.parametrize(
    ("name", "most_listed"), [*product(INDEPENDENT | GATHERED, [limits.ANSWERS]), *product(INDEPENDENT, [4])]
)
def test_a_seed_gives_the_same_episode_thrown_as_listed_or_sampled(name, most_listed, solver, monkeypatch):
    monkeypatch.setattr(limits, "ANSWERS", most_listed)
    rules = f"{CASES[name]} limit({most_listed})."  # The sampler remembers what it made of a text.
    thrown = played(opened(rules, solver, n=3))
    monkeypatch.setattr(WorldRules, "_dice_of", lambda *_: None)
    assert thrown == played(opened(rules, solver, n=3))


@pytest.mark.parametrize("size", [10, 40])
def test_numbers_of_two_digits_are_thrown_in_the_same_order(size, monkeypatch):
    """Listed outcomes are sorted as text, and sampled ones as terms."""
    thrown = played(opened(INDEPENDENT["plain"], LocalSolver(), n=size), 1, 2)
    monkeypatch.setattr(WorldRules, "_dice_of", lambda *_: None)
    assert thrown == played(opened(INDEPENDENT["plain"], LocalSolver(), n=size), 1, 2)


def test_a_die_falls_alike_whichever_others_an_action_brings(solver):
    world = opened(INDEPENDENT["equals"], solver, n=20)
    world.reset(Episode(0, 1))
    for luck in range(5):
        waited = set(with_luck(world, "wait", luck).state.facts)
        assert set(with_luck(world, "mend(1)", luck).state.facts) == waited | {"lit(1)"}


def test_a_copy_goes_on_as_its_original_and_a_reset_ends_other_luck(solver):
    world = opened(DIE, solver, n=6)
    usual = played(world)
    world.reset(Episode(0, 1))
    twin = deepcopy(world)
    assert [twin.step("wait") for _ in range(3)] == [world.step("wait") for _ in range(3)]
    world.reseed(7)
    assert played(world) == usual


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("1 { chance(a,-1); chance(b,2) } 1 :- does(_).", "chance needs an integer of at least 0, not -1"),
        ("1 { chance(a,0); chance(b,0) } 1 :- does(_).", "every outcome has weight 0"),
        (DIE + "1 { chance(a(L),1) : dark(L) } 1 :- does(_).", "has no answer set"),
        (DIE + "\nreward(W*2000000000) :- chance(_,W).", r"world.lp:7: an integer passed 32 bits"),
        ("\n1 { chance(a,L*2000000000); chance(b,1) } 1 :- lamp(L), L = 3, does(_).", r"world.lp:7: an integer passed"),
    ],
)
def test_a_fault_in_a_throw_is_named(rules, message, solver):
    world = opened(rules, solver)
    world.reset(Episode(0, 1))
    with pytest.raises(AsprlError, match=message):
        world.step("wait")
