"""Building blocks for facts with numbers, written in ASP: where each move leads, or else how numbers compare."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from operator import sub

from asprl.discovery.conditions.language import Predicate
from asprl.discovery.worlds.given import Given, applied
from asprl.discovery.worlds.survey import Survey

MAX_MOVES, MAX_NUMBERS = 12, 60
_AXES = "XYZ"
_POINT = re.compile(r"\(-?\d+(,-?\d+){1,2}\)")

Point = tuple[int, ...]
Namer = Callable[[str], str]
"""It returns a name like the one given, that nothing else has."""


def number_blocks(survey: Survey, new_name: Namer) -> tuple[list[Given], set[Predicate]]:
    """Return the building blocks, and the predicates that they replace."""
    moving = [(position, offsets) for position in survey.positions if len(offsets := _offsets(survey, position)) > 1]
    for position, offsets in sorted(moving, key=lambda pair: -len(pair[1])):
        if blocks := _moves(survey, position, offsets, new_name):
            return blocks, set()
    # Where actions name objects, numbers are likely to name them too, and a rule should not single any out.
    readings = dict(_readings(survey)) if survey.plain_actions == set(survey.actions) else {}
    replaced = {predicate for predicate in readings if predicate.arity > 1}
    thresholds = [block for own in readings.values() for reading in own for block in _thresholds(*reading, new_name)]
    return [*thresholds, *_order(survey, replaced, new_name)], replaced


def _is_number(text: str) -> bool:
    return text.removeprefix("-").isdecimal()


def _point(objects: tuple[str, ...]) -> Point | None:
    """Return the numbers of `3`, of `3,4` or of `(3,4)`."""
    if len(objects) == 1 and _POINT.fullmatch(objects[0]):
        objects = tuple(objects[0][1:-1].split(","))
    return tuple(map(int, objects)) if 0 < len(objects) <= len(_AXES) and all(map(_is_number, objects)) else None


def _offsets(survey: Survey, position: Predicate) -> dict[str, Point]:
    """Return the actions that mostly change the position by the same amount, if they change it."""
    counts: dict[str, Counter[Point]] = {}
    for one in survey.samples:
        before, after = (_point(survey.only(state, position)) for state in (one.before, one.after))
        if before is None or after is None or len(before) != len(after):
            return {}
        if before != after:
            counts.setdefault(one.action, Counter())[tuple(map(sub, after, before))] += one.chance  # type: ignore[assignment]
    likeliest = {action: (*own.most_common(1)[0], own.total()) for action, own in sorted(counts.items())}
    offsets = {action: offset for action, (offset, count, total) in likeliest.items() if count > 0.6 * total}
    return offsets if len(counts) <= MAX_MOVES else {}


def _term(parts: list[str]) -> str:
    return parts[0] if len(parts) == 1 else f"({','.join(parts)})"


def _placed(survey: Survey, predicate: Predicate, size: int) -> tuple[str, list[str], list[Point]] | None:
    """If a predicate's facts name a place, return one with variables, its other variables, and the places."""
    rows = sorted(survey.rows[predicate])
    for width in dict.fromkeys([size, 1]):
        for first in reversed(range(predicate.arity - width + 1)):
            points = [point for row in rows if (point := _point(row[first : first + width])) and len(point) == size]
            if len(points) == len(rows):
                others = [f"What{i or ''}" for i in range(predicate.arity - width)]
                place = list(_AXES[:size]) if width == size else [_term(list(_AXES[:size]))]
                return predicate.pattern.format(*others[:first], *place, *others[first:]), others, points
    return None


def _moves(survey: Survey, position: Predicate, offsets: dict[str, Point], new_name: Namer) -> list[Given]:
    """Return nothing if no other fact names a place, since then there is nowhere to head for."""
    size = len(next(iter(offsets.values())))
    axes = list(_AXES[:size])
    placed = {p: found for p in sorted(survey.rows) if (found := _placed(survey, p, size))}
    if len(placed) < 2:
        return []
    blocks, unary = [], {}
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
        if all(survey.only(state, position) in survey.of(state, p) for state in survey.states if state.actions)
    ]
    if floors:
        place, lines = unary[min(floors, key=lambda p: len(survey.rows[p]))], list[str]()
    else:
        place, lines = _box(placed, axes, new_name)
    leads = new_name("leads")
    for action, offset in offsets.items():
        start, end = (
            _term(axes),
            _term([f"{axis}{by:+}" if by else axis for axis, by in zip(axes, offset, strict=True)]),
        )
        lines.append(f"{leads}({action},{start},{end}) :- {place.format(start)}, {place.format(end)}.")
    return [*blocks, Given("\n".join(["% Where each move leads, if all goes well.", *lines]), (f"{leads}/3",))]


def _box(
    placed: dict[Predicate, tuple[str, list[str], list[Point]]], axes: list[str], new_name: Namer
) -> tuple[str, list[str]]:
    """Return the pattern and rules of all places between those that the survey or a state names."""
    spot, place = new_name("spot"), new_name("place")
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


def _readings(survey: Survey) -> Iterator[tuple[Predicate, list[tuple[str, str, set[str]]]]]:
    """Yield the predicates that hold one number for each of some quantities: its name, its fact, and its values."""
    for predicate in [p for p in sorted(survey.changing) if all(_is_number(row[-1]) for row in survey.rows[p] if row)]:
        name, rows, arity = "_".join(predicate.words), survey.rows[predicate], predicate.arity
        keys = sorted({row[:-1] for row in rows})
        if predicate in survey.positions and all(_is_number(part) for row in rows for part in row):
            names = [name] if arity == 1 else [f"{name}_{_AXES[i].lower() if arity < 4 else i}" for i in range(arity)]
            facts = [predicate.pattern.format(*["N" if j == i else "_" for j in range(arity)]) for i in range(arity)]
            yield predicate, list(zip(names, facts, map(set, zip(*rows, strict=True)), strict=True))
        elif arity and all(sorted([row[:-1] for row in survey.of(s, predicate)]) == keys for s in survey.states):
            yield predicate, [
                (re.sub(r"\W", "_", "_".join([name, *key])), predicate.pattern.format(*key, "N"),
                 {row[-1] for row in rows if row[:-1] == key})
                for key in keys
            ]  # fmt: skip


def _thresholds(name: str, fact: str, values: set[str], new_name: Namer) -> Iterator[Given]:
    numbers = sorted(map(int, values))
    numbers = numbers[:: 1 + len(numbers) // MAX_NUMBERS]
    for word, sign, some in ("at_least", ">=", numbers[1:]), ("is", "=", numbers[1:-1]):
        for number in some:
            head = new_name(f"{name}_{word}_{number}".replace("-", "minus_"))
            yield Given(f"{head} :- {fact}, N {sign} {number}.", (f"{head}/0",))


def _order(survey: Survey, replaced: set[Predicate], new_name: Namer) -> list[Given]:
    columns = {
        (predicate, i): values
        for predicate, rows in sorted(survey.rows.items())
        for i, values in enumerate(map(set, zip(*rows, strict=True)))
        if predicate not in replaced and len(values) > 1 and all(map(_is_number, values))
    }
    numbers = sorted({int(value) for values in columns.values() for value in values})
    if len(columns) < 2 or len(numbers) > MAX_NUMBERS:
        return []
    number, less, following = map(new_name, ["number", "less", "follows"])
    atoms = [p.pattern.format(*["N" if j == i else "_" for j in range(p.arity)]) for p, i in columns]
    return [
        Given("\n".join([f"{number}(N) :- {atom}." for atom in atoms])),
        Given(f"{less}(M,N) :- {number}(M), {number}(N), M < N.", (f"{less}/2",)),
        Given(f"{following}(N+1,N) :- {number}(N), {number}(N+1).", (f"{following}/2",)),
    ]
