"""Terms that are put together from objects, so that one variable can stand for an action or a pair of coordinates."""

from collections.abc import Sequence
from itertools import product
from typing import TYPE_CHECKING

from asprl.discovery.language.relations import Relation
from asprl.discovery.language.tables import Table, Tables

if TYPE_CHECKING:
    from asprl.discovery.writing.writer import Writer


class Compound(Relation, frozen=True):
    """A term and the objects in it, written in place as in `Place = (X,Y)`. Other literals must bind the objects.

    The places of `pattern` are filled from one row of each of `ranges`, which must not change.
    """

    pattern: str
    ranges: tuple[Relation, ...]

    @property
    def arity(self) -> int:
        return 1 + sum([relation.arity for relation in self.ranges])

    def parts(self) -> Sequence[Relation]:
        return self.ranges

    def evaluate(self, tables: Tables) -> Table:
        rows = [sum(parts, ()) for parts in product(*map(tables.table, self.ranges))]
        return {(self.pattern.format(*row), *row): tables.everywhere for row in rows}

    def write(self, writer: "Writer") -> None:
        """It needs no definition."""

    def atom(self, writer: "Writer") -> str:
        return f"{{}} = {self.pattern}"

    def stem(self) -> str:
        return "is"
