"""Each kind of condition is needed by one small domain: without it, the program fails on the larger problems."""

import pytest
from small_domains import BOG, CANAL, CELLAR, FOUNDRY, FREIGHT, MAST, PRESENTS, RING, Bids, Garden, Letters
from support import IN_PROCESS

from asprl.experiments.discovering import discover
from asprl.experiments.evaluation import evaluate


@pytest.mark.parametrize(
    ("domain", "small", "large"),
    [
        pytest.param(PRESENTS, [2, 3, 4], 20, id="chains of facts"),
        pytest.param(FOUNDRY, [1, 2, 3], 15, id="regression from goals"),
        pytest.param(CELLAR, [2, 4, 6], 30, id="recursion along a relation"),
        pytest.param(MAST, [3, 4, 5], 15, id="goals that rest on each other"),
        pytest.param(RING, [5, 8, 11], 60, id="shortest paths for each mover"),
        pytest.param(FREIGHT, [4, 5, 7], 40, id="one predicate for two sorts"),
        pytest.param(CANAL, [1, 2, 3], 12, id="changing vehicles"),
        pytest.param(BOG, [3, 4, 6], 40, id="the next place of a thing that needs help"),
    ],
)
def test_small_problems_teach_short_plans_for_large_ones(domain, small, large):
    domain.write("small", small * 4)
    enough = domain.write("large", [large] * 3)
    discover("small", "run", workers=1)
    problems = evaluate("run", "large", wiring=IN_PROCESS).problems
    assert [(one.name, one.success) for one in problems] == [(name, True) for name in enough]
    assert [one.name for one in problems if one.steps > enough[one.name]] == []


@pytest.mark.parametrize(
    ("small", "large"),
    [
        pytest.param(Garden(5), Garden(11), id="coordinates and obstacles"),
        pytest.param(Letters(9), Letters(500), id="thresholds"),
        pytest.param(Bids(9), Bids(500), id="comparisons"),
    ],
)
def test_small_numbers_teach_rules_for_large_ones(small, large):
    discover(small, "run", workers=1)
    assert evaluate("run", large, 20, IN_PROCESS).success_rate == 1
