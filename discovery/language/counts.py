"""Relations that compare a count, or a number in a fact, with a constant."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from asprl.discovery.language.facts import is_number
from asprl.discovery.language.joins import Join
from asprl.discovery.language.relations import Body, Relation, whole
from asprl.discovery.language.tables import Row, Table, Tables

if TYPE_CHECKING:
    from asprl.discovery.writing.writer import Writer


class AtLeast(Relation, frozen=True):
    """The first `arity` values of the rows of `counted` that go with at least so many values of its other columns."""

    arity: int
    counted: Join
    least: int

    @property
    def body(self) -> Body:
        return self.counted.bodies[0]

    def parts(self) -> Sequence[Relation]:
        return (self.counted,)

    def written_parts(self, writer: "Writer") -> Sequence[Relation]:
        return self.counted.parts()

    def evaluate(self, tables: Tables) -> Table:
        tallies: dict[Row, list[int]] = {}  # Entry i has the states with more than i rows so far.
        for row, states in tables.table(self.counted).items():
            tally = tallies.setdefault(row[: self.arity], [0] * self.least)
            for level in range(self.least - 1, 0, -1):
                tally[level] |= tally[level - 1] & states
            tally[0] |= states
        return {row: tally[-1] for row, tally in tallies.items() if tally[-1]}

    def write(self, writer: "Writer") -> None:
        own = range(self.arity)
        if self.least == 1:
            writer.define(self, [self.body])
            return
        names = writer.words.variables(self.body, range(self.counted.arity))
        binder = next(part for part in self.body if part.positive and set(own) <= set(part.variables))
        bound = binder.on(*own, *[None] * len(names))
        counted = ",".join([names[variable] for variable in range(self.arity, self.counted.arity)])
        conditions = ", ".join([writer.literal(part, names) for part in self.body])
        head = writer.atom(self).format(*[names[variable] for variable in own])
        count = f"#count {{ {counted} : {conditions} }} >= {self.least}"
        writer.helpers.append(f"{head} :- {writer.literal(bound, names)},\n    {count}.")

    def stem(self) -> str:
        return f"{'some' if self.least == 1 else f'at_least_{self.least}'}_{self.counted.stem()}"

    def sources(self, position: int) -> list[tuple[Body, int]]:
        return self.counted.sources(position)


class Threshold(Relation, frozen=True):
    """The other arguments of the facts whose last is a number of at least `least`."""

    number: Relation
    least: int

    @property
    def arity(self) -> int:
        return self.number.arity - 1

    def parts(self) -> Sequence[Relation]:
        return (self.number,)

    def evaluate(self, tables: Tables) -> Table:
        table: Table = {}
        for row, states in tables.table(self.number).items():
            if is_number(row[-1]) and int(row[-1]) >= self.least:
                table[row[:-1]] = table.get(row[:-1], 0) | states
        return table

    def write(self, writer: "Writer") -> None:
        test = f"{{}} >= {self.least}", [self.arity]
        writer.helpers.append(writer.clause(writer.atom(self), range(self.arity), (whole(self.number),), test))

    def stem(self) -> str:
        return f"{self.number.stem()}_at_least_{self.least}".replace("-", "minus_")

    def sources(self, position: int) -> list[tuple[Body, int]]:
        return [((whole(self.number),), position)]
