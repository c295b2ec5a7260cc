"""Lets a line ask how large the world is, since the sizes that are learnt from may call for different trade-offs."""

from collections.abc import Sequence

from asprl.discovery.language.counts import AtLeast
from asprl.discovery.language.joins import Join
from asprl.discovery.language.relations import Predicate, whole
from asprl.discovery.language.tables import Table, Tables
from asprl.discovery.scorecards.words import Lexicon, LexiconWord
from asprl.discovery.worlds.arguments import ArgumentRoles

_SIZE_COST = 2.0


def add_sizes(roles: ArgumentRoles, samples: Sequence[Tables], lexicon: Lexicon) -> None:
    """Add the likes of "there are at least 6 shelves". `samples` has some states of each size.

    A larger world is then treated like the largest of these. Points for each shelf would carry a trend on without end.
    """
    facts = [one for one in lexicon.facts if isinstance(one, Predicate) and len(roles.keys.get(one, ())) == 1]
    for predicate in sorted(facts, key=lambda one: one.arity):
        objects = Join.of(roles.keys[predicate], [whole(predicate)])
        counts = [_steady_count(sample.table(objects), sample) for sample in samples]
        if all(counts) and len(set(counts)) > 1:
            lexicon.words += [LexiconWord(AtLeast(0, objects, n), (), _SIZE_COST) for n in sorted(set(counts))[1:]]
            return


def _steady_count(table: Table, sample: Tables) -> int:
    """Return the number of rows if all states have them all, and else 0."""
    return len(table) if set(table.values()) == {sample.everywhere} else 0
