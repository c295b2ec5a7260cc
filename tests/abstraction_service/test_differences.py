from collections import Counter
from random import Random

import pytest

from asprl.abstraction_service.differences import difference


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
