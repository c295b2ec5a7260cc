"""Discovered programs as their user reads them: sentences, names, and nothing that makes no difference."""

import re
from itertools import combinations, product
from random import Random

import pytest
from support import plain_clingo

from asprl.abstraction_service.incremental.evaluate import IncrementalEngine
from asprl.discovery.conditions.comparisons import Less
from asprl.discovery.conditions.paths import Nearest, Ways
from asprl.discovery.conditions.recursion import Reach
from asprl.discovery.language.counts import AtLeast, Threshold
from asprl.discovery.language.facts import read
from asprl.discovery.language.joins import Join
from asprl.discovery.language.relations import Literal, Predicate, Rule, whole
from asprl.discovery.language.tables import Tables
from asprl.discovery.refining.choices import Choice
from asprl.discovery.scorecards.lines import ANY_ACTION, ScoreLine, numbered, portions_of
from asprl.discovery.scorecards.moves import Arrival
from asprl.discovery.scorecards.program import scorecard_text
from asprl.discovery.scorecards.words import Forecast, Lexicon
from asprl.discovery.search import Found
from asprl.discovery.stepping.quantities import Least
from asprl.discovery.worlds.effects import Hints, model_of
from asprl.discovery.worlds.preparing import Prepared
from asprl.discovery.writing.names import Vocabulary
from asprl.discovery.writing.program import program_text
from asprl.discovery.writing.tidying import tidied
from asprl.records import Program, State

BARN = """
    type(p1,pen) type(p2,pen) type(g1,goat) type(g2,goat) adjoins(p1,p2) adjoins(p2,p1) in(g1,p1) in(g2,p2) hungry(g1)
    hungry(g2) muddy(p1) hay(p1,2500) hay(p2,400) room(p1,3000) room(p2,9) zork(p1,g1) blip(p1) blip(p2) feed(p1)
    swap(p1,p2) observation(0,-4) observation(1,7) action(2)
"""
FEED = Predicate("feed({})", 1)


def on(name, *variables):
    """A literal, such as `on("in", 1, 0)`. A leading minus denies it."""
    holes = ",".join(["{}"] * len(variables))
    return Literal(Predicate(f"{name.lstrip('-')}({holes})", len(variables)), variables, name[0] != "-")


def tables_of(text):
    facts = {}
    for predicate, row in map(read, text.split()):
        facts.setdefault(predicate, {})[row] = 1
    return Tables(facts, 1)


def written(scorecard, facts=BARN, host=""):
    changing = {one.relation for one in [on("in", 0, 0), on("hungry", 0), on("muddy", 0), on("blip", 0)]}
    return scorecard_text(scorecard, Lexicon(tables_of(facts), [FEED], changing, ()), host, ["hay"])


HAY = on("hay", 0, 1).relation
HUNGRY_GOATS = Join.of((0, 1), [on("in", 1, 0), on("hungry", 1)])
MUDDY_NEIGHBOURS = Join.of((0, 1), [on("adjoins", 0, 1), on("muddy", 1)])
ENDS = Arrival.of((0, 1), [whole(ANY_ACTION), on("muddy", 1)], name="after")
OBSERVED = Predicate("observation(1,{})", 1)
SENTENCES = {
    "Feed: +3 in any case.": ScoreLine(FEED),
    "Feed: +3 for each hungry goat that is in this pen, if this pen is not muddy.": ScoreLine(
        FEED, (on("-muddy", 0), on("in", 1, 0), on("hungry", 1)), each=(1,)
    ),
    "Feed: +3 if this pen adjoins a muddy pen.": ScoreLine(FEED, (on("adjoins", 0, 1), on("muddy", 1))),
    "Feed: +3 if no goat is in this pen.": ScoreLine(FEED, (on("-in", None, 0),)),
    "Feed: +3 if this pen adjoins fewer than 2 muddy pens.": ScoreLine(
        FEED, (whole(AtLeast(1, MUDDY_NEIGHBOURS, 2)).negated(),)
    ),
    "Feed: +3 if there is no hungry goat that is in this pen.": ScoreLine(
        FEED, (Literal(HUNGRY_GOATS, (0, None), positive=False),)
    ),
    "Feed: +3 times the hay of this pen.": ScoreLine(FEED, (on("hay", 0, 1),), factor=1, unit=1000),
    "Feed: +3 per 10 of the room of each pen that this pen adjoins.": ScoreLine(
        FEED, (on("adjoins", 0, 1), on("room", 1, 2)), each=(1,), factor=2, unit=10
    ),
    "Feed: +3 if the hay of this pen is below 2.5.": ScoreLine(FEED, (whole(Threshold(HAY, 2500)).negated(),)),
    "Feed: +3 if the hay of this pen is below the room of this pen.": ScoreLine(
        FEED, (whole(Less(1, on("hay", 0, 1), on("room", 0, 2))),)
    ),
    'Feed: +3 if a chain of "adjoins" links leads to this pen from a muddy pen.': ScoreLine(
        FEED, (whole(Reach(on("adjoins", 1, 0), on("muddy", 0))),)
    ),
    "Feed: +3 if this pen is likely to be muddy after an idle step.": ScoreLine(
        FEED, (whole(Forecast.of((0,), [on("in", None, 0)], name="muddy")),)
    ),
    "Feed: +3 for each pen whose room is at least 5.": ScoreLine(
        FEED, (Literal(Threshold(on("room", 0, 1).relation, 5), (1,)),), each=(1,)
    ),
    'Feed: +3 if this pen adjoins a pen that has "feed" chosen.': ScoreLine(
        FEED, (on("adjoins", 0, 1), Literal(Predicate("chosen(feed({}))", 1), (1,)))
    ),
    "Any action: +3 times the hay of the pen that it ends up at.": ScoreLine(
        ANY_ACTION, (whole(ENDS), on("hay", 1, 2)), factor=2, unit=1000
    ),
    "Feed: +3 if this pen is not a nearest stack.": ScoreLine(FEED, (whole(Least(HAY, "nearest_stack")).negated(),)),
    "Swap: +3 if its second pen is muddy.": ScoreLine(Predicate("swap({},{})", 2), (on("muddy", 1),)),
    'Feed: +3 if this pen has "blip" and "zork" does not link this pen to any goat.': ScoreLine(
        FEED, (on("blip", 0), on("-zork", 0, None))
    ),
    "Action 2: +3 times observation 1, if observation 0 is at least -4.": ScoreLine(
        Predicate("action(2)", 0), (whole(Threshold(Predicate("observation(0,{})", 1), -4)), whole(OBSERVED)), factor=0
    ),
}


@pytest.mark.parametrize(("sentence", "line"), SENTENCES.items())
def test_a_line_has_a_plain_sentence_above_it(sentence, line):
    assert f"\n% {sentence}\ncPoints(" in written({line: 3})


def test_two_things_of_one_type_are_told_apart_by_their_names_in_the_rule():
    body = on("adjoins", 0, 1), on("adjoins", 1, 2), on("-adjoins", 2, 0), on("-zork", 1, None), on("-adjoins", 2, 1)
    text = written({ScoreLine(FEED, body): 3}).replace("\n%    ", " ")
    assert "this pen adjoins some Pen2 " in text
    assert "adjoins(Pen,Pen2)" in text


@pytest.mark.parametrize(
    ("states", "words", "body"),
    [
        (0b11, "is below 3", "observation(1,Observation1), Observation1 < 3"),
        (0b111, "is not at least 3", "not observation_1_at_least_3"),
    ],
)
def test_a_comparison_stands_in_its_line_unless_its_number_may_be_missing(states, words, body):
    line = ScoreLine(Predicate("wait", 0), (whole(Threshold(OBSERVED, 3)).negated(),))
    lexicon = Lexicon(Tables({OBSERVED: {("1",): 0b01, ("5",): 0b10}}, states), [], {OBSERVED}, ())
    expected = f"% Wait: +1 if observation 1 {words}.\ncPoints(wait,1,observation_1_below_3) :- {body}."
    assert expected in scorecard_text({line: 1}, lexicon)


def test_a_helper_with_several_bodies_is_not_named_after_the_first_alone():
    bodies = [on("drains_north", 0)], [on("drains_south", 0)]
    either = Join.of((0,), *bodies, name="drains_north")
    assert "\ndrains_north_or_south(X) :- drains_south(X)." in written({ScoreLine(FEED, (whole(either),)): 1})


def test_a_large_factor_does_not_overflow_and_scores_as_it_did_in_the_search():
    line = ScoreLine(FEED, (on("room", 0, 1),), factor=1, unit=1_000_000)
    facts = f"type(p1,pen) feed(p1) room(p1,{2**31 - 1})"
    [(_, _, factor, _)] = portions_of(line, tables_of(facts), numbered(["feed(p1)"]))
    text = written({line: 100}, facts) + ". ".join(facts.split())
    assert plain_clingo(text=f"{text}. #show. #show P : cPoints(_,P,_).") == [{"214748"}]
    assert 100 * factor // line.unit == 214748


def test_a_scorecard_that_is_extended_has_its_header_and_declarations_once():
    first = written({ScoreLine(FEED, (on("unseen", 0),)): 1}, host=written({}))
    second = written({ScoreLine(FEED, (on("muddy", 0),)): 2}, host=first)
    assert second.count("Found by") == second.count("#defined unseen/1") == second.count("% The facts and") == 1
    assert re.findall(r"cPoints\(.*?,(\d+),", second) == ["1", "2"]


def test_a_list_loses_its_dead_rules_and_keeps_what_a_choice_offers():
    muddy = on("muddy", 0)
    rules = [(muddy, muddy.negated()), (muddy, muddy), (on("blip", 0), muddy), (on("in", None, 0), muddy), ()]
    found = Found(tuple(Rule(FEED, body) for body in rules), [0, 5, 0, 0, 7], [Choice(1, 3, switches=True)]).tidied()
    assert [rule.conditions for rule in found.rules] == [(muddy,), rules[3], ()]
    assert (found.fired, found.choices) == ([5, 0, 7], [Choice(0, 1, switches=True)])


def test_a_tidied_body_holds_exactly_where_the_body_did():
    rng = Random(0)
    everywhere = 2**64 - 1
    rows = {1: [("a",), ("b",)], 2: list(product("ab", repeat=2))}
    plain = [on("p", 0), on("q", 0), on("r", 0, None), on("r", 0, 0), on("r", None, 0)]
    facts = {one.relation: {row: rng.getrandbits(64) for row in rows[one.relation.arity]} for one in plain}
    guard = on("thing", 0)
    tables = Tables(facts | {guard.relation: dict.fromkeys(rows[1], everywhere)}, everywhere)

    def body(depth):
        helpers = [whole(Join.of((0,), *[body(depth - 1) for _ in range(rng.randint(1, 2))])) for _ in range(depth)]
        chosen = rng.sample(plain + helpers * 2, rng.randint(1, 3))
        return guard, *[one if rng.random() < 0.5 else one.negated() for one in chosen]

    changed = 0
    for before in [body(2) for _ in range(300)]:
        after = tidied(before)
        changed += after != before
        assert tables.table(Join.of((0,), before)) == ({} if after is None else tables.table(Join.of((0,), after)))
    assert changed > 100


def toward(action, link, target):
    steps = Ways.of(range(action.relation.arity), [action], name="step")
    nearest = Nearest(steps, Ways.of(sorted(link.variables), [link], name="link"), target, steps.arity)
    return Rule(action.relation, (whole(nearest),))


PATHS = [
    toward(on("walk", 0), on("road", 0, 1), on("shop", 0)),
    toward(on("drive", 0, 1), on("road", 0, 1), on("shop", 0)),
    toward(on("sail", 0, 1), on("river", 0, 1), on("wants", 0, 1)),
    toward(on("fly", 0, 1), on("route", 0, 1, 2), on("shop", 0)),
]


@pytest.mark.parametrize("rules", [*combinations(PATHS, 2), tuple(PATHS)])
def test_a_search_is_written_once_for_all_maps_and_leads_where_it_did_in_discovery(rules):
    text = program_text(rules, [1] * len(rules), [], Vocabulary([], model_of([], Hints()), []), Prepared([]))
    assert text.count("breadth-first") == text.count("\nnext_to(") == 1
    text += "picked(A) :- cStateCovers(L,A), L != otherwise."
    engine = IncrementalEngine(Program(text, ("picked/1",)))
    rng = Random(0)
    for _ in range(4):
        pairs = list(product(range(9), repeat=2))
        links = [(name, a, b) for name in ("road(", "river(", "route(m,", "route(n,") for a, b in rng.sample(pairs, 8)]
        facts = [f"{name}{start},{end})" for name, a, b in links for start, end in [(a, b), (b, a)]]
        starts = ["shop(", "wants(m,", "walk(", *[f"{go}({who}," for go in ("drive", "sail", "fly") for who in "mn"]]
        facts += [f"{start}{rng.randrange(9)})" for start in [*starts, *starts[2:]]]
        tables = tables_of(" ".join(facts))
        picked = {one.action.pattern.format(*row) for one in rules for row in tables.where(one.conditions[0])}
        assert plain_clingo(text=f"{text} {'. '.join(facts)}. #show. #show A : picked(A).") == [picked]
        assert [{action for _, action in answer} for answer in engine.solve(State(tuple(facts)))] == [picked]
