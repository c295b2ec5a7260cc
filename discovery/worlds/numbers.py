"""Building blocks for facts with numbers, written in ASP: where each move leads, or else how numbers compare."""

import re
from collections import defaultdict
from collections.abc import Iterator
from operator import sub
from typing import NamedTuple

from asprl.discovery.language.facts import is_number
from asprl.discovery.language.relations import Predicate, Relation
from asprl.discovery.tuning import TUNING
from asprl.discovery.worlds.effects import Hints
from asprl.discovery.worlds.given import Given, Namer, applied
from asprl.discovery.worlds.survey import Row, Survey

_MOSTLY = 0.6
"""An action's likeliest change of position must have this share, which leaves room for slipping."""
_AXES = "XYZ"
_POINT = re.compile(r"\(-?\d+(,-?\d+){1,2}\)")

Point = tuple[int, ...]


class _Placed(NamedTuple):
    """A predicate whose facts name a place."""

    atom: str
    """One of its facts, with variables."""
    others: list[str]
    """The variables that are no part of the place."""
    points: list[Point]


class _Quantity(NamedTuple):
    """A number that every state has."""

    name: str
    atom: str
    """Its fact, with the variable N for the number."""
    values: set[str]


def number_blocks(survey: Survey, hints: Hints, new_name: Namer) -> tuple[list[Given], set[Predicate]]:
    """Return the building blocks, and the predicates that they replace."""
    offsets = {position: _offsets(survey, position) for position in survey.positions}
    for position in sorted(offsets, key=lambda position: -len(offsets[position])):
        blocks = _moves(survey, position, offsets[position], hints, new_name) if len(offsets[position]) > 1 else []
        if blocks:
            return blocks, set()
    # Where actions name objects, numbers are likely to name them too, and a rule should not single any out.
    quantities = dict(_quantities(survey)) if survey.plain_actions == set(survey.actions) else {}
    replaced = {predicate for predicate in quantities if predicate.arity > 1}
    thresholds = [block for own in quantities.values() for one in own for block in _thresholds(one, new_name)]
    return [*thresholds, *_order(survey, replaced, hints, new_name)], replaced


def _point(objects: tuple[str, ...]) -> Point | None:
    """Return the numbers of `3`, of `3,4` or of `(3,4)`."""
    if len(objects) == 1 and _POINT.fullmatch(objects[0]):
        objects = tuple(objects[0][1:-1].split(","))
    return tuple(map(int, objects)) if 0 < len(objects) <= len(_AXES) and all(map(is_number, objects)) else None


def _offsets(survey: Survey, position: Predicate) -> dict[str, Point]:
    """Return the actions that mostly change the position by the same amount, if they change it."""
    chances: dict[str, dict[Point, float]] = {}
    for one, *rows in survey.changes_of(position):
        before, after = map(_point, rows)
        if before is None or after is None or len(before) != len(after):
            return {}
        if before != after:
            chances.setdefault(one.action, defaultdict(float))[tuple(map(sub, after, before))] += one.chance
    if len(chances) > TUNING.few_actions:
        return {}
    offsets = {}
    for action, own in sorted(chances.items()):
        likeliest = max(own, key=own.__getitem__)
        if own[likeliest] > _MOSTLY * sum(own.values()):
            offsets[action] = likeliest
    return offsets


def _term(parts: list[str]) -> str:
    return parts[0] if len(parts) == 1 else f"({','.join(parts)})"


def _placed(survey: Survey, predicate: Predicate, size: int, starts: set[tuple[Relation, int]]) -> _Placed | None:
    """Return where a predicate's facts name a place of so many numbers, if they all do.

    `starts` are the arguments of the same kind as a place's first number. They are tried first, and else the last.
    """
    rows = sorted(survey.rows[predicate])
    for width in dict.fromkeys([size, 1]):
        for first in sorted(range(predicate.arity - width + 1), key=lambda i: ((predicate, i) not in starts, -i)):
            found = [_point(row[first : first + width]) for row in rows]
            points = [point for point in found if point and len(point) == size]
            if len(points) == len(rows):
                others = [f"What{i or ''}" for i in range(predicate.arity - width)]
                place = list(_AXES[:size]) if width == size else [_term(list(_AXES[:size]))]
                return _Placed(predicate.pattern.format(*others[:first], *place, *others[first:]), others, points)
    return None


def _moves(
    survey: Survey, position: Predicate, offsets: dict[str, Point], hints: Hints, new_name: Namer
) -> list[Given]:
    """Return nothing if no other fact names a place, since then there is nowhere to head for."""
    size = len(next(iter(offsets.values())))
    axes = list(_AXES[:size])
    scale = hints.scales.get((position, 0))
    starts = {column for column, own in hints.scales.items() if own == scale}
    found = {predicate: _placed(survey, predicate, size, starts) for predicate in sorted(survey.rows)}
    placed = {predicate: one for predicate, one in found.items() if one}
    if len(placed) < 2:
        return []
    blocks = []
    unary = {}
    for predicate, (atom, others, _) in placed.items():
        unary[predicate] = predicate.pattern
        if predicate.arity > len(others) + 1:
            name = new_name(f"{predicate.words[0]}_cell")
            rule = f"{applied(name, [*others, _term(axes)])} :- {atom}."
            blocks.append(Given(rule, (f"{name}/{len(others) + 1}",)))
            unary[predicate] = f"{name}({{}})"
    floors = [
        p
        for p, (_, others, _) in placed.items()
        if p not in survey.changing and not others
        if all(survey.of(state, position) <= survey.of(state, p) for state in survey.open_states)
    ]
    if floors:
        place = unary[min(floors, key=lambda p: len(survey.rows[p]))]
        lines: list[str] = []
    else:
        place, lines = _box(placed, axes, new_name)
    leads = new_name("leads")
    for action, offset in offsets.items():
        start = _term(axes)
        end = _term([f"{axis}{by:+}" if by else axis for axis, by in zip(axes, offset, strict=True)])
        lines.append(f"{leads}({action},{start},{end}) :- {place.format(start)}, {place.format(end)}.")
    return [*blocks, Given("\n".join(["% Where each move leads, if all goes well.", *lines]), (f"{leads}/3",))]


def _box(placed: dict[Predicate, _Placed], axes: list[str], new_name: Namer) -> tuple[str, list[str]]:
    """Return the pattern and rules of all places between those that the survey or a state names."""
    spot = new_name("spot")
    place = new_name("place")
    columns = list(zip(*[point for _, _, points in placed.values() for point in points], strict=True))
    corners = [applied(spot, [str(end(column)) for column in columns]) for end in (min, max)]
    lines = [f"{corners[0]}.  {corners[1]}."]
    lines += [f"{applied(spot, axes)} :- {re.sub(r'What[0-9]*', '_', atom)}." for atom, _, _ in placed.values()]
    bounds = []
    for axis in axes:
        along = applied(spot, [other if other == axis else "_" for other in axes])
        bounds.append(f"\n    Least{axis} = #min {{ {axis} : {along} }}, Most{axis} = #max {{ {axis} : {along} }}")
    lines.append(f"{place}({_term([f'Least{axis}..Most{axis}' for axis in axes])}) :-{','.join(bounds)}.")
    return f"{place}({{}})", lines


def _quantities(survey: Survey) -> Iterator[tuple[Predicate, list[_Quantity]]]:
    """Yield the predicates that hold some quantities: one in each argument, or one for each value of the others."""
    for predicate, rows in sorted(survey.rows.items()):
        if not predicate.arity or not all(is_number(row[-1]) for row in rows):
            continue
        keys = sorted({row[:-1] for row in rows})
        if predicate in survey.variables and all(is_number(part) for row in rows for part in row):
            yield predicate, [_argument(predicate, i, {row[i] for row in rows}) for i in range(predicate.arity)]
        elif len(rows) > len(keys) and all(_keys(survey.of(state, predicate)) == keys for state in survey.open_states):
            yield predicate, [_keyed(predicate, key, {row[-1] for row in rows if row[:-1] == key}) for key in keys]


def _keys(rows: set[Row]) -> list[Row]:
    return sorted([row[:-1] for row in rows])


def _argument(predicate: Predicate, position: int, values: set[str]) -> _Quantity:
    words = predicate.words
    if predicate.arity > 1:
        words.append(_AXES[position].lower() if predicate.arity <= len(_AXES) else str(position))
    atom = predicate.pattern.format(*["N" if i == position else "_" for i in range(predicate.arity)])
    return _Quantity("_".join(words), atom, values)


def _keyed(predicate: Predicate, key: Row, values: set[str]) -> _Quantity:
    name = re.sub(r"\W", "_", "_".join([*predicate.words, *key]))
    return _Quantity(name, predicate.pattern.format(*key, "N"), values)


def _thresholds(quantity: _Quantity, new_name: Namer) -> Iterator[Given]:
    name, fact, values = quantity
    numbers = sorted(map(int, values))
    numbers = numbers[:: 1 + len(numbers) // TUNING.max_numbers]
    for word, sign, some in ("at_least", ">=", numbers[1:]), ("is", "=", numbers[1:-1]):
        for number in some:
            head = new_name(f"{name}_{word}_{number}".replace("-", "minus_"))
            yield Given(f"{head} :- {fact}, N {sign} {number}.", (f"{head}/0",))


def _order(survey: Survey, replaced: set[Predicate], hints: Hints, new_name: Namer) -> list[Given]:
    """Return the order of the numbers as relations, which chains and recursion can follow."""
    columns = {
        (predicate, i): values
        for predicate, rows in sorted(survey.rows.items())
        for i, values in enumerate(map(set, zip(*rows, strict=True)))
        if predicate not in replaced and len(values) > 1 and all(map(is_number, values))
        if hints.are_comparable((predicate, i))
    }
    numbers = sorted({int(value) for values in columns.values() for value in values})
    if len(columns) < 2 or len(numbers) > TUNING.max_numbers:
        return []
    number, less, following = map(new_name, ["number", "less", "follows"])
    atoms = [p.pattern.format(*["N" if j == i else "_" for j in range(p.arity)]) for p, i in columns]
    return [
        Given("\n".join([f"{number}(N) :- {atom}." for atom in atoms])),
        Given(f"{less}(M,N) :- {number}(M), {number}(N), M < N.", (f"{less}/2",)),
        Given(f"{following}(N+1,N) :- {number}(N), {number}(N+1).", (f"{following}/2",)),
    ]
