"""What the search finds out about a planning domain, and the problems that it makes up."""

from collections import Counter
from random import Random

import pytest
from small_domains import CANAL, DESERT, FOUNDRY, FREIGHT, RING
from support import IN_PROCESS

from asprl.discovery.budget import Budget
from asprl.discovery.coaching.lessons import Lessons
from asprl.discovery.examples.bank import Bank
from asprl.discovery.examples.corridors import with_short_corridors
from asprl.discovery.examples.cutting import Cutter
from asprl.discovery.examples.variations import Hardener
from asprl.discovery.language.facts import read
from asprl.discovery.playing.judging import Games, RolloutPrices
from asprl.discovery.playing.rollouts import Player
from asprl.discovery.playing.workers import Workers
from asprl.discovery.worlds.effects import Hints, model_of, movements
from asprl.discovery.worlds.preparing import Prepared
from asprl.discovery.worlds.walking import experience_of, rare_steps
from asprl.experiments.discovering.inventory import Inventory
from asprl.experiments.launch.resolving import named_world
from asprl.experiments.launch.services import Services


def problems_of(domain, sizes):
    domain.write("problems", sizes)
    with Services(IN_PROCESS, named_world("problems")) as services:
        inventory = Inventory(services, 0, print)
        inventory.read()
        return inventory.training


def cutter_for(problems):
    cutter = Cutter()
    for problem in problems:
        cutter.norms.observe(problem.start)
    return cutter


def arguments(state, start):
    return [read(fact)[1] for fact in state.all_facts() if fact.startswith(start)]


@pytest.mark.parametrize(
    ("domain", "parts", "moving"), [(FREIGHT, {"van_at", "crate_at"}, "van_at"), (RING, set(), "at")]
)
def test_a_predicate_is_split_only_if_it_serves_two_sorts(domain, parts, moving):
    world = Prepared(problems_of(domain, [4, 6, 8]))
    model = model_of(experience_of(world, Random(0)).steps, world.hints)
    assert {part.stem() for predicate in model.splits for part in model.parts(predicate)} == parts
    assert [move.position.relation.stem() for moves in movements(model) for move in moves] == [moving]


@pytest.mark.parametrize(("domain", "counters", "moving"), [(DESERT, {"tank"}, "jeep"), (RING, set(), "at")])
def test_a_level_of_fuel_is_no_place_on_a_map(domain, counters, moving):
    world = Prepared(problems_of(domain, [4, 6, 8]))
    model = model_of(experience_of(world, Random(0)).steps, world.hints)
    assert {counter.stem() for counter in model.counters} == counters
    assert [move.position.relation.stem() for moves in movements(model) for move in moves] == [moving]


def test_a_ring_with_short_corridors_is_still_a_ring_through_all_that_matters():
    [problem] = problems_of(RING, [30])
    start = problem.start
    used = {stop for _, stop in [*arguments(start, "at"), *arguments(start, "goal")]}
    for seed in range(5):
        state = with_short_corridors(start, cutter_for([problem]).norms.maps, problem.constants, Random(seed))
        tracks = set(arguments(state, "track"))
        reached = {min(used)}
        for _ in tracks:
            reached |= {end for origin, end in tracks if origin in reached}
        assert used <= reached and len(reached) <= len(used) + 3
        assert len(tracks) == 2 * len(reached) and all((end, origin) in tracks for origin, end in tracks)


def test_lessons_find_a_list_that_works_from_the_starts_although_it_loses_other_states():
    *problems, large = problems_of(DESERT, [4, 5, 5, 6, 6, 7, 8, 9, 40])
    rng = Random(0)
    bank = Bank(problems, rng)
    model = model_of(experience_of(Prepared(problems), rng).steps, Hints())
    with Workers(problems, Budget()) as workers:
        games = Games(workers, problems, 24, RolloutPrices(0.0, 1.0))
        lessons = Lessons(bank.examples[:4], bank, model, games, rng)
        rules = next(played.rules for played in lessons.lists() if not played.failures)
    assert bank.graph.lost(rules) > 0
    assert all(Player(large).play(rules, trial).success for trial in range(3))


def test_a_cut_leaves_a_map_in_one_piece():
    problems = problems_of(FREIGHT, [12])
    towns_left = set()
    for seed in range(5):
        cuts = cutter_for(problems).cuts(problems[0], problems[0].start, Random(seed))
        for size in cuts.sizes:
            roads = arguments(cuts.with_size(size).start, "road")
            reached = set(roads[0])
            for _ in roads:
                reached |= {end for start, end in roads if start in reached}
            assert reached == {town for road in roads for town in road}
            towns_left.add(len(reached))
    assert min(towns_left) <= 4


def test_a_cut_keeps_the_numbers_of_the_objects_that_it_keeps():
    [problem] = problems_of(FREIGHT, [6])
    lengths = {f"length({start},{end},{len(end) + int(start[-1])})" for start, end in arguments(problem.start, "road")}
    problem = problem.variant(problem.start.facts, problem.start.fixed | lengths)
    for seed in range(5):
        cuts = cutter_for([problem]).cuts(problem, problem.start, Random(seed))
        for cut in map(cuts.with_size, cuts.sizes):
            assert {ends[:2] for ends in arguments(cut.start, "length")} == set(arguments(cut.start, "road"))


def test_a_cut_can_drop_only_what_has_a_goal():
    [problem] = problems_of(CANAL, [5])
    cuts = cutter_for([problem]).cuts(problem, problem.start, Random(0), keeps_means=True)
    smallest = cuts.with_size(cuts.sizes[-1]).start
    assert len(arguments(smallest, "lies")) == 1
    assert sorted(arguments(smallest, "moors")) == sorted(arguments(problem.start, "moors"))


def test_the_twin_of_a_lone_object_may_lack_some_of_its_properties():
    problems = problems_of(CANAL, [1, 1])
    problems = [one.variant(one.start.facts, one.start.fixed | {"type(barge0,barge)"}) for one in problems]
    hardener = Hardener(problems, cutter_for(problems).norms, Random(0))
    quays = [Counter(barge for barge, _ in arguments(hardener.harder(problems[0]).start, "moors")) for _ in range(20)]
    assert {own["barge0"] for own in quays} == {3}
    assert {1, 2} & {own["barge0_twin"] for own in quays}


def test_a_harder_problem_has_more_crates_and_vans_on_the_same_map_and_each_in_one_place():
    problems = problems_of(FREIGHT, [4, 6, 8])
    hardener = Hardener(problems, cutter_for(problems).norms, Random(0))
    real = problems[-1].start
    harder = [hardener.harder(problems[-1]).start for _ in range(12)]
    assert max(len(arguments(state, "crate")) for state in harder) == 2 * len(arguments(real, "crate"))
    assert {len(arguments(state, "van")) for state in harder} == {1, 2}
    for state in harder:
        assert sorted(arguments(state, "road")) == sorted(arguments(real, "road"))
        assert set(Counter(thing for thing, _ in arguments(state, "at(")).values()) == {1}


def test_numbers_and_strings_get_no_twin():
    [problem] = problems_of(FREIGHT, [4])
    others = {'label("a b")', "weight(3)"}
    problem = problem.variant(problem.start.facts, problem.start.fixed | others)
    hardener = Hardener([problem], cutter_for([problem]).norms, Random(0))
    for _ in range(12):
        assert {fact for fact in hardener.harder(problem).start.fixed if fact.startswith(("label", "weight"))} == others


def test_an_action_that_random_steps_missed_is_taken_from_the_listed_problems():
    world = Prepared(problems_of(FOUNDRY, [1, 2]))
    steps = experience_of(world, Random(0)).steps
    missed = read(steps[-1].action)[0]
    others = [step for step in steps if read(step.action)[0] != missed]
    more = rare_steps(others, Bank(world.problems, Random(0)).examples, Random(0))

    def effects(seen):
        [schema] = [one for one in model_of(seen, world.hints).schemas if one.action == missed]
        return set(schema.added), set(schema.deleted)

    assert effects(others + more) == effects(steps)
