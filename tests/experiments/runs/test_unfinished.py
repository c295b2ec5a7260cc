"""--resume without --out."""

import shutil
from pathlib import Path

import pytest
from support import IN_PROCESS, ROOT, learn, rows

from asprl import Settings, train

ASKED = {"set": {"top": 3}, "episodes": 8, "seeds": 2, "constraints": "forbidden(rest) :- at(2)."}


def resumed(**changes):
    return Path(train(Settings("ladder.lp", **ASKED | changes), None, IN_PROCESS, resume=True).folder).name


@pytest.fixture(autouse=True)
def unfinished_run():
    shutil.copy(ROOT / "tests" / "stored" / "worlds" / "ladder.lp", ".")
    learn("runs/ladder.lp-1", "ladder.lp", **ASKED | {"episodes": 4})
    settings = Path("runs/ladder.lp-1/settings.json")
    settings.write_text(settings.read_text().replace('"episodes": 4', '"episodes": 8'))
    Path("runs/ladder.lp-1/policy.json").unlink()
    Path("runs/ladder.lp-notes.txt").touch()


def test_the_same_command_finishes_its_run_and_then_starts_another():
    assert [resumed(), resumed()] == ["ladder.lp-1", "ladder.lp-2"]
    assert rows("runs/ladder.lp-1") == rows("runs/ladder.lp-2")


@pytest.mark.parametrize("change", [{"seeds": None}, {"set": None}, {"episodes": 9}, {"constraints": None}])
def test_another_command_starts_a_run_of_its_own(change):
    assert resumed(**change) == "ladder.lp-2"


def test_an_edited_world_starts_a_run_of_its_own():
    Path("ladder.lp").write_text(Path("ladder.lp").read_text().replace("bonus(10)", "bonus(11)"))
    assert resumed() == "ladder.lp-2"
