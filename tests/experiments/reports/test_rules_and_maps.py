"""What the report says of a program's rules, against programs that were cut by hand, and against counting."""

import csv
import shutil
from pathlib import Path

import pytest
from support import IN_PROCESS, ROOT, world

from asprl.environment.identity import identify
from asprl.errors import AsprlError
from asprl.experiments.evaluation import evaluate
from asprl.experiments.evaluation.stored import stored_with_programs
from asprl.experiments.reports.ablation import Limit
from asprl.experiments.reports.page import report
from asprl.experiments.reports.portraits import Allowance, portrait_of_program
from asprl.records import Episode

CLEAN = "cStateCovers(here,()) :- at(Room), dirty(Room).\n"
RIGHT = "cStateCovers(right,()) :- at(Here), dirty(Room), Room > Here."
LIST = f"""% list.lp
% =Clean <b>here</b>, $now$.
{CLEAN}{RIGHT}  % Go on.
cState(here,1). cState(right,2). cState(otherwise,#sup). cStateCovers(otherwise,()).
cActionCovers(clean,suck) :- cStateChoice(here).
cActionCovers(go_on,right) :- cStateChoice(right).
cActionRest(any).
"""
STAIRS = """
from asprl.environment.world import World
from asprl.records import Outcome, State

class Stairs(World):
    max_steps = 10

    def reset(self, episode):
        self.stair = 0
        return State(("stair(0)",), ("up", "stay"))

    def step(self, action):
        self.stair = min(9, self.stair + (action == "up"))
        return Outcome(State((f"stair({self.stair})",), ("up", "stay")), float(self.stair), False)
"""
SCORECARD = """
cPoints(up,3,low) :- stair(N), N < 4.
cPoints(stay,1,always).
cPoints(stay,1,always) :- stair(0).
"""


def portrait(program, env, steps=1000, **parameters):
    evaluate(program, env, episodes=1, wiring=IN_PROCESS, set=parameters, out="out")
    [(evaluation, played)] = stored_with_programs(Path("out"))
    return portrait_of_program(played, identify(env, parameters), [evaluation], Allowance(steps, Limit(steps, 600)))


def test_the_loss_without_a_rule_is_the_lead_over_the_program_without_it():
    found = portrait(LIST, "vacuum")
    assert [each.clause.sentence for each in found.contributions] == ["=Clean <b>here</b>, $now$.", "Go on."]
    for each, rule in zip(found.contributions, (CLEAN, RIGHT), strict=True):
        episodes = each.loss.without.episodes
        never = rule.replace(":-", ":- 1 = 2,")
        [cut] = evaluate(LIST, "vacuum", episodes, IN_PROCESS, against=LIST.replace(rule, never)).against
        assert (each.loss.mean, each.loss.margin) == (cut.difference, cut.margin)
    assert sum(each.decided for each in found.contributions) == pytest.approx(1 - found.score.fallback_share)
    assert found.map is None


def test_a_line_decides_where_the_best_actions_would_be_others_without_it():
    Path("stairs.py").write_text(STAIRS)
    found = portrait(SCORECARD, "stairs:Stairs")
    low, always, twin = found.contributions
    assert [each.decided for each in found.contributions] == [0.4, 0.6, 0]
    assert (low.loss.mean, twin.loss.mean) == (1 + 2 + 3 + 7 * 4, 0)
    assert always.loss.mean < -always.loss.margin
    [cells] = found.map.panels.values()
    assert [cells[stair, 0] for stair in range(6)] == [("up",)] * 4 + [("stay",)] * 2


@pytest.mark.parametrize("bands", [{"band_width": (0.1, 0.01)}, {"bins": 10}])
def test_a_map_of_real_numbers_is_in_the_worlds_own_units(bands):
    program = "cPoints(action(2),1,ahead) :- x(X), v(V), V > X. cPoints(action(0),1,back) :- x(X), v(V), V <= X."
    found = portrait(program, "MountainCar-v0", 2000, names="x,v", **bands).map
    car = world("MountainCar-v0", names="x,v", **bands)
    car.reset(Episode(0, 1))
    [cells] = found.panels.values()
    assert len(cells) == len(found.axes[0].values) * len(found.axes[1].values) > 8
    for place, actions in cells.items():
        middle = [sum(axis.edges[cell : cell + 2]) / 2 for axis, cell in zip(found.axes, place, strict=True)]
        x, v = car.reader.values(middle)
        assert actions == ("action(2)" if v > x else "action(0)",)


def test_a_stored_program_runs_no_code_that_its_reader_has_not_named(monkeypatch, few_steps):
    Path("steps.py").write_text(STAIRS)
    Path("card.lp").write_text("% =Climb <b>$x^$</b>" + SCORECARD)
    evaluate("card.lp", "steps:Stairs", 1, IN_PROCESS, out="out")
    page = report("out", figures="svg").read_text("utf-8")
    assert "Climb &lt;b&gt;" in page and "<b>" not in page
    plots = {path.stem.removeprefix("report-steps-Stairs-") for path in Path("out").glob("*.svg")}
    assert plots == {name + width for name in ("scores", "rules", "map") for width in ("", "-wide")}
    with open("out/report-tables/steps-Stairs-rules.csv", encoding="utf-8-sig") as file:
        first = next(csv.DictReader(file))
    assert (first["In words"], first["Return lost without it"]) == ("'=Climb <b>$x^$</b>", "34")

    monkeypatch.setenv("XDG_STATE_HOME", str(Path("someone else").absolute()))
    page = report("out", "theirs.html").read_text("utf-8")
    assert "runs its code" in page and "Climb" in page and "Steps decided" not in page


def test_a_discovered_run_shows_each_numbered_rule_even_with_no_time_to_measure(few_steps, blank_plots):
    shutil.copytree(ROOT / "tests/stored/format-2/discovered", "run")
    page = report("run", seconds=0).read_text("utf-8")
    assert page.count("Not measured") == Path("run/abstraction.lp").read_text().count("% of steps") > 0
    for options in {"seconds": -1}, {"figures": "jpg"}:
        with pytest.raises(AsprlError, match=f"--{min(options)}"):
            report("run", **options)
