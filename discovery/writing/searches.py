"""The text of the breadth-first search behind all of a program's conditions on paths."""

from collections.abc import Sequence
from typing import NamedTuple

from asprl.discovery.language.joins import Join
from asprl.discovery.language.relations import Body, Literal, Predicate, Relation
from asprl.discovery.writing.writer import WIDTH, Writer, indented

WAYS = "The moves that are possible now, and the ways between places."
_HEADING = "% A breadth-first search{where}, back from each kind of target that no step reaches at once."
_PLACES = "{places}({m}N) :- {maps}N = #count {{ Place : {link}({m}{any_linker}Place,_) }}."
_START = """\
{next_to}({m}T) :- {maps}{step}({m}{stepper}Place), {target}({m}T,{own}Place).
{distance}({m}T,{own}Place,0) :- {maps}{target}({m}T,{own}Place), not {next_to}({m}T)."""
_LAYER = """\
{distance}({m}T,{own}From,D+1) :- {maps}{distance}({m}T,{own}To,D), {link}({m}{linker}From,To), {places}({m}N), D < N,
{unvisited}."""
_END = """\
{least}({m}T,D) :- {maps}{distance}({m}T,{anyone}_,0), \
D = #min {{ E : {step}({m}{stepper}To), {distance}({m}T,{own}To,E) }}.
{toward}({m}T,{mover}To) :- {maps}{step}({m}{stepper}To), {target}({m}T,{own}To).
{toward}({m}T,{mover}To) :- {maps}{step}({m}{stepper}To), {distance}({m}T,{own}To,D), {least}({m}T,D)."""
_PREDICATES = ("places", "next_to", "target", "distance", "least", "toward")


class Map(NamedTuple):
    """What a search runs on: the steps ([mover,] place) that are possible now, and the links ([mover,] from, to)."""

    steps: Join
    links: Join
    by_mover: bool
    """Whether each mover needs a search of its own."""

    @property
    def has_mover(self) -> bool:
        return self.steps.arity == 2

    @property
    def has_own_links(self) -> bool:
        return self.links.arity == 3


class SearchText:
    """Writes the search once. With several maps, each of its predicates starts with a map's name.

    Its rules then have a pool, as in `Map = (drive;fly)`, so that a solver can work on each map by itself.
    """

    def __init__(self, maps: Sequence[Map], writer: Writer) -> None:
        self._maps = list(dict.fromkeys(maps))
        self._writer = writer
        self._is_shared = len(self._maps) > 1
        self._has_movers = any(one.has_mover for one in maps)
        self._is_by_mover = any(one.by_mover for one in maps)
        self._is_mixed = self._is_by_mover and not all(one.by_mover for one in maps)

    def written_parts(self, on: Map) -> Sequence[Relation]:
        return [*on.steps.parts(), *on.links.parts()] if self._is_shared else [on.steps, on.links]

    def toward(self, on: Map, target: str) -> str:
        """Return the atom for a step that leads toward a target, with `{}` for each of the step's arguments."""
        mover = self._column(self._has_movers, on.has_mover)
        return f"{self._name('toward')}({self._start(on)}{target},{mover}{{}})"

    def can_step(self, on: Map) -> Literal:
        """Return the condition that variable 0 is a mover with a step."""
        if not self._is_shared:
            return Literal(on.steps, (0, None))
        return Literal(Predicate(f"{self._name('step')}({self._start(on)}{{}},{'_,' * self._is_mixed}_)", 1), (0,))

    def write(self, on: Map, target: str, body: Body) -> None:
        """Add a target, whose body is over the mover (0) and the place (1). The first also writes the search."""
        writer = self._writer
        if self._is_shared and not writer.paragraph(WAYS, f"% {WAYS}")[1:]:
            writer.paragraph(WAYS, "").extend(self._ways())
        head = f"{self._name('target')}({self._start(on)}{target},{self._column(self._is_by_mover, on.by_mover)}{{}})"
        targets = writer.paragraph("targets", "% The places to go to.")
        targets.append(writer.clause(head, (0, 1) if on.by_mover else (1,), body))
        writer.paragraph("search", self._text())

    def _ways(self) -> list[str]:
        """Return the clauses for the steps and the links of several maps."""
        lines = []
        for on in self._maps:
            columns = self._column(self._has_movers, on.has_mover) + self._column(self._is_mixed, on.by_mover)
            head = f"{self._name('step')}({self._start(on)}{columns}{{}})"
            arguments = [*[0] * columns.count("{}"), on.steps.arity - 1]
            lines += [self._writer.clause(head, arguments, body) for body in on.steps.bodies]
        for links in dict.fromkeys([on.links for on in self._maps]):
            names = self._pool([on for on in self._maps if on.links == links])
            head = f"{self._name('link')}({names}{',{}' * links.arity})"
            lines += [self._writer.clause(head, range(links.arity), body) for body in links.bodies]
        return lines

    def _text(self) -> str:
        groups = [[on for on in self._maps if on.has_own_links == own] for own in (False, True)]
        groups = [group for group in groups if group]
        parts = [
            *[self._filled(_PLACES, group) for group in groups],
            self._filled(_START, self._maps),
            *[self._filled(_LAYER, group) for group in groups],
            self._filled(_END, self._maps),
        ]
        lines = "\n".join(parts).splitlines()
        lines = [line if len(line) <= WIDTH else line.replace(" :- ", " :-\n    ") for line in lines]
        return "\n".join([_HEADING.format(where=" on each map" * self._is_shared), *lines])

    def _filled(self, rules: str, maps: Sequence[Map]) -> str:
        names = {name: self._name(name) for name in _PREDICATES}
        start = "Map," * self._is_shared
        mover = "Mover," * self._has_movers
        own = "Who," if self._is_mixed else "Mover," * self._is_by_mover
        # A place is met again after at most as many layers as it takes steps to undo a move.
        layers = ["D", *[f"D-{back}" for back in range(1, self._writer.hints.look_back + 1)]]
        return rules.format(
            **names,
            m=start,
            maps=f"Map = {self._pool(maps)}, " if self._is_shared else "",
            step=self._name("step") if self._is_shared else self._writer.names[maps[0].steps],
            link=self._name("link") if self._is_shared else self._writer.names[maps[0].links],
            mover=mover,
            own=own,
            stepper=mover + own * self._is_mixed,
            anyone="_," * self._is_by_mover,
            linker=own * maps[0].has_own_links,
            any_linker="_," * maps[0].has_own_links,
            unvisited=indented([f"not {names['distance']}({start}T,{own}From,{layer})" for layer in layers]),
        )

    def _name(self, name: str) -> str:
        return self._writer.shared_name("search", name)

    def _map_name(self, on: Map) -> str:
        """Name a map after the action that makes its steps."""
        stems = [one.steps.parts()[0].stem() for one in self._maps[: self._maps.index(on) + 1]]
        return stems[-1] if stems.count(stems[-1]) == 1 else f"{stems[-1]}_{stems.count(stems[-1])}"

    def _start(self, on: Map) -> str:
        return f"{self._map_name(on)}," if self._is_shared else ""

    def _pool(self, maps: Sequence[Map]) -> str:
        names = ";".join(map(self._map_name, maps))
        return f"({names})" if maps[1:] else names

    def _column(self, is_there: bool, is_used: bool) -> str:
        """Return a column for the mover. Where another map needs one and this does not, it holds a constant."""
        return "" if not is_there else "{}," if is_used else f"{self._name('all')},"
