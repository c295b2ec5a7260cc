from collections import Counter
from random import Random

import pytest

from asprl.differences import abridged, difference, restored
from asprl.wire.messages import Played, decode, encode


def edited(seed):
    rng = Random(seed)
    old = [str(rng.randrange(10**6 if seed % 2 else 500)) for _ in range(rng.choice([0, 5, 60, 3000, 9000]))]
    new = list(old)
    for _ in range(edits := rng.choice([0, 1, 3, 200])):
        start = rng.randint(0, len(new))
        new[start : start + rng.choice([0, 1, 1, 90])] = [f"n{rng.random()}" for _ in range(rng.choice([0, 1, 1, 700]))]
    return tuple(old), tuple(new), edits


@pytest.mark.parametrize("seed", range(80))
def test_changes_lead_from_the_old_atoms_to_the_new(seed):
    old, new, edits = edited(seed)
    removed, added = difference(old, new)
    assert Counter([*old, *added]) == Counter([*new, *removed])
    assert seed % 2 == 0 or len(removed) <= 90 * edits
    assert restored(old, decode(encode(Played(abridged(old, new))), Played).state) == new


@pytest.mark.parametrize("size", [40, 400, 100_000])
def test_a_small_change_is_a_small_message(size):
    old = tuple(f"at({n})" for n in range(size))
    assert len(encode(abridged(old, ("first", *old[1:10], "new", *old[11:])))) < 50
