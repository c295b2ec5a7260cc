"""Margins hold as often as they say, and the scorer plays as long as they need."""

from itertools import count
from random import Random
from statistics import fmean

import pytest
from support import IN_PROCESS, learn

from asprl.experiments.evaluation.margins import margin_of
from asprl.experiments.evaluation.scorer import control_of, score
from asprl.experiments.evaluation.scores import Score, difference
from asprl.experiments.evaluation.trials import Trial
from asprl.experiments.launch.services import Services
from asprl.experiments.printing import percent, with_margin


def trials_of(totals, seed=0):
    return [Trial(seed, number, total, 1, False, digest=number) for number, total in enumerate(totals, 1)]


@pytest.mark.parametrize(
    ("draw", "mean", "episodes"),
    [
        (lambda rng: rng.gauss(5, 2), 5, 2),
        (lambda rng: rng.gauss(5, 2), 5, 6),
        (lambda rng: float(rng.random() < 0.75), 0.75, 12),
        (lambda rng: float(rng.random() < 0.02), 0.02, 50),
        (lambda rng: -200 if rng.random() < 0.04 else 10, 1.6, 100),
        (lambda rng: rng.expovariate(1), 1, 10),
    ],
)
def test_the_true_mean_lies_within_the_margin_nineteen_times_in_twenty(draw, mean, episodes):
    rng = Random(0)
    scores = [Score.of(trials_of([draw(rng) for _ in range(episodes)])) for _ in range(1500)]
    assert fmean(abs(each.mean_return - mean) <= each.margin for each in scores) >= 0.93


def test_the_margin_of_many_even_values_is_the_textbooks():
    assert margin_of([[-1, 1] * 200]) == pytest.approx(1.966 * (400 / 399) ** 0.5 / 20, rel=1e-3)
    assert margin_of([[3]]) is None
    assert margin_of([[1, 1], [50, 50]]) == 0


def test_the_margin_of_several_seeds_covers_how_they_differ():
    rng, held = Random(0), []
    for _ in range(200):
        skills = [rng.gauss(0, 3) for _ in range(4)]
        trials = [
            t for seed, skill in enumerate(skills) for t in trials_of([rng.gauss(skill) for _ in range(20)], seed)
        ]
        held.append(abs(Score.of(trials).mean_return) <= Score.of(trials).margin)
    assert fmean(held) >= 0.92


def test_seeds_with_one_policy_seldom_widen_the_margin():
    rng = Random(0)
    twins = [[t for seed in (0, 1) for t in trials_of([rng.gauss() for _ in range(50)], seed)] for _ in range(200)]
    assert fmean(Score.of(trials).margin < 0.3 for trials in twins) >= 0.92


def test_a_paired_difference_leaves_out_the_luck_that_both_share():
    rng = Random(0)
    luck = [rng.gauss(0, 100) for _ in range(50)]
    ours, theirs = trials_of([each + rng.gauss(1, 0.1) for each in luck]), trials_of(luck)
    assert difference(ours, theirs) == (pytest.approx(1, abs=0.05), pytest.approx(0.03, abs=0.01))
    assert difference(ours, ours) == (0, 0)


def test_a_mean_has_no_more_digits_than_its_margin_supports():
    pairs = [(-0.1876, 0.0412), (92.3456, 0.123), (-15615.7, 830), (-0.001, 0.5), (-13.0, 0), (2 / 3, None)]
    written = ["-0.19 ± 0.04", "92.35 ± 0.12", "-15,600 ± 800", "0.0 ± 0.5", "-13", "0.6667"]
    assert [with_margin(*pair) for pair in pairs] == written
    assert list(map(percent, [0, 0.001, 0.5, 0.999, 1])) == ["0%", "<1%", "50%", ">99%", "100%"]


def test_the_scorer_plays_until_the_margin_is_of_use_or_its_steps_are_spent():
    run = learn("run", "Blackjack-v1", episodes=20)
    with Services(IN_PROCESS, run.world) as services:
        random = control_of(run.task(), run.policy(0))
        ample, short = score(services, *random, 10**6).score, score(services, *random, 300).score
        calls = count()
        stopped = score(services, *random, 10**6, stop=lambda: next(calls) > 100).trials
    assert 0.02 < ample.margin < 0.03
    assert ample.mean_return == pytest.approx(-0.39, abs=0.05)
    assert 250 < short.episodes * short.mean_steps < 350
    assert 10 < len(stopped) < 100
    assert [trial.episode for trial in stopped] == list(range(1, len(stopped) + 1))
