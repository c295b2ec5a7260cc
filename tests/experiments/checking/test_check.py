"""asprl check, covers and explain, and decision lists."""

import json
import re
from pathlib import Path

import pytest
from support import asprl, learn, plain_clingo, refusal, world

from asprl import watchdog
from asprl.abstraction_service import library
from asprl.abstraction_service.syntax import parse
from asprl.environment.pictures import as_text
from asprl.environment.world import World
from asprl.errors import AsprlError
from asprl.experiments.checking import check
from asprl.experiments.checking.coverage import covered
from asprl.experiments.checking.explanation import explain
from asprl.experiments.launch.lint import lint_abstraction
from asprl.programs import code_of, position
from asprl.records import Episode, Outcome, State
from asprl.states import read_state
from asprl.terms import signature

BASE = "cState(s,1). cStateCovers(s,()).\n"
WORLDS = {"blocks": "blocks:4", "minigrid": "MiniGrid-DoorKey-5x5-v0", "vacuum": "vacuum"}


def findings(text, env="blocks:3"):
    Path("a.lp").write_text(text)
    return check("a.lp", env, states=50, verdict=False).findings


@pytest.mark.parametrize("name", library.BUILT_IN)
def test_the_built_ins_pass(name):
    checked = check(name, states=150, verdict=False)
    assert checked.sampled > 10
    assert [f for f in checked.findings if " is never " not in f.message] == []


@pytest.mark.parametrize("name", ["sokoban", "sliding-puzzle"])
def test_the_built_in_worlds_pass(name):
    assert check("none", name).findings == []


def misspellings(text, names):
    """Yield the program with each occurrence of a predicate misspelt, and that occurrence's place."""
    code, depth = code_of(text), 0
    for token in re.finditer(r'"[^"]*"|[(),;]|[A-Z#]\w*|:-|[a-z]\w*', code):
        depth += (token[0] == "(") - (token[0] == ")")
        if depth == 0 and token[0] in names:
            yield (
                f"{text[: token.end()]}x{text[token.end() :]}",
                position(text, text.count("\n", 0, token.start()) + 1),
            )


@pytest.mark.parametrize("name", library.BUILT_IN)
def test_every_misspelt_predicate_is_reported_at_its_line(name, monkeypatch):
    monkeypatch.setattr(watchdog, "self_guarding", True)  # Read here, since sending the result back takes longer.
    predicates = world(WORLDS[name.partition("-")[0]]).predicates
    syntax = parse(library.load(name))
    names = {signature(atom.term).partition("/")[0] for atom in (*syntax.heads(), *syntax.reads())}
    cases = list(misspellings(library.load(name), names))
    assert len(cases) >= 20
    for text, where in cases[:: 1 + len(cases) // 150]:  # Each case parses the whole program again.
        assert where in [finding.where for finding in lint_abstraction(text, predicates)]


@pytest.mark.parametrize(
    ("text", "level", "message"),
    [
        ("p :- q r.", "fault", "syntax error"),
        ("cActionRest(r) :- subgaol(_,_).", "fault", "Did you mean subgoal/2?"),
        ("cActionRest(r) :- on(_).", "fault", "Did you mean on/2?"),
        ("cActionRest(r). cStateCovers(t,()).", "fault", "the label t has no priority"),
        ("cActionRest(r). cActionCovers(x,move(a,b)) :- cStateChoice(z).", "fault", "defines the label z"),
        ("cActionRest(r). cActionCover(x,y).", "fault", "Did you mean cActionCovers/2?"),
        ("cActionRest(r). cActionCovers(x,move(B,B)) :- move(B,B).", "note", "x is never offered"),
        ("cActionRest(r). spare(1).", "note", "spare/1 is defined and never read"),
        ("cActionRest(r). cState(t,2). cStateCovers(t,()).", "note", "t is never chosen"),
    ],
)
def test_a_finding_in_the_text_has_its_line(text, level, message):
    [finding] = findings(BASE + text)
    assert (finding.level, finding.where.split(":")[:2]) == (level, ["a.lp", "2"])
    assert message in finding.message


@pytest.mark.parametrize(
    ("text", "level", "message"),
    [
        (BASE + "cActionRest(r). :- on(b0,b1).", "fault", "no answer set"),
        (BASE + "cActionRest(r) :- not on(b0,b1).", "fault", "covers no admissible action"),
        (
            BASE + "cActionRest(r). { cActionRest(x) } :- on(b0,b1).",
            "note",
            "disagree",
        ),
        (BASE + "cActionRest(r). cActionCovers(r,move(b1,table)) :- on(b0,b1).", "note", "inadmissible"),
        (
            "cState(s,1). cStateCovers(s,()) :- not on(b0,b1). cActionRest(r).",
            "note",
            "the gutter does, in 3 of 12",
        ),
    ],
)
def test_a_finding_in_a_state_has_a_file_that_shows_it(text, level, message):
    [finding] = findings(text)
    assert finding.level == level
    assert message in finding.message
    assert "on(b0,b1)" in read_state(finding.where).facts


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("next(done) :- go.", "does(go)"),
        ("next(done) :- does(og).", "no rule makes og admissible"),
        ("reward(5) :- success.", "Use bonus(R)"),
        ("fixed(size(1)). start(big) :- size(1).", "while starting"),
        (":- does(go).", "no answer set"),
    ],
)
def test_a_world_is_checked_alone(line, message):
    Path("w.lp").write_text(f"start(here). admissible(go). next(done) :- does(go). success :- done.\n{line}")
    [finding] = check("none", "w.lp").findings
    assert finding.level == "fault"
    assert message in finding.message


def test_faults_exit_1_and_notes_exit_0():
    Path("a.lp").write_text(BASE + "cActionRest(r). spare :- on(_,_).")
    assert "0 faults and 1 note" in asprl("check", "a.lp").stdout
    Path("a.lp").write_text(BASE + "oops")
    assert json.loads(asprl("check", "a.lp", "--json", status=1).stdout)["findings"][0]["level"] == "fault"


def test_five_blocks_refute_the_homomorphism_as_the_thesis_does():
    checked = json.loads(asprl("check", "blocks", "--env", "blocks:5", "--exact", "--json").stdout)
    assert (checked["states"], checked["pairs"], checked["properties"]["homomorphism"]) == (501, 2139, False)
    example = checked["counterexamples"]["homomorphism"]
    assert "move(next,top)" in example["reason"]
    assert [witness["detail"] for witness in example["witnesses"]] == ["reward -1", "reward 99"]
    assert 0 <= checked["optimal_return"] - checked["learnt_return"] + 1e-9 < 0.5


def test_a_world_that_is_too_large_is_refused():
    assert "too large for an exact analysis" in refusal("check", "blocks", "--env", "blocks:20", "--exact")
    assert "cannot list its states" in refusal("check", "minigrid-path", "--exact")


def tiny(edges, extra=""):
    """Each edge is (from, action, to, reward). The states x and y share a label, and start."""
    Path("w.lp").write_text(f"""
        edge({edges}). 1 {{ start(at(x;y)) }} 1 :- starting.
        admissible(A) :- at(S), edge(S,A,_,_). success :- at(end).
        next(at(T)) :- at(S), does(A), edge(S,A,T,_). reward(R) :- at(S), does(A), edge(S,A,_,R).""")
    Path("a.lp").write_text(f"""
        label(xy) :- at(x;y). label(S) :- at(S), S != x, S != y.
        cState(L,1) :- label(L). cStateCovers(L,()) :- label(L). cActionCovers(A,A) :- admissible(A). {extra}""")
    checked = check("a.lp", "w.lp", exact=True)
    assert checked.counterexamples.keys() == {name for name, holds in checked.properties.items() if holds is False}
    return "".join({True: "y", False: "n", None: "?"}[holds] for holds in checked.properties.values())


@pytest.mark.parametrize(
    ("edges", "verdicts"),
    [
        ("x,a,end,1; x,b,end,0; y,a,end,1; y,b,end,0", "yyyyyy"),
        ("x,a,u,0; y,a,v,0; u,a,end,1; v,a,end,1", "n?yyyn"),
        ("x,a,u,0; y,a,v,0; u,a,end,1; u,b,end,0; v,a,end,1; v,b,end,-5", "nnyyyn"),
        ("x,a,end,1; x,b,end,0; y,a,end,1; y,b,end,-1", "nnnyyn"),
        ("x,a,end,1; x,b,end,0; y,a,end,2; y,b,end,0", "nnnnyn"),
        ("x,a,end,1; x,b,end,0; y,a,end,0; y,b,end,1", "nnnnnn"),
    ],
)
def test_each_property_can_hold_and_fail(edges, verdicts):
    assert tiny(edges) == verdicts


def test_overlapping_abstract_actions_are_no_homomorphism():
    assert tiny("x,a,end,1; y,a,end,1", "cActionCovers(twin,a).") == "yyyyyn"


def test_the_printed_translation_runs_in_plain_clingo_as_listing_3_5_says():
    state = "on((a;b;c),table). move(X,Y) :- on(X,_), on(Y,_), X != Y."
    [answer] = plain_clingo(text=asprl("program", "blocks-otterlo").stdout + state)
    counts = [
        sum(atom.startswith(f"{name}(") for atom in answer) for name in ("cState", "cStateCovers", "cActionCovers")
    ]
    assert counts == [3, 6, 36]
    assert "cStateChoice(s2)" in answer


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("% c\naction move(A,B).", "d.carcass:2:1: an action must follow"),
        ("state s: on(A,_).\naction move(A,B).", "d.carcass:2:1: the variable B does not occur"),
        ("state s: on(A,B).\nstate s: on(B,A).", "d.carcass:2:1: there is already a state s"),
        ("p.\nstate s: on(A,B)\naction move(A,B).", "d.carcass:2:1: expected"),
        ("state s: on(A,B),\n  on(B,C).\nstate t: not on(A,B).", "d.carcass:3:.* unsafe variable"),
    ],
)
def test_a_mistake_in_a_decision_list_has_its_line(text, message):
    Path("d.carcass").write_text(text)
    with pytest.raises(AsprlError, match=message):
        learn("run", "blocks:3", abstraction="d.carcass")


def test_what_a_label_covers_is_listed_with_and_without_the_order():
    Path("d.carcass").write_text(
        "state high: on(A,B), on(B,C), C != table.\naction move(A,table).\n"
        "state any: on(A,B), B != table.\naction down: move(A,table)."
    )

    def count(*words, **options):
        return sum(max(1, len(actions)) for _, actions in covered("d.carcass", "blocks:3", *words, **options))

    assert [count("high"), count("any"), count("gutter"), count("any", overlapping=True)] == [6, 6, 1, 12]
    assert [count("high", "move(A,table)"), count("any", "down"), count("any", "down", overlapping=True)] == [
        5,
        6,
        11,
    ]


def test_explain_shows_the_picture_the_bindings_the_winner_and_the_values():
    learn("run", "blocks:3", episodes=50)
    state = "on(b0,table). on(b2,b0). on(b1,table). subgoal(b0,table). subgoal(b1,b0). subgoal(b2,b1)."
    state += " admissible(move(b2,table)). admissible(move(b2,b1)). admissible(move(b1,b2))."
    printed = asprl("explain", "blocks", "-", "--run", "run", input=state).stdout
    assert printed.startswith("b2\nb0 b1\n")
    assert re.search(r"\* +r1 +1 +Bad = b2\n +gutter +#sup", printed)
    assert re.search(r"\* +move\(bad,table\) +100% +\d+\.?\d* +move\(b2,table\)", printed)


def test_a_free_loop_does_not_tie_with_progress():
    Path("w.lp").write_text("""start(at(0)). admissible(go;idle). success :- at(2). bonus(1) :- success.
        next(at(X+1)) :- at(X), does(go). next(at(X)) :- at(X), does(idle).""")
    idle, go = (check(f"{BASE}cActionCovers(a,{action}).", "w.lp", exact=True) for action in ("idle", "go"))
    assert [idle.properties[name] for name in ("P3", "P4", "P5")] == [False] * 3
    assert go.properties["P5"]


def test_each_world_draws_its_own_states():
    anything = BASE + "cActionRest(r) :- not on(a,a)."

    def picture(facts, env=None):
        return as_text(explain(anything, State(facts, ("go",)), env).picture)

    Path("map.txt").write_text(".#G\nS..")
    assert picture(("at(1,0)",), "grid:map.txt") == ". # G\n. @ ."
    taxi = world("Taxi-v4").reset(Episode(0, 1)).facts
    assert "@" in picture(taxi, "Taxi-v4") == picture(taxi[::-1], "Taxi-v4")
    assert picture(("on(lamp,desk)", "lit(lamp)")) == picture(("on(lamp,desk)",), "sokoban").strip("# \n") == ""


def test_a_command_that_needs_a_program_says_that_none_has_none():
    assert "`none` has none" in refusal("explain", "none", "-", input="p.")


class Counting(World):
    """Its first state depends on how many episodes it has played."""

    played = 0

    def reset(self, episode):
        self.played += 1
        return State((f"count({self.played})",), ("stop",))

    def step(self, action):
        return Outcome(State(("over",)), terminated=True)


@pytest.mark.parametrize("abstraction", ["none", BASE + "cActionRest(r)."])
def test_a_world_that_does_not_repeat_its_episodes_has_a_fault_and_no_verdict(abstraction):
    checked = check(abstraction, Counting())
    [finding] = checked.findings
    assert (finding.level, checked.verdict) == ("fault", None)
    assert "does not repeat its episodes" in finding.message


def test_a_world_that_repeats_its_episodes_is_said_to():
    assert "The world repeats its episodes" in str(check("none", "FrozenLake-v1", states=10))
