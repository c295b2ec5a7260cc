"""import asprl"""

import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from support import ROOT, rows

import asprl

ALL_ACTIONS = "cState(X,1) :- at(X). cStateCovers(X,()) :- at(X). cActionCovers(A,A) :- admissible(A)."


@pytest.fixture
def hallway(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tests" / "stored" / "worlds")
    from hallway import Hallway

    return Hallway


def test_it_is_lazy_and_whole():
    code = "import asprl, sys; asprl.State; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"clingo", "matplotlib", "numpy", "gymnasium"} & set(loaded.split())
    assert [getattr(asprl, name).__name__ for name in asprl.__all__] == asprl.__all__
    assert set(asprl.__all__) <= set(dir(asprl))
    page = (ROOT / "docs" / "python.md").read_text("utf-8")
    assert [name for name in asprl.__all__ if f"`{name}" not in page] == []


def test_a_world_object_and_a_programs_text_serve_as_their_names_do(hallway):
    Path("a.lp").write_text(ALL_ACTIONS)
    mine = hallway(6)
    run = asprl.train(mine, abstraction=ALL_ACTIONS, seeds=2, episodes=30)
    named = asprl.train("hallway:Hallway", set={"length": 6}, abstraction="a.lp", seeds=2, episodes=30, in_process=True)
    assert rows(run.folder) == rows(named.folder)
    assert not hasattr(mine, "cell")
    assert asprl.evaluate(run.folder).success_rate == asprl.evaluate(run.folder, env=hallway(3)).success_rate == 1
    assert asprl.check(ALL_ACTIONS, mine).sampled == 6
    assert asprl.explain(ALL_ACTIONS, asprl.state(mine), run=run.folder).probabilities == {"right": 1.0}
    asprl.train(hallway(6), run.folder, resume=True, episodes=31)
    with pytest.raises(asprl.AsprlError, match="Hallway has been edited"):
        asprl.train(hallway(5), run.folder, resume=True, episodes=32)


def test_a_gymnasium_object_serves_as_its_id_does():
    one = asprl.train(gymnasium.make("FrozenLake-v1", is_slippery=False), episodes=40)
    other = asprl.train("FrozenLake-v1", set={"is_slippery": False}, episodes=40, in_process=True)
    assert rows(one.folder) == rows(other.folder)


def test_numpy_values_are_plain_values():
    values = {
        "alpha": np.float32(0.5),
        "episodes": np.int64(5),
        "restart_at": np.array([2]),
        "learner": np.str_("oasp"),
    }
    run = asprl.train(np.str_("vacuum"), set={"rooms": np.int8(3)}, in_process=True, **values)
    same = asprl.train("vacuum", set={"rooms": 3}, in_process=True, **{k: v.tolist() for k, v in values.items()})
    assert run.settings == same.settings
    state = asprl.State(np.array(["at(1)"]), np.array(["go"]))
    assert asprl.views(ALL_ACTIONS, [state]) == [asprl.View("1", {"go": ("go",)})]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"episode": 3}, "Did you mean episodes?"), ({"seeds": "3"}, "wrong type"), ({"set": {"a": object()}}, "must be")],
)
def test_a_mistake_is_an_asprl_error(options, message):
    with pytest.raises(asprl.AsprlError, match=message):
        asprl.train("blocks:3", **options)


def test_results_print_as_their_commands_do_and_users_text_stays_text(few_steps, blank_plots):
    odd = 'cState("<b>",1). cStateCovers("<b>",()). cActionRest(any).'
    run = asprl.train("blocks:2", abstraction=odd, episodes=3, in_process=True)
    assert repr(run) == str(run)
    assert "&lt;b&gt;" in run._repr_html_()
    assert "Goal reached" in repr(asprl.evaluate(run.folder, episodes=1))
    assert asprl.report(run.folder).exists()
