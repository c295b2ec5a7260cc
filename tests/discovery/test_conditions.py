"""The kinds of condition: the search's own evaluation, against plain clingo on the program that it writes."""

from itertools import permutations, product
from math import inf
from pathlib import Path
from random import Random

import numpy as np
import pytest
from small_domains import BOG, CANAL
from support import IN_PROCESS, plain_clingo

from asprl import Outcome, State, World
from asprl.discovery.conditions import kinds
from asprl.discovery.conditions.candidates import conditions_for
from asprl.discovery.conditions.pool import Kind
from asprl.discovery.conditions.waypoints import Waypoint
from asprl.discovery.examples.bank import Bank
from asprl.discovery.examples.graphs import Batch
from asprl.discovery.language.joins import Join
from asprl.discovery.language.relations import Literal, Predicate, Relation, Rule, size, whole
from asprl.discovery.language.tables import Tables
from asprl.discovery.refining.editing import flattened
from asprl.discovery.worlds.effects import Hints, model_of
from asprl.discovery.worlds.preparing import prepare
from asprl.discovery.worlds.translation import untranslated_rule
from asprl.discovery.worlds.walking import experience_of
from asprl.discovery.writing.names import Vocabulary
from asprl.discovery.writing.program import program_text
from asprl.discovery.writing.tidying import tidied_rule
from asprl.discovery.writing.writer import Writer
from asprl.experiments.discovering import discover
from asprl.experiments.discovering.given import building_blocks
from asprl.experiments.discovering.inventory import Inventory
from asprl.experiments.evaluation import evaluate
from asprl.experiments.launch.resolving import named_world
from asprl.experiments.launch.services import Services

PURSES = Path(__file__).with_name("purses.lp")


def some_of_each_kind(literals, rng):
    by_kind = {}
    for literal in literals:
        by_kind.setdefault(type(literal.relation), []).append(literal)
    return [literal for own in by_kind.values() for literal in rng.sample(own, min(4, len(own)))]


@pytest.mark.parametrize(
    ("env", "kind"),
    [
        ("cafe/training", "Needed"),
        ("blocks-any:4", "Reach"),
        ("vacuum", "Less"),
        ("MiniGrid-GoToDoor-5x5-v0", "Nearest"),
        pytest.param(CANAL, "NextLeg", id="canal"),
        pytest.param(BOG, "Needed", id="bog"),
    ],
)
def test_a_condition_means_in_asp_what_it_meant_to_the_search(env, kind):
    rng = Random(0)
    if not isinstance(env, str):
        env.write("problems", [2, 2, 3] * 2)
        env = "problems"
    with Services(IN_PROCESS, named_world(env)) as services:
        inventory = Inventory(services, 0, print)
        inventory.read()
        problems = inventory.training[:6]
        world = prepare(problems, building_blocks([], services.describe()), services.solver(), rng)
        experience = experience_of(world, rng)
        examples = Bank(world.problems, rng).examples
    model = model_of(experience.steps, world.hints)
    words = Vocabulary(experience.atoms, model, world.texts)
    largest = sorted(examples, key=lambda example: example.size)[-2:]
    options = conditions_for(Batch(largest, [np.arange(min(example.size, 60)) for example in largest]), model)
    starts = {seen.start: raw.start for raw, seen in zip(problems, world.problems, strict=True)}
    example = next(one for one in examples if one.problem.start in starts)
    first = Batch([example], [np.arange(1)])
    state = starts[example.problem.start]
    concrete = dict(zip(example.problem.start.actions, state.actions, strict=True))
    atoms = [*state.all_facts(), *state.actions, *(f"admissible({action})" for action in state.actions)]
    matched = set()
    for action, conditions in options.items():
        for literal in some_of_each_kind(conditions.literals, rng):
            rule = Rule(action, (literal if rng.random() < 0.6 else literal.negated(),))
            names = [example.actions[example.pair_action[pair]] for pair in first.origin[first.matched(rule)]]
            written = untranslated_rule(flattened((rule,))[0], world.hints.position)
            text = program_text((tidied_rule(written) or written,), [1], [], words, world)
            [answer] = plain_clingo(
                text=f"{text} {'. '.join(atoms)}. #show. #show A : cStateCovers(L,A), L != otherwise."
            )
            assert answer == {concrete[name] for name in names}, text
            if answer:
                matched.add(type(literal.relation).__name__)
    assert kind in matched


@pytest.mark.parametrize("seed", range(25))
def test_the_next_places_are_those_on_a_shortest_way_also_where_ways_lead_one_way_only(seed):
    rng = Random(seed)
    places = [f"p{number}" for number in range(7)]
    ways = rng.sample(list(permutations(places, 2)), 13)
    routes = [(f"cart{number}", *rng.sample(places, 2)) for number in range(3)]
    moves = dict.fromkeys(product(places, places), inf) | dict.fromkeys(ways, 1) | {(one, one): 0 for one in places}
    for middle, start, end in product(places, repeat=3):
        moves[start, end] = min(moves[start, end], moves[start, middle] + moves[middle, end])
    expected = {
        (cart, end)
        for (cart, here, goal), (start, end) in product(routes, ways)
        if start == here and moves[end, goal] + 1 == moves[here, goal] < inf
    }
    facts = {Predicate("trip({},{},{})", 3): routes, Predicate("path({},{})", 2): ways}
    waypoint = Waypoint(*[Join.of(range(one.arity), [whole(one)], name=f"all_{one.stem()}") for one in facts])
    assert set(Tables({one: dict.fromkeys(rows, 1) for one, rows in facts.items()}, 1).table(waypoint)) == expected
    rule = Rule(Predicate("go({},{})", 2), (whole(waypoint),))
    writer = Writer((rule,), Vocabulary([], model_of([], Hints()), []), Hints())
    state = [f"{one.pattern.format(*row)}." for one, rows in facts.items() for row in rows]
    [answer] = plain_clingo(text="\n".join([*writer.definitions(), *state, "#show next_place/2."]))
    assert answer == {f"next_place({cart},{place})" for cart, place in expected}


class Several(Relation, Kind, frozen=True):
    """The objects that a role links to at least two others."""

    role: Literal
    arity: int = 1

    @classmethod
    def propose(cls, pool):
        for role in pool.basic_roles:
            pool.add(role.cost + 0.5, whole(cls(role.literal)))

    def parts(self):
        return [self.role.relation]

    def evaluate(self, tables):
        once, twice = {}, {}
        for row, states in tables.where(self.role).items():
            key = (row[self.role.variables.index(0)],)
            twice[key] = twice.get(key, 0) | once.get(key, 0) & states
            once[key] = once.get(key, 0) | states
        return {key: states for key, states in twice.items() if states}

    def write(self, writer):
        body = (self.role, self.role.on(0, 2))
        writer.helpers.append(writer.clause(writer.atom(self), [0], body, ("{} != {}", [1, 2])))

    def stem(self):
        return f"several_{self.role.relation.stem()}"


def test_a_kind_is_added_by_listing_its_class(monkeypatch):
    assert discover(PURSES, "before", workers=1).kind == "scorecard"  # No list was enough, since none can count.
    monkeypatch.setattr("asprl.discovery.conditions.candidates.KINDS", [*kinds.KINDS, Several])
    assert "several_holds" in discover(PURSES, "after", workers=1).program
    assert evaluate("after", set={"n": 8}, episodes=20, wiring=IN_PROCESS).success_rate == 1


def test_every_kind_is_in_the_list():
    for file in Path(kinds.__file__).parent.glob("*.py"):
        __import__(f"asprl.discovery.conditions.{file.stem}")
    assert {kind for kind in Kind.__subclasses__() if kind.__module__.startswith("asprl.")} == set(kinds.KINDS)


def test_a_kind_that_does_not_say_how_it_works_is_never_passed_over():
    class Mute(Relation, frozen=True):
        arity: int = 0

    rules = (Rule(Predicate("wait", 0), (whole(Mute()),)),)
    words = Vocabulary([], model_of([], Hints()), [])
    for use in lambda: size(rules), lambda: Tables({}, 1).table(Mute()), lambda: Writer(rules, words, Hints()):
        with pytest.raises(NotImplementedError, match="Mute is a relation, and needs the method"):
            use()


class Queues(World):
    """Two queues grow and shrink. A ticket's number is drawn anew, from quite another range."""

    max_steps = 20

    def reset(self, episode):
        self.left, self.right, self.ticket = 0, 2, episode.random().choice([700, 810, 950])
        return self.state()

    def state(self):
        return State((f"left({self.left})", f"right({self.right})", f"ticket({self.ticket})"), ("west", "east"))

    def step(self, action):
        self.left = (self.left + (action == "west")) % 4
        self.right = (self.right + (action == "east")) % 4
        return Outcome(self.state(), -abs(self.left - self.right))


def test_only_numbers_of_one_kind_are_compared():
    with Services(IN_PROCESS, named_world(Queues())) as services:
        inventory = Inventory(services, 0, print)
        inventory.read()
        hints = prepare(inventory.training, [], services.solver(), Random(0)).hints
    left, right, ticket = ((Predicate(f"{name}({{}})", 1), 0) for name in ("left", "right", "ticket"))
    assert hints.are_comparable(left, right) and not hints.are_comparable(left, ticket)
