"""Gymnasium's observations as facts."""

import json
import shutil
from pathlib import Path

import clingo
import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, Tuple
from support import IN_PROCESS, ROOT, learn, world

from asprl import evaluate, load_policy
from asprl.environment.builtin.observations import Reader
from asprl.errors import AsprlError
from asprl.records import Episode

STORED = ROOT / "tests" / "stored"
MIXED = Tuple([Discrete(3, start=-1), Box(0, 1, (2,))])


@pytest.fixture
def stored_worlds(monkeypatch):
    monkeypatch.syspath_prepend(STORED)
    monkeypatch.syspath_prepend(STORED / "worlds")


def facts(space, observation, **parameters):
    return " ".join(sorted(Reader(space, parameters).facts(observation)))


def test_a_dict_keeps_its_names_and_what_is_inside_adds_an_index():
    space = Dict(
        paddle=Dict(x=Discrete(5)),
        level=Box(0, 10, ()),
        doors=MultiBinary(2),
        grid=Box(0, 9, (1, 2), int),
        cars=Tuple([Dict(seats=Discrete(9))] * 2),
    )
    seen = {"paddle": {"x": 2}, "level": 7.3, "doors": [1, 0], "grid": [[8, 9]], "cars": [{"seats": 4}, {"seats": 7}]}
    assert facts(space, seen, bins=10) == (
        "cars_seats(0,4) cars_seats(1,7) doors(0,1) doors(1,0) grid(0,0,8) grid(0,1,9) level(7) paddle_x(2)"
    )


def test_odd_keys_stay_distinct_atoms():
    keys = ["a_b", "a b", "aB", "A-B", "höhe", "hohe", "高", "", "1", 1, "not", "action", "_x", 'q").', "observation"]
    space = Dict([*((key, Discrete(99)) for key in keys), ("a", Dict(b=Discrete(99)))])
    found = Reader(space, {}).facts({key: value for value, key in enumerate(keys)} | {"a": {"b": 50}})
    names = {clingo.parse_term(fact).name for fact in found}
    assert len(names - {"action"}) == len(keys) + 1
    assert {"a_b(0)", "hohe_(4)", "hohe(5)", "observation(14)"} <= set(found)


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ({}, "observation(0,-1) observation(1,0,0) observation(1,1,3)"),
        ({"names": "mode,place"}, "mode(-1) place(0,0) place(1,3)"),
        ({"names": "mode,x,y"}, "mode(-1) x(0) y(3)"),
        ({"flattened": True}, "observation(0,3) observation(1,0) observation(2,0) observation(3,0) observation(4,3)"),
    ],
)
def test_a_tuple_is_named_by_its_parts_or_its_numbers(parameters, expected):
    assert facts(MIXED, (-1, [0.1, 0.9]), bins=4, **parameters) == expected


def test_names_serve_a_tuple_of_discrete_numbers():
    total, dealer, ace = gymnasium.make("Blackjack-v1").reset(seed=Episode(0, 1).entropy())[0]
    named = world("Blackjack-v1", names="total,dealer,ace")
    assert named.reset(Episode(0, 1)).facts == (f"total({total})", f"dealer({dealer})", f"ace({ace})")
    assert named.has_goal is False


def test_bands_of_one_width_are_the_nearest_multiples():
    space = Box(-np.inf, np.inf, (4,))
    found = facts(space, [-0.034, 0.004, np.inf, 0.3], band_width=(0.01, 0.01, 1, None), names="a,b,c,d")
    assert found == "a(-3) b(0) c(1000000) d(3)"


@pytest.mark.parametrize(
    "parameters", [{"band_width": 0}, {"band_width": 1, "bins": 3}, {"flattened": "yes"}, {"names": "a"}]
)
def test_bad_parameters_are_refused(parameters):
    with pytest.raises(AsprlError, match=f"^{next(iter(parameters))} "):
        Reader(MIXED, parameters)


def test_a_whole_number_beyond_32_bits_is_refused_by_name():
    with pytest.raises(AsprlError, match=r"money\(4294967296\) does not fit"):
        facts(Dict(money=Box(0, 2**40, (), np.int64)), {"money": 2**32})


@pytest.mark.parametrize("name", ["id", "object"])
def test_a_run_with_flattened_facts_scores_acts_and_goes_on_as_in_its_release(name, stored_worlds):
    from make_flattened import behaviour, worlds

    shutil.copytree(STORED / "flattened" / name, "run")
    released = json.loads((STORED / "flattened" / f"{name}.json").read_text())
    assert behaviour("run", worlds()[name]) == released
    assert json.loads(Path("run/settings.json").read_text())["settings"]["set"] == {"bins": 4, "flattened": True}


def test_a_program_for_flattened_facts_is_refused_until_they_are_asked_for(stored_worlds):
    program = (
        "cPoints(action(1),1,low) :- observation(0,B), B < 2. cPoints(action(0),1,high) :- observation(0,B), B > 1."
    )
    with pytest.raises(AsprlError, match="observation/2"):
        evaluate(program, "boiler:Boiler", episodes=1, wiring=IN_PROCESS)
    flat = evaluate(program, "boiler:Boiler", set={"bins": 4, "flattened": True}, episodes=1, wiring=IN_PROCESS)
    program = program.replace("observation(0,", "level(")
    named = evaluate(program, "boiler:Boiler", set={"bins": 4}, episodes=1, wiring=IN_PROCESS)
    assert flat.mean_return == named.mean_return


def test_a_gymnasium_class_is_a_world_and_its_run_acts_in_a_live_one(stored_worlds):
    from boiler import Boiler

    learn("run", "boiler:Boiler", set={"band_width": 5}, max_steps=10, episodes=100)
    with load_policy("run", env=Boiler()) as policy:
        assert [policy.act({"level": level, "pump": {"runs": 1}}) for level in (2.0, 8.0)] == [1, 0]
