"""Recursion along one relation, such as "some block below it is misplaced"."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from asprl.discovery.conditions.pool import Kind, PoolEntry, RelationPool
from asprl.discovery.language.joins import Join
from asprl.discovery.language.relations import Body, Literal, Relation, whole
from asprl.discovery.language.tables import Table, Tables, expanded, picker
from asprl.discovery.writing.writer import Writer

_DISCOUNT = 0.1
"""Recursion is cheaper than one link: where small problems cannot tell them apart, it is what holds in large ones."""


class Reach(Relation, Kind, frozen=True):
    """The objects from which a chain of one or more links (from variable 0 to 1) leads to a target."""

    link: Literal
    target: Literal
    inclusive: bool = False
    """Whether the targets themselves count too."""
    name: str = ""
    note: str = ""
    """What it means, as a sentence that starts with "It" and a verb. Comments on rules use these words too."""
    arity: int = 1

    @classmethod
    def combine(cls, pool: RelationPool, concept: PoolEntry, basic: PoolEntry) -> None:
        if not (basic.is_role and basic.columns[0] & basic.columns[1]):
            return
        target = concept.literal
        if not target.positive:
            target = whole(Join.of((0,), [basic.literal.on(None, 0), target]))
        pool.add(concept.cost + basic.cost - _DISCOUNT, whole(cls(basic.literal, target)))

    def parts(self) -> Sequence[Relation]:
        return self.link.relation, self.target.relation

    def evaluate(self, tables: Tables) -> Table:
        end = self.link.variables.index(1)
        links = tables.index(self.link, (end,))
        start_of = picker((1 - end,))
        frontier = tables.where(self.target)
        reached: Table = dict(frontier) if self.inclusive else {}
        while frontier:
            frontier = expanded(frontier, links, picker((0,)), lambda _, link: start_of(link), reached)
        return reached

    def write(self, writer: Writer) -> None:
        base = (self.target,) if self.inclusive else (self.link, self.target.on(1))
        writer.define(self, [base, (self.link, Literal(self, (1,)))], self.note)

    def stem(self) -> str:
        return self.name or f"{self.link.relation.stem()}_leads_to_{self.target.relation.stem()}"

    def sources(self, position: int) -> list[tuple[Body, int]]:
        return [((self.link,), 0)]

    def flattened(self, literal: Literal) -> Literal:
        return replace(literal, relation=replace(self, link=self.link.flattened(), target=self.target.flattened()))

    def plainer(self, literal: Literal) -> Iterator[Literal]:
        if self.name:
            return
        for target in self.target.plainer():
            if target.positive and target.variables:
                yield replace(literal, relation=replace(self, target=target))
