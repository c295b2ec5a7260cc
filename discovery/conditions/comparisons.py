"""Comparisons of two numbers, such as "the robot's place is less than the parcel's"."""

from collections.abc import Sequence
from itertools import permutations, product

from asprl.discovery.conditions.pool import Kind, PoolEntry, RelationPool
from asprl.discovery.language.facts import is_number
from asprl.discovery.language.joins import joined
from asprl.discovery.language.relations import Literal, Relation, whole
from asprl.discovery.language.tables import Table, Tables
from asprl.discovery.tuning import TUNING
from asprl.discovery.writing.writer import Writer


class Less(Relation, Kind, frozen=True):
    """Holds where a number in the literal `small` is less than one in `large`.

    Both may also have variable 0, which is then the relation's one argument, and may be one of the numbers.
    """

    arity: int
    small: Literal
    large: Literal

    @property
    def compared(self) -> tuple[int, int]:
        """The variables of the two numbers."""
        return max(self.small.variables), max(self.large.variables)

    @classmethod
    def propose(cls, pool: RelationPool) -> None:
        numeric = [entry for entry in [*pool.basic_concepts, *pool.basic_roles] if _has_numbers(entry.columns[-1])]
        hints = pool.model.hints
        numeric = [entry for entry in numeric if hints.are_comparable(_argument(entry))]
        operands = sorted(numeric, key=lambda entry: entry.cost)[: TUNING.max_compared]
        for small, large in permutations(operands, 2):
            is_alike = hints.are_comparable(_argument(small), _argument(large))
            if is_alike and small.literal.relation != large.literal.relation:
                arity = int(small.is_role or large.is_role)
                pool.add(small.cost + large.cost, whole(cls(arity, _on(small, arity), _on(large, arity + 1))))
        numbers = [entry for entry in operands if not entry.is_role]
        for action in pool.actions:
            positions = [i for i, column in enumerate(pool.columns(action)) if _has_numbers(column)]
            for position, number in product(positions, numbers):
                argument = Literal(action, tuple([0 if i == position else None for i in range(action.arity)]))
                for sides in permutations([argument, number.literal.on(1)]):
                    pool.offer(action, 1 + number.cost, Literal(cls(1, *sides), (position,)))

    def parts(self) -> Sequence[Relation]:
        return self.small.relation, self.large.relation

    def evaluate(self, tables: Tables) -> Table:
        small, large = self.compared
        table: Table = {}
        for row, states in joined(tables, (self.small, self.large), max(small, large) + 1).items():
            if is_number(row[small]) and is_number(row[large]) and int(row[small]) < int(row[large]):
                table[row[: self.arity]] = table.get(row[: self.arity], 0) | states
        return table

    def write(self, writer: Writer) -> None:
        test = "{} < {}", self.compared
        writer.helpers.append(writer.clause(writer.atom(self), range(self.arity), (self.small, self.large), test))

    def stem(self) -> str:
        return f"{self.small.relation.stem()}_less_than_{self.large.relation.stem()}"


def _has_numbers(column: frozenset[object]) -> bool:
    return all(map(is_number, column))


def _argument(operand: PoolEntry) -> tuple[Relation, int]:
    """Return where an operand's relation has the number."""
    return operand.literal.relation, operand.literal.arguments.index(int(operand.is_role))


def _on(operand: PoolEntry, number: int) -> Literal:
    """Return an operand with this variable for its number. A role's other variable, the number's owner, stays 0."""
    return operand.literal.on(0, number) if operand.is_role else operand.literal.on(number)
