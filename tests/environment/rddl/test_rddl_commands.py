"""RDDL worlds in the commands, the server and a user's own loop."""

from functools import cache
from itertools import product
from math import prod
from pathlib import Path

import pytest
from rddl_files import SHIPPED, copy_of_bikes
from rddl_oracle import environment_of
from support import IN_PROCESS, learn, rows, world

import asprl
from asprl.environment.identity import identify
from asprl.experiments.sweeps.bundles import bundle_of

VANS = """
cState(empty,1). cStateCovers(empty,deliver(S)) :- deliver(S), parked(S,0), sky(sun), demand(S,D), D > 300.
cState(fine,2).  cStateCovers(fine,noop).
cActionCovers(go,Action) :- cStateChoice(State), cStateCovers(State,Action).
"""


@pytest.fixture
def vans():
    Path("vans.lp").write_text(VANS)
    return learn("vans", "bikes/training", abstraction="vans.lp", episodes=4).folder


@pytest.mark.parametrize("vectorized", [False, True])
def test_a_policy_drives_pyrddlgym_in_another_instance(vans, vectorized):
    [instance] = world("bikes/testing/stations-20.rddl").instances
    env = environment_of(instance, vectorized=vectorized, enforce_action_constraints=True)
    demands = env.model.ground_var_with_values("DEMAND", env.model.non_fluents["DEMAND"])
    busy = [key.removeprefix("DEMAND") for key, demand in demands if demand > 0.3]
    grounded = env.model.ground_vars_with_values if vectorized else dict
    observation, _ = env.reset(seed=0)
    counts = set()
    with asprl.load_policy(vans, env=env, wiring=IN_PROCESS) as policy:
        for _ in range(env.horizon):
            seen = grounded(observation)
            wanted = {
                f"deliver{station}" for station in busy if not seen[f"parked{station}"] and seen["sky"] in (0, "sun")
            }
            action = policy.act(observation)
            chosen = {key for key, value in grounded(action).items() if value}
            assert chosen <= wanted and len(chosen) == min(4, len(wanted))
            counts.add(len(chosen))
            observation, *_ = env.step(action)
        with pytest.raises(asprl.AsprlError, match="is no observation of stations-20"):
            policy.act({"sky": "sun"})
    assert {1, 4} < counts


def test_a_policy_refuses_another_domain_and_an_observation_without_its_environment(vans):
    env = environment_of(world("garden/training/beds-4.rddl").instances[0])
    observation, _ = env.reset()
    with asprl.load_policy(vans, wiring=IN_PROCESS) as policy:
        with pytest.raises(asprl.AsprlError, match=r"load_policy\(DIR, env=env\)"):
            policy.act(observation)
        with pytest.raises(asprl.AsprlError, match="learnt on another domain than garden"):
            policy.act(env)


def test_a_server_with_the_only_copy_of_a_folder_gives_the_same_episodes(vans, serve, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("server") / "hire" / "small"
    elsewhere.mkdir(parents=True)
    for path in [SHIPPED / "bikes" / "domain.rddl", *(SHIPPED / "bikes" / "training").iterdir()]:
        (elsewhere / path.name).write_text(path.read_text())
    wiring = asprl.Wiring(environment_at=serve("environment", elsewhere).endpoint)
    asprl.train(asprl.Settings("hire/small", abstraction="vans.lp", episodes=4), "served", wiring)
    assert [(row["steps"], row["return"]) for row in rows("served")] == [(r["steps"], r["return"]) for r in rows(vans)]


def test_each_instance_of_a_folder_is_evaluated_on_its_own(vans):
    result = asprl.evaluate(vans, "bikes/testing", episodes=1, wiring=IN_PROCESS)
    assert [problem.name for problem in result.problems] == ["stations-20", "stations-50"]


def test_a_bundle_carries_the_instance_and_its_domain():
    domain, instance = copy_of_bikes()
    bundle = bundle_of(asprl.Settings("instance.rddl"), identify("instance.rddl"))
    assert bundle.files == {f"world/{path}": path.read_bytes() for path in (domain, instance)}
    assert bundle.settings.env == "world/instance.rddl"


def two_stations(sets, discount):
    """Return the most that bikes/training/stations-2.rddl returns, if `sets` gives the deliveries to choose from."""
    docks = (3, 4)

    @cache
    def value(parked, sunny, hours):
        return max(worth(parked, sunny, hours, loads) for loads in sets(parked, docks)) if hours else 0

    def worth(parked, sunny, hours, loads):
        chances = [(0.4 if sunny else 0.2) * (count > 0) for count in parked] + [0.9 if sunny else 0.3]
        total = -2.5 * sum(loads)
        for draws in product((0, 1), repeat=3):
            chance = prod(chance if drawn else 1 - chance for chance, drawn in zip(chances, draws, strict=True))
            after = tuple(min(docks[s], parked[s] - draws[s] + 3 * loads[s]) for s in (0, 1))
            total += chance and chance * (2 * sum(draws[:2]) + discount * value(after, draws[2], hours - 1))
        return total

    return value((1, 0), 1, 24)


@pytest.mark.parametrize("discount", [1.0, 0.9])
def test_exact_returns_count_time_steps_and_not_choices(discount):
    _, instance = copy_of_bikes("stations-2")
    instance.write_text(instance.read_text().replace("discount = 1.0", f"discount = {discount}"))
    Path("vans.lp").write_text(VANS.replace(" sky(sun),", ""))
    found = asprl.check("vans.lp", "instance.rddl", exact=True)

    def any_legal(parked, docks):
        return product(*[range(1 + (count < most)) for count, most in zip(parked, docks, strict=True)])

    assert found.optimal_return == pytest.approx(two_stations(any_legal, discount))
    assert found.best_return == pytest.approx(
        two_stations(lambda parked, _: [[not count for count in parked]], discount)
    )
