"""A run holds to its world, and a world's parameters are part of it."""

import json
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, asprl, learn, refusal, rows, start, until, world

from asprl.abstraction_service.solver import LocalSolver
from asprl.environment.catalog import Catalog
from asprl.environment.identity import identify
from asprl.environment.offers import Offers
from asprl.errors import AsprlError
from asprl.experiments.evaluation import evaluate
from asprl.experiments.runs.folder import Run
from asprl.experiments.settings import Wiring
from asprl.experiments.training import train
from asprl.parameters import assignments, read_assignment
from asprl.records import Episode

WORLDS = ROOT / "tests" / "stored" / "worlds"


@pytest.fixture(autouse=True)
def worlds(monkeypatch):
    shutil.copytree(WORLDS, ".", dirs_exist_ok=True)
    monkeypatch.syspath_prepend(WORLDS)


def edit(name, old, new):
    assert old in Path(name).read_text()
    Path(name).write_text(Path(name).read_text().replace(old, new))


@pytest.mark.parametrize(
    ("env", "file", "old", "new"),
    [("ladder.lp", "ladder.lp", "bonus(10)", "bonus(500)"), ("hallway:Hallway", "hallway.py", "10 if", "500 if")],
)
def test_a_world_that_is_edited_in_mid_run_is_not_adopted(env, file, old, new):
    agent = start("train", env, "--episodes", 10**6, "--out", "run")
    until(Path("run/values.json").exists)
    edit(file, old, new)
    next(child for child in agent.children() if "environment" in child.cmdline()).kill()
    _, said = agent.communicate()
    assert agent.returncode == 2, said
    assert max(float(row["return"]) for row in rows("run")) <= 10
    assert "has been edited" in refusal("train", env, "--out", "run", "--resume", "--in-process")
    assert "has been edited" in asprl("evaluate", "run", "--episodes", 1).stderr


def test_a_python_worlds_own_modules_count_and_its_comments_do_not():
    Path("prices.py").write_text("GOAL = 10\n")
    Path("priced.py").write_text("import prices\n" + Path("hallway.py").read_text().replace("10 if", "prices.GOAL if"))
    options = ("train", "priced:Hallway", "--out", "run", "--resume", "--in-process", "--episodes")
    asprl(*options, 2)
    Path("priced.py").write_bytes(b"# A note.\r\n\r\n" + Path("priced.py").read_bytes().replace(b"\n", b"\r\n"))
    asprl(*options, 3)
    Path("prices.py").write_text("GOAL = 200\n")
    assert "priced:Hallway has been edited" in refusal(*options, 4)


def test_two_files_of_one_name_are_kept_apart(serve):
    for name, top in (("a", 2), ("b", 6), ("c", 9)):
        Path(name).mkdir()
        Path(name, "w.lp").write_text(Path("ladder.lp").read_text().replace("top = 4", f"top = {top}"))
    wiring = Wiring(environment_at=serve("environment", "a/w.lp", "b/w.lp").endpoint)
    for name in "ab":
        train(f"{name}/w.lp", f"served-{name}", wiring, episodes=3)
        assert rows(f"served-{name}") == rows(learn(f"local-{name}", f"{name}/w.lp", episodes=3).folder)
    with pytest.raises(AsprlError, match=r"several w\.lp. Name a/w\.lp or b/w\.lp"):
        train("c/w.lp", "run", wiring)
    Path("c/a").mkdir()
    Path("c/w.lp").rename("c/a/w.lp")
    with pytest.raises(AsprlError, match="differs from"):
        train("c/a/w.lp", "run", wiring)


@pytest.mark.parametrize(
    ("env", "given", "parameters", "longest"),
    [
        ("ladder.lp", "top=1", {"top": 1}, "at(0)"),
        ("hallway:Hallway", "length=7", {"length": 7}, "at(6)"),
        ("FrozenLake-v1", 'desc=["SFFFFG"]', {"desc": ("SFFFFG",)}, "at(4,0)"),
    ],
)
def test_parameters_reach_the_world_in_any_wiring_and_are_recorded(env, given, parameters, longest):
    asprl("train", env, "--set", given, "--episodes", 40, "--out", "run")
    assert rows("run") == rows(learn("here", env, set=parameters, episodes=40).folder)
    assert Run("run").world.parameters == parameters
    assert max(Run("run").policy().policy.labels) == longest
    assert evaluate("run", episodes=5).success_rate == 1
    learn("run", env, resume=True, episodes=41)
    assert Run("run").world.parameters == parameters


def test_evaluate_changes_parameters_and_resuming_does_not():
    learn("run", "vacuum", set={"rooms": 3}, episodes=100)
    small, large = (json.loads(asprl("evaluate", "run", "--json", *w).stdout) for w in ((), ("--set", "rooms=8")))
    assert large["mean_steps"] > 2 * small["mean_steps"]
    with pytest.raises(AsprlError, match=r"ENV was vacuum \(rooms=3\), and is now vacuum \(rooms=4\)"):
        learn("run", "vacuum", set={"rooms": 4}, resume=True)


@pytest.mark.parametrize(
    ("env", "key", "meant"),
    [
        ("ladder.lp", "tops", "top"),
        ("hallway:Hallway", "lenght", "length"),
        ("FrozenLake-v1", "is_slipery", "is_slippery"),
        ("MiniGrid-DoorKey-5x5-v0", "sise", "size"),
        ("CartPole-v1", "bin", "bins"),
        ("blocks:3", "size", None),
        ("Taxi-v4", "bins", None),
    ],
)
def test_an_unknown_key_is_refused_by_name(env, key, meant):
    with pytest.raises(AsprlError, match=f"has no parameter '{key}'." + (f" Did you mean {meant}" if meant else "")):
        world(env, **{key: 3})


def test_a_client_sets_plain_values_and_nothing_that_names_a_file_or_a_module():
    Path("reader.py").write_text(
        "from hallway import Hallway\nclass Reader(Hallway):\n"
        "    def __init__(self, name='', map_file='', **rest): super().__init__(**rest)"
    )
    Path("secret").touch()
    Path("own.txt").touch()
    offers = Offers(Catalog(LocalSolver), [identify("reader:Reader", {"map_file": "own.txt"})])
    opened = offers.open("reader:Reader", None, {"length": 1, "name": "fast", "map_file": "own.txt"})
    assert opened.reset(Episode(0, 1)).facts == ("at(0)",)
    assert offers.open("reader:Reader").describe().parameters == {"map_file": "own.txt"}
    for value in ("secret", "../x", "/x/y", "a.txt", "this", "hallway", ["ok", "~/x"]):
        with pytest.raises(AsprlError, match="may name a file or a module"):
            offers.open("reader:Reader", None, {"name": value})
    with pytest.raises(AsprlError, match="may name a file or a module"):
        offers.open("reader:Reader", None, {"map_file": "absent"})
    with pytest.raises(AsprlError, match="no parameter 'render_mode'"):
        offers.open("FrozenLake-v1", None, {"render_mode": "human"})


def test_a_run_records_what_the_servers_owner_set(serve):
    server = serve("environment", "ladder.lp", "--set", "top=2")
    train("ladder.lp", "run", environment_at=server.endpoint, episodes=2)
    assert Run("run").settings.set == {"top": 2}


leaves = st.none() | st.booleans() | st.integers(-9, 9) | st.floats(-9, 9) | st.text("a1 ,'=e", max_size=5)


@given(st.recursive(leaves | st.sampled_from(["true", "None", "1e3"]), lambda parts: st.lists(parts).map(tuple)))
def test_a_value_survives_the_command_line(value):
    assert repr(read_assignment(*assignments({"key": value}))) == repr(("key", value))
