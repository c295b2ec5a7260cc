"""Worlds with too many starts to list. Each has a statistic of its start, and that statistic's true weights."""

from collections import Counter
from math import comb, factorial, perm

from asprl.terms import read_atom

PLAY = " admissible(wait)."


def arguments(facts, name):
    return [atom[1:] for atom in map(read_atom, facts) if atom[0] == name]


def distance(values, weights):
    """Return the total variation between the frequencies of the values and the weights."""
    counts, total = Counter(values), sum(weights.values())
    return sum(abs(counts[v] / len(values) - weights.get(v, 0) / total) for v in {*counts, *weights}) / 2


def permutation(size):
    return f"n(1..{size}). 1 {{ start(at(A,P)) : n(P) }} 1 :- n(A), starting. :- n(P), 2 {{ start(at(A,P)) }}."


def fixed_points(facts):
    return sum(a == p for a, p in arguments(facts, "at"))


def by_fixed_points(size, weight=1):
    def derangements(n):
        return sum((-1) ** k * factorial(n) // factorial(k) for k in range(n + 1))

    return {k: comb(size, k) * derangements(size - k) * weight**k for k in range(size + 1)}


def faults(facts):
    return len(arguments(facts, "down"))


MACHINES = "1 { chance(up(M),9); chance(down(M),1) } 1 :- M = 1..30, starting. start(down(M)) :- chance(down(M),_)."
WORLDS = {
    "50 cars in 4 places": (
        "1 { start(at(C,1..4)) } 1 :- C = 1..50, starting." + PLAY,
        lambda facts: sum(place == 1 for _, place in arguments(facts, "at")),
        {k: comb(50, k) * 3 ** (50 - k) for k in range(51)},
    ),
    "30 machines, each down one time in ten": (
        MACHINES + " start(count(N)) :- N = #count { M : start(down(M)) }, starting." + PLAY,
        faults,
        {k: comb(30, k) * 9 ** (30 - k) for k in range(31)},
    ),
    "the same, with at most 4 down": (
        MACHINES + " :- 5 { start(down(M)) }." + PLAY,
        faults,
        {k: comb(30, k) * 9 ** (30 - k) for k in range(5)},
    ),
    "at most 8 of 20 cells": (
        "{ start(down(1..20)) } 8 :- starting." + PLAY,
        faults,
        {k: comb(20, k) for k in range(9)},
    ),
    "a permutation of 12": (permutation(12) + PLAY, fixed_points, by_fixed_points(12)),
    "a permutation of 50": (permutation(50) + PLAY, fixed_points, by_fixed_points(50)),
    "a permutation of 12, with weight 4 for each fixed point": (
        permutation(12) + " chance(home(A),4) :- start(at(A,A))." + PLAY,
        fixed_points,
        by_fixed_points(12, 4),
    ),
    "10 blocks in towers": (
        """b(1..10). 1 { start(on(B,table)); start(on(B,C)) : b(C), C != B } 1 :- b(B), starting.
        :- b(C), 2 { start(on(B,C)) }. stands(table). stands(B) :- start(on(B,C)), stands(C).
        :- b(B), starting, not stands(B)."""
        + PLAY,
        lambda facts: sum(place == "table" for _, place in arguments(facts, "on")),
        {k: comb(9, k - 1) * perm(10, 10 - k) for k in range(1, 11)},
    ),
}
