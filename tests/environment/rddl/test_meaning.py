"""RDDL means what it does in pyRDDLGym."""

from collections import Counter
from math import comb
from random import Random

import numpy as np
import pytest
from rddl_files import small_world, state
from rddl_oracle import Comparison
from support import world

from asprl.environment.rddl.batch import BatchSimulator
from asprl.environment.session import Session
from asprl.errors import AsprlError
from asprl.records import Episode

ON = state("on(thing)", "bool", "false")
TOGGLES = "on'(?t) = on(?t) ~= poke(?t);"
ONE_A_STEP = "max-nondef-actions = 1;"


def compared(opened, steps=12, **options):
    [instance] = opened.instances
    Comparison(instance).walk(steps, **options)


def played(opened, choose, episode=1):
    session = Session(opened)
    outcomes = [session.reset(Episode(0, episode))]
    while not (outcomes[-1].terminated or outcomes[-1].truncated):
        outcomes.append(session.step(choose(outcomes[-1].state)))
    return outcomes


@pytest.mark.parametrize("name", ["garden/training/beds-6.rddl", "bikes/training/stations-4.rddl"])
def test_the_shipped_domains_agree(name):
    compared(world(name), 20)
    compared(world(name), 2, samples=200)


def test_logic_numbers_and_aggregations_agree():
    fluents = f"""{ON} {state("n(thing)", "int", 2)} {state("x(thing)", "real", 0.25)} {state("tally", "int", 0)}
        lit : {{ derived-fluent, int }}; jolt(thing) : {{ interm-fluent, bool, level = 1 }};"""
    cpfs = """
        lit = sum_{?t : thing} on(?t);
        jolt(?t) = poke(?t) | Bernoulli(0.2 + lit / 10);
        on'(?t) = (jolt(?t) <=> (on(?t) => exists_{?u : thing} [?u ~= ?t & on(?u)])) | forall_{?u : thing} [n(?u) > 5];
        n'(?t) = mod[n(?t) * 3 + jolt(?t) - div[lit, 2], 7] + sgn[x(?t)] + (if (on'(?t)) then 100 else -100) * jolt(?t);
        x'(?t) = -x(?t) / (1 + lit) + (avg_{?u : thing} [SIZE(?u) * n(?u)]) / 100 - (max_{?u : thing} x(?u)) / 4;
        tally' = (prod_{?t : thing} [1 + on(?t)]) * 60 + (min_{?t : thing} n(?t)) + (lit >= 2) - (lit <= 1) + (lit < 3);
    """
    compared(small_world(fluents, cpfs, "tally' - tally + lit * (sum_{?t : thing} [2 * poke(?t) - x'(?t)])"), 18)


def test_functions_agree():
    calls = [f"{name}[x]" for name in ("abs", "sgn", "round", "floor", "ceil", "cos", "sin", "tan", "atan", "exp")]
    calls += [f"{name}[x]" for name in ("cosh", "sinh", "tanh")] + ["acos[x / 9]", "asin[x / 9]", "sqrt[up]"]
    calls += [f"{name}[x + 4]" for name in ("ln", "sqrt", "lngamma")] + ["gamma[x / 2 + 2]", "log[x + 4, 3]"]
    calls += [f"{name}[x, 1.5]" for name in ("min", "max", "fmod", "hypot")] + ["pow[x, 2]", "pow[2, x]", "pow[2, 3]"]
    fluents = state("x", "real", -2.5) + state("up", "bool", "true")
    fluents += "".join(state(f"y{index}", "real", 0) for index in range(len(calls)))
    cpfs = "x' = x + 0.875; up' = ~up;" + "".join(f"y{index}' = {call};" for index, call in enumerate(calls))
    compared(small_world(fluents, cpfs), 6)


def test_enumerations_and_objects_as_values_agree():
    fluents = f"""{state("paint(thing)", "hue", "@green")} {state("best", "hue", "@red")}
        {state("worst", "hue", "@red")} {state("die", "face", "@1")}
        {state("luck", "hue", "@red")} {state("seen(hue)", "int", 0)}
        NEXT(hue) : {{ non-fluent, hue, default = @red }}; WORTH(hue) : {{ non-fluent, int, default = 1 }};"""
    cpfs = """
        paint'(?t) = if (poke(?t)) then NEXT(paint(?t)) else switch (paint(?t)) {
            case @blue : Discrete(hue, @blue : 0.2, @red : 0.3, @green : 0.5), default : paint(?t) };
        seen'(?h) = seen(?h) + sum_{?t : thing} [paint(?t) == ?h];
        best' = argmax_{?h : hue} seen(?h);
        worst' = argmin_{?h : hue} [seen(?h) * WORTH(?h)];
        die' = UnnormDiscrete(face, @1 : 1 + seen(@red), @4 : 2);
        luck' = UnnormDiscrete_{?h : hue} [WORTH(?h) + seen(NEXT(?h))];
    """
    header = "NEXT(@red) = @green; NEXT(@green) = @blue; WORTH(@blue) = 5;"
    reward = "WORTH(best) + (die == @4) + seen(NEXT(luck))"
    compared(small_world(fluents, cpfs, reward, types="face : { @1, @4 };", header=header), 24)


def test_distributions_agree():
    real = ["Uniform(-1, 3)", "Normal(2, 9)", "Exponential(2)", "Weibull(2, 3)", "Gamma(2.5, 2)", "Beta(2, 5)"]
    real += ["Pareto(5, 2)", "Student(4)", "Gumbel(1, 2)", "Laplace(1, 2)", "max[-99, min[99, Cauchy(1, 2)]]"]
    real += ["Gompertz(2, 3)", "ChiSquare(3)", "Kumaraswamy(2, 5)", "DiracDelta(0.5)", "Normal(0, 1) - Normal(0, 1)"]
    whole = ["Poisson(3.5)", "Poisson(800)", "Binomial(9, 0.3)", "Binomial(4, 1)", "NegativeBinomial(3, 0.4)"]
    whole += ["Geometric(0.3)", "KronDelta(2)", "Bernoulli(0.5) + Bernoulli(0.5)", "sum_{?t : thing} Bernoulli(0.5)"]
    draws = {f"x{index}": draw for index, draw in enumerate(real + whole)}
    fluents = "".join(state(name, "real" if draw in real else "int", 0) for name, draw in draws.items())
    cpfs = "".join(f"{name}' = {draw};" for name, draw in draws.items())
    compared(small_world(fluents, cpfs), 1, samples=600, only_thresholds=False)


def test_a_branch_that_is_not_taken_does_no_harm():
    fluents = state("n", "int", 0) + state("x", "real", 0) + state("hit", "bool", "false")
    cpfs = """n' = mod[n + 1, 3]; hit' = n > 0 ^ Bernoulli(1 / n);
        x' = (if (n == 0) then 0 else 1 / n + ln[n]) + (if (n > 0) then Bernoulli(1 / n) else 2) + (n > 0) * (1 / n);"""
    with np.errstate(all="ignore"):
        compared(small_world(fluents, cpfs), 6)


def random_condition(rng, depth):
    def number():
        terms = [
            f"{rng.choice([1, 1, 2, -1, 0.5, 'n'])} * {random_condition(rng, 0)}" for _ in range(rng.randint(1, 3))
        ]
        total = " + ".join([*terms, *rng.sample(["(sum_{?h : hue} [pick(?h) + push(?h)])", "0", "0"], 1)])
        return rng.choice(["({})", "({})", "abs[{} - 1]", "min[{}, 2]", "(if (pick(@red)) then 1 else {})"]).format(
            total
        )

    if depth == 0:
        return rng.choice(["pick", "push", "pick", "push", "lit"]) + f"(@{rng.choice(['red', 'green', 'blue'])})"
    if rng.random() < 0.5:
        return f"({number()} {rng.choice(['<=', '<=', '>=', '==', '~=', '<'])} {rng.randint(1, 3)})"
    parts = [rng.choice(["", "~"]) + random_condition(rng, depth - 1) for _ in range(2)]
    return f"({parts[0]} {rng.choice(['|', '|', '=>', '<=>', '^'])} {parts[1]})"


@pytest.mark.parametrize("seed", range(20))
def test_exactly_the_legal_sets_can_be_chosen_and_no_choice_is_a_dead_end(seed):
    rng = Random(seed)
    fluents = state("lit(hue)", "bool", "false") + state("n", "int", 1)
    fluents += "".join(f"{name}(hue) : {{ action-fluent, bool, default = false }};" for name in ("pick", "push"))
    cpfs = "lit'(?h) = (pick(?h) ~= push(?h)) | Bernoulli(0.3); n' = -n;"
    conditions = "".join(f"{random_condition(rng, rng.randint(1, 2))};" for _ in range(rng.randint(1, 3)))
    section = rng.choice(["action-preconditions", "state-action-constraints"])
    most = f"max-nondef-actions = {rng.choice([2, 3, 'pos-inf'])};"
    opened = small_world(fluents, cpfs, sections=f"{section} {{ {conditions} }};", instance=most)
    comparison = Comparison(opened.instances[0])
    start = comparison.simulator.start
    if comparison.legal_sets(start, set()):
        comparison.walk(3)
    else:
        with pytest.raises(AsprlError, match=r"domain\.rddl:\d+: no set of actions is legal"):
            opened.reset(Episode(0, 1))


def test_a_budget_over_many_actions_is_kept():
    spent = "(sum_{?t : thing} [poke(?t) * (1 + on(?t))]) + (sum_{?t : thing} poke(?t))"
    budget = f"action-preconditions {{ {spent} <= 5; }};"
    compared(small_world(ON, TOGGLES, sections=budget, objects="o1, o2, o3, o4, o5"), 4)


def test_several_actions_are_chosen_one_at_a_time_and_the_horizon_counts_time_steps():
    opened = small_world(ON, TOGGLES, "1", instance="max-nondef-actions = 2;")
    outcomes = played(opened, lambda state: state.actions[0])
    assert outcomes[1].state.facts == ("chosen(poke(o1))",)
    assert outcomes[1].state.actions == ("poke(o2)", "poke(o3)", "noop")
    assert outcomes[2].state.facts == ("on(o1)", "on(o2)")
    assert [outcome.reward for outcome in outcomes[1:]] == [0, 1] * 6
    assert outcomes[-1].truncated and not outcomes[-1].terminated
    assert len(played(opened, lambda state: "noop")) == 1 + 6
    opened.limit(3)
    assert len(played(opened, lambda state: state.actions[0])) == 1 + 3


def test_time_passes_once_nothing_more_can_be_chosen():
    opened = small_world(ON, TOGGLES, "1", "action-preconditions { (sum_{?t : thing} poke(?t)) == 1; };")
    outcomes = played(opened, lambda state: state.actions[-1])
    assert {outcome.state.actions for outcome in outcomes} == {("poke(o1)", "poke(o2)", "poke(o3)")}
    assert [outcome.reward for outcome in outcomes[1:]] == [1] * 6


def test_an_action_that_changes_nothing_is_left_out_unless_it_is_needed():
    wait = "wait : { action-fluent, bool, default = false };"
    cpfs = "on'(?t) = poke(?t) ^ SIZE(?t) > 1;"
    assert small_world(ON + wait, cpfs).reset(Episode(0, 1)).actions == ("poke(o1)", "noop")
    rule = "action-preconditions { wait | exists_{?t : thing} [poke(?t) ^ SIZE(?t) > 1]; };"
    assert small_world(ON + wait, cpfs, sections=rule).reset(Episode(0, 1)).actions == ("poke(o1)", "wait")


def test_choosing_an_action_that_is_true_by_default_makes_it_false():
    fluents = state("lit", "bool", "false") + "shine : { action-fluent, bool, default = true };"
    compared(small_world(fluents, "lit' = shine;", instance=ONE_A_STEP))


@pytest.mark.parametrize("section", ["termination { n >= 2; };", "state-invariants { n < 2; };"])
def test_a_termination_or_a_broken_invariant_ends_the_episode(section):
    opened = small_world(state("n", "int", 0), "n' = n + 1;", "n", section)
    compared(opened)
    outcomes = played(opened, lambda state: "noop")
    assert [(o.reward, o.terminated, o.success) for o in outcomes[1:]] == [(0, False, False), (1, True, False)]


def test_the_discount_is_applied_by_time_steps():
    opened = small_world(ON, TOGGLES, "8", instance="discount = 0.5; max-nondef-actions = 2;")
    assert [o.reward for o in played(opened, lambda state: state.actions[0])[1:7]] == [0, 8, 0, 4, 0, 2]


def test_an_episode_depends_on_its_name_and_two_policies_meet_the_same_luck():
    def skies(opened, choose, episode):
        states = [outcome.state for outcome in played(opened, choose, episode)]
        return ["sky(sun)" in state.facts for state in states if not opened.is_between_choices(state)]

    opened = world("bikes/training/stations-8.rddl")
    idle = [skies(opened, lambda state: "noop", episode) for episode in (1, 2, 3)]
    assert [skies(world("bikes/training/stations-8.rddl"), lambda s: s.actions[0], e) for e in (3, 2, 1)] == idle[::-1]
    assert idle[0] != idle[1] != idle[2]


def test_one_column_of_luck_serves_a_whole_batch():
    batch = BatchSimulator(world("garden/testing/beds-30.rddl").instances[0].simulator.dynamics)
    chosen = batch.nothing_chosen(3)
    chosen[0, 2] = True
    states, rewards = batch.step(batch.start(3), chosen, batch.luck(np.random.default_rng(0), 1))
    assert (states.truths[1:] == states.truths[1:, :1]).all() and (states.truths != batch.start(3).truths).any()
    assert rewards.tolist() == pytest.approx([rewards[0], rewards[0], rewards[0] - 0.2])


@pytest.mark.parametrize(
    ("draw", "reason"),
    [
        ("Bernoulli(n / 2)", "Bernoulli takes a probability from 0 to 1"),
        ("Discrete(hue, @red : 0.5, @blue : 0.5 + (n > 2)) == @red", "Discrete takes probabilities that sum to 1"),
        ("Normal(0, 2 - n) > 0", "Normal takes a variance of at least 0"),
    ],
)
def test_a_parameter_out_of_range_is_refused_when_it_is_met(draw, reason):
    opened = small_world(state("n", "int", 2) + state("hit", "bool", "false"), f"n' = n + 1; hit' = {draw};")
    opened.reset(Episode(0, 1))
    opened.step("noop")
    with pytest.raises(AsprlError, match=rf"domain\.rddl:8: {reason}"):
        opened.step("noop")
    batch = BatchSimulator(opened.instances[0].simulator.dynamics)
    inputs = batch.nothing_chosen(2), batch.luck(np.random.default_rng(0), 2)
    states, _ = batch.step(batch.start(2), *inputs)
    with pytest.raises(AsprlError, match=reason):
        batch.step(states, *inputs)


def test_the_exact_model_has_the_chances_of_pyrddlgym():
    opened = world("bikes/training/stations-3.rddl")
    [(_, waiting)] = opened.outcomes(opened.reset(Episode(0, 1)), "deliver(s3)")
    assert opened.is_between_choices(waiting.state)
    exact = {(frozenset(o.state.facts), o.reward): chance for chance, o in opened.outcomes(waiting.state, "noop")}
    assert sum(exact.values()) == pytest.approx(1) and len(exact) == 8
    comparison = Comparison(opened.instances[0])
    witness = comparison.witness
    seen = Counter()
    for sample in witness.steps(witness.start, {"deliver___s3"}, np.random.default_rng(0), 2000):
        reward = sample.pop("the reward")
        seen[frozenset(witness.facts(sample, comparison.spelt)), reward] += 1 / 2000
    assert seen == pytest.approx(exact, abs=0.035)


def test_the_exact_model_lists_counts_and_takes_a_discount_for_a_chance_of_ending():
    fluents = state("n", "int", 0) + state("x", "real", 0.25)
    opened = small_world(fluents, "n' = Binomial(4, x); x' = x / 2;", "n'", instance="discount = 0.9;")
    *going_on, (chance, ending) = opened.outcomes(opened.reset(Episode(0, 1)), "noop")
    expected = {(f"n({n})", "x(125)"): 0.9 * comb(4, n) * 3 ** (4 - n) / 4**4 for n in range(5)}
    assert {outcome.state.facts: chance for chance, outcome in going_on} == pytest.approx(expected)
    assert (chance, ending.reward, ending.terminated) == (pytest.approx(0.1), pytest.approx(1), True)
    with pytest.raises(AsprlError, match=r"x can be 0\.0625, which the facts round"):
        opened.outcomes(going_on[0][1].state, "noop")


def test_a_step_limit_past_the_horizon_is_the_horizon():
    assert [world("garden/training", limit).max_steps for limit in (10, None, 99)] == [10, 30, 30]


def test_what_cannot_be_listed_is_refused():
    with pytest.raises(AsprlError, match="no exact analysis together"):
        world("bikes/training").starts(Episode(0, 1))
    for opened, code in [
        (small_world(state("x", "real", 0), "x' = Normal(0, 1);"), "not_exact"),
        (world("garden/testing/beds-30.rddl"), "too_large"),
    ]:
        with pytest.raises(AsprlError) as caught:
            opened.outcomes(opened.reset(Episode(0, 1)), "noop")
        assert caught.value.code == code
