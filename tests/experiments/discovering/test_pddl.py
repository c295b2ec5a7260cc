"""Discovery from PDDL problems, through the command where that matters."""

import json
import re
from pathlib import Path

import pytest
from support import IN_PROCESS, asprl, plain_clingo, refusal, rows, walk

from asprl.environment.identity import PDDL_WORLDS
from asprl.errors import AsprlError
from asprl.experiments.checking import check
from asprl.experiments.discovering import discover
from asprl.experiments.evaluation import evaluate
from asprl.experiments.queries import views
from asprl.programs import without_comments

CAFE = PDDL_WORLDS / "cafe"


@pytest.fixture(scope="module")
def cafe(tmp_path_factory):
    return discover("cafe/training", tmp_path_factory.mktemp("cafe") / "run")


def test_a_short_program_from_small_problems_solves_large_ones(cafe):
    assert (cafe.ending, cafe.held_out.success_rate, cafe.failure) == ("done", 1, None)
    assert cafe.rules <= 6 and cafe.control.success_rate < 1
    found = json.loads(asprl("evaluate", cafe.folder, "--env", "cafe/testing", "--json").stdout)
    assert [(one["name"], one["success"]) for one in found["problems"]] == [
        (f"guests-{count}", True) for count in (30, 100, 400)
    ]


def test_the_program_is_an_ordinary_abstraction(cafe):
    program = Path(cafe.folder) / "abstraction.lp"
    assert check(str(program), "cafe/training", verdict=False).findings == []
    states = walk("cafe/training/p12.pddl", 8)
    for state, view in zip(states, views(str(program), states), strict=True):
        atoms = [*state.all_facts(), *state.actions, *(f"admissible({action})" for action in state.actions)]
        facts = "".join(f"{atom}." for atom in atoms)
        [answer] = plain_clingo(program, text=f"{facts} cStateChoice({view.label}). #show cActionCovers/2.")
        covers = {f"cActionCovers({name},{one})" for name, own in view.actions.items() for one in own}
        assert view.label == "otherwise" or answer == covers


def test_training_goes_on_from_it(cafe):
    asprl("train", "cafe/training", "--init-from", cafe.folder, "--episodes", 20, "--in-process", "--out", "more")
    assert {row["success"] for row in rows("more")} == {"1"}


def test_a_seed_finds_one_program_on_any_number_of_cores(cafe):
    assert discover("cafe/training", "again", workers=1).program == cafe.program


def test_names_do_not_matter():
    keywords = {"define", "domain", "problem", "and", "not", "-"}
    for path in CAFE.rglob("*.pddl"):
        new = Path("other") / path.relative_to(CAFE)
        new.parent.mkdir(parents=True, exist_ok=True)
        text = re.sub(r";.*", "", path.read_text())
        new.write_text(
            re.sub(r"(?<![:\w-])[a-z][\w-]*", lambda w: w[0] if w[0] in keywords else f"x{w[0][::-1]}", text)
        )
    found = discover("other/training", "run", seed=3)
    assert "serve" not in without_comments(found.program)
    assert evaluate("run", "other/testing/guests-30.pddl", wiring=IN_PROCESS).success_rate == 1


def test_with_chance_it_takes_the_safe_way_only_where_that_is_needed():
    discover("dishes/training", "run")
    result = evaluate("run", "dishes/testing/dishes-60.pddl", 10, IN_PROCESS, plans="plans")
    assert result.success_rate == 1
    assert {"scrub", "jet"} <= set(re.findall(r"\((\w+)", Path("plans/dishes-60.plan").read_text()))


def test_given_predicates_are_used_and_included():
    text = "% Who waits here.\nthirsty_at(P) :- sits(G,P), holding(D), goal(has(G,D)), not has(G,D).\n"
    Path("mine.lp").write_text(text)
    asprl("discover", "cafe/training", "--given", "mine.lp", "--out", "run")
    assert text in Path("run/abstraction.lp").read_text()
    Path("mine.lp").unlink()
    assert evaluate("run", "cafe/testing/guests-30.pddl", wiring=IN_PROCESS).success_rate == 1


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("near(P) :- sit(_,P).", "mine.lp:1: fault: neither the program nor the environment defines sit/2"),
        ("cState(a,1).", "To improve an abstraction, use --from"),
        ("a.\n#program extra.\nb.", "mine.lp:2:1: --given takes no #program part but base"),
        (":- hand_free.", "mine.lp:1: --given takes helper predicates, and this defines none"),
        ("a. #show b/1.", "#show names b/1, which nothing defines"),
        ("{ lucky }.", "it has several answer sets"),
    ],
)
def test_unusable_building_blocks_are_refused(text, said):
    Path("mine.lp").write_text(text)
    notes = []
    with pytest.raises(AsprlError, match=re.escape(said)):
        discover("cafe/training", "run", given="mine.lp", progress=notes.append)
    assert not any("round" in note for note in notes)
    assert not Path("run").exists()


def test_a_run_is_not_overwritten(cafe):
    assert "already holds a run" in refusal("discover", "cafe/training", "--out", cafe.folder)


def test_a_cost_may_lack_a_value_where_its_action_never_applies():
    Path("domain.pddl").write_text(
        """(define (domain tolls) (:requirements :action-costs)
        (:predicates (at ?a) (road ?a ?b)) (:functions (toll ?a ?b) (total-cost))
        (:action go :parameters (?a ?b) :precondition (and (at ?a) (road ?a ?b))
         :effect (and (at ?b) (not (at ?a)) (increase (total-cost) (toll ?a ?b)))))"""
    )
    Path("trip.pddl").write_text(
        """(define (problem trip) (:domain tolls) (:objects home town far)
        (:init (at home) (road home town) (road town far) (road far home) (= (toll home town) 4) (= (total-cost) 0))
        (:goal (at town)) (:metric minimize (total-cost)))"""
    )
    assert discover("trip.pddl", "run", workers=1).training.mean_return == -4
