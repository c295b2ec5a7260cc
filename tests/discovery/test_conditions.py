"""The search's own evaluation of conditions, against plain clingo on the program that it writes."""

from random import Random

import numpy as np
import pytest
from support import IN_PROCESS, plain_clingo

from asprl.discovery.budget import Budget
from asprl.discovery.conditions.candidates import conditions_for
from asprl.discovery.conditions.language import Nearest, Rule
from asprl.discovery.examples.bank import Bank
from asprl.discovery.examples.graphs import Batch
from asprl.discovery.refining.editing import flattened
from asprl.discovery.search import Search
from asprl.discovery.worlds.preparing import prepare
from asprl.discovery.worlds.translation import untranslated_rule
from asprl.discovery.writing.program import program_text
from asprl.experiments.discovering.given import building_blocks
from asprl.experiments.discovering.problems import problems_of
from asprl.experiments.launch.resolving import named_world
from asprl.experiments.launch.services import Services


@pytest.mark.parametrize("env", ["cafe/training", "blocks-any:4", "vacuum", "MiniGrid-LavaGapS5-v0"])
def test_a_condition_means_in_asp_what_it_meant_to_the_search(env):
    rng, budget = Random(0), Budget()
    with Services(IN_PROCESS, named_world(env)) as services:
        problems = problems_of(services, 0, budget.check)[:6]
        world = prepare(problems, building_blocks([], services.describe()), services.solver(), rng)
        search = Search(world, 0, budget, print)
        examples = sorted(Bank(world.problems, rng, budget.check).examples, key=lambda example: example.size)[-2:]
        sample = Batch(examples, [np.arange(min(example.size, 60)) for example in examples])
        options = conditions_for(sample, search.model, budget.check)
        starts = {seen.start: raw.start for raw, seen in zip(problems, world.problems, strict=True)}
        example = next(one for one in Bank(world.problems, rng, budget.check).examples if one.problem.start in starts)
    first, state, matched = Batch([example], [np.arange(1)]), starts[example.problem.start], 0
    concrete = dict(zip(example.problem.start.actions, state.actions, strict=True))
    atoms = [*state.all_facts(), *state.actions, *(f"admissible({action})" for action in state.actions)]
    for action, conditions in options.items():
        searches = [literal for literal in conditions.literals if isinstance(literal.relation, Nearest)]
        for literal in [*searches[:4], *rng.sample(conditions.literals, min(15, len(conditions.literals)))]:
            rule = Rule(action, (literal if rng.random() < 0.6 else literal.negated(),))
            names = [example.actions[example.pair_action[pair]] for pair in first.origin[first.matched(rule)]]
            written = untranslated_rule(flattened((rule,))[0], world.hints.position)
            text = program_text((written,), [1], [], search.words, world)
            [answer] = plain_clingo(
                text=f"{text} {'. '.join(atoms)}. #show. #show A : cStateCovers(L,A), L != otherwise."
            )
            assert answer == {concrete[name] for name in names}, text
            matched += bool(answer)
    assert matched > 3
