"""Small worlds for discovery, each of which cannot be played well without one kind of condition.

A PDDL domain here is its text, and a function from a size and a random generator to a problem.
"""

from collections.abc import Callable
from itertools import pairwise, permutations
from pathlib import Path
from random import Random
from typing import NamedTuple

from asprl import Outcome, State, World


class Task(NamedTuple):
    objects: list[str]
    init: list[str]
    goals: list[str]
    enough_steps: int
    """What a good policy needs at most, worked out from how the problem was made."""


class Domain(NamedTuple):
    text: str
    task: Callable[[int, Random], Task]

    def write(self, folder, sizes):
        """Write a problem of each size, and return how many steps are enough for each, by its name."""
        folder = Path(folder)
        folder.mkdir()
        (folder / "domain.pddl").write_text(f"(define (domain small) (:requirements :adl) {self.text})")
        enough = {}
        for number, size in enumerate(sizes):
            name = f"p{number:02}"
            task = self.task(size, Random(f"{size} {number}"))
            (folder / f"{name}.pddl").write_text(
                f"(define (problem {name}) (:domain small) (:objects {' '.join(task.objects)})\n"
                f"(:init {_atoms(task.init)})\n(:goal (and {_atoms(task.goals)})))"
            )
            enough[name] = task.enough_steps
        return enough


def _atoms(texts):
    return " ".join(f"({text})" for text in texts)


def _names(stem, count, rng):
    """Return names in a random order, so that a name says nothing about its object."""
    return rng.sample([f"{stem}{number}" for number in range(count)], count)


def _presents(size, rng):
    guests = _names("guest", size, rng)
    presents = _names("present", size, rng)
    colours = _names("colour", size, rng)
    init = []
    for guest, present in zip(guests, presents, strict=True):
        colour = rng.choice(colours)
        init += [f"likes {guest} {colour}", f"painted {present} {colour}", f"wrapped {present}", f"waits {guest}"]
    return Task([*guests, *presents, *colours], init, [f"happy {guest}" for guest in guests], size)


PRESENTS = Domain(
    """(:predicates (likes ?g ?c) (painted ?p ?c) (wrapped ?p) (waits ?g) (happy ?g))
    (:action give :parameters (?p ?g) :precondition (and (wrapped ?p) (waits ?g))
     :effect (and (not (wrapped ?p)) (not (waits ?g))
                  (when (exists (?c) (and (likes ?g ?c) (painted ?p ?c))) (happy ?g))))""",
    _presents,
)
"""Each guest gets one present, and is happy only with its colour. No action names a colour."""


def _foundry(size, rng):
    shapes = _names("shape", size, rng)
    metals = _names("metal", 2, rng)
    moulds = _names("mould", 2 * size, rng)
    uses = [(shape, metal) for shape in shapes for metal in metals]
    init = [f"suits {mould} {shape} {metal}" for mould, (shape, metal) in zip(moulds, uses, strict=True)]
    init += [f"cold {mould}" for mould in moulds]
    goals = [f"made {shape} {rng.choice(metals)}" for shape in shapes]
    return Task([*shapes, *metals, *moulds], init, goals, 2 * size)


FOUNDRY = Domain(
    """(:predicates (suits ?m ?s ?t) (cold ?m) (hot ?m) (made ?s ?t))
    (:action heat :parameters (?m) :precondition (cold ?m) :effect (and (hot ?m) (not (cold ?m))))
    (:action pour :parameters (?m ?s ?t) :precondition (and (hot ?m) (suits ?m ?s ?t))
     :effect (and (made ?s ?t) (not (hot ?m))))""",
    _foundry,
)
"""A mould is worth heating if it suits both the shape and the metal of an order, which no chain of pairs can say."""


def _cellar(size, rng):
    crates = _names("crate", 3 * size, rng)
    piles = [crates[start::3] for start in range(3)]
    init = []
    for number, pile in enumerate(piles):
        below = [*pile[1:], f"floor{number}"]
        init += [f"top {pile[0]}", *(f"on {upper} {lower}" for upper, lower in zip(pile, below, strict=True))]
    depth = rng.randrange(size // 2, size)
    return Task([*crates, "floor0", "floor1", "floor2"], init, [f"out {piles[0][depth]}"], depth + 1)


CELLAR = Domain(
    """(:predicates (top ?c) (on ?c ?d) (out ?c))
    (:action lift :parameters (?c ?d) :precondition (and (top ?c) (on ?c ?d))
     :effect (and (out ?c) (top ?d) (not (top ?c)) (not (on ?c ?d))))""",
    _cellar,
)
"""One crate is wanted from deep in one of three piles. The other piles should be left alone."""


def _mast(size, rng):
    parts = _names("part", size, rng)
    rods = _names("rod", 3, rng)
    init = ["idle", *(f"rod {rod}" for rod in rods)]
    init += [f"{fact} {part}" for part in parts for fact in ("loose", "bare")]
    init += [f"suits {rng.choice(rods)} {upper} {lower}" for upper, lower in permutations(parts, 2)]
    goals = [f"on {upper} {lower}" for upper, lower in pairwise(parts)]
    return Task([*parts, *rods], init, goals, 2 * len(goals))


MAST = Domain(
    """(:predicates (on ?a ?b) (loose ?a) (bare ?a) (rod ?r) (suits ?r ?a ?b) (lit ?r) (idle))
    (:action light :parameters (?r) :precondition (and (idle) (rod ?r)) :effect (and (lit ?r) (not (idle))))
    (:action weld :parameters (?a ?b ?r) :precondition (and (lit ?r) (suits ?r ?a ?b) (loose ?a) (bare ?a) (bare ?b))
     :effect (and (on ?a ?b) (idle) (not (lit ?r)) (not (loose ?a)) (not (bare ?b))))""",
    _mast,
)
"""A mast is welded from the bottom up. A rod that is lit must be used, so it has to suit the lowest open joint."""


def _ring(size, rng):
    stops = _names("stop", size, rng)
    init = [f"track {stops[at]} {stops[(at + way) % size]}" for at in range(size) for way in (1, -1)]
    goals = []
    steps = 0
    for tram in "tram0", "tram1":
        start, end = rng.sample(range(size), 2)
        init.append(f"at {tram} {stops[start]}")
        goals.append(f"at {tram} {stops[end]}")
        steps += min((start - end) % size, (end - start) % size)
    return Task([*stops, "tram0", "tram1"], init, goals, steps)


RING = Domain(
    """(:predicates (at ?t ?s) (track ?a ?b))
    (:action roll :parameters (?t ?a ?b) :precondition (and (at ?t ?a) (track ?a ?b))
     :effect (and (at ?t ?b) (not (at ?t ?a))))""",
    _ring,
)
"""Each of two trams has a stop of its own to reach, by the shorter way round a ring."""


def _freight(size, rng):
    towns = _names("town", size, rng)
    crates = _names("crate", size // 2, rng)
    init = [f"road {towns[at]} {towns[(at + way) % size]}" for at in range(size) for way in (1, -1)]
    init += ["van van0", f"at van0 {towns[0]}", *[f"crate {crate}" for crate in crates]]
    goals = []
    for crate in crates:
        start, end = rng.sample(towns, 2)
        init.append(f"at {crate} {start}")
        goals.append(f"at {crate} {end}")
    return Task([*towns, *crates, "van0"], init, goals, 3 * size + 2 * len(crates))


FREIGHT = Domain(
    """(:predicates (van ?v) (crate ?c) (at ?x ?t) (road ?a ?b) (in ?c ?v))
    (:action drive :parameters (?v ?a ?b) :precondition (and (van ?v) (at ?v ?a) (road ?a ?b))
     :effect (and (at ?v ?b) (not (at ?v ?a))))
    (:action load :parameters (?c ?v ?t) :precondition (and (crate ?c) (van ?v) (at ?c ?t) (at ?v ?t))
     :effect (and (in ?c ?v) (not (at ?c ?t))))
    (:action unload :parameters (?c ?v ?t) :precondition (and (crate ?c) (van ?v) (in ?c ?v) (at ?v ?t))
     :effect (and (at ?c ?t) (not (in ?c ?v))))""",
    _freight,
)
"""A van takes crates round a ring of towns. One predicate says where both are, and there are no types."""


def _desert(size, rng):
    camps = _names("camp", size, rng)
    crates = _names("crate", 2, rng)
    levels = _names("level", 2 * size + 1, rng)
    init = [f"track {camps[at]} {camps[(at + way) % size]}" for at in range(size) for way in (1, -1)]
    init += [f"less {low} {high}" for low, high in pairwise(levels)]
    init += [f"jeep {camps[0]}", f"tank {levels[-1]}"]
    goals = []
    for crate in crates:
        start, end = rng.sample(camps, 2)
        init.append(f"lies {crate} {start}")
        goals.append(f"lies {crate} {end}")
    return Task([*camps, *crates, *levels], init, goals, 2 * size + 4)


DESERT = Domain(
    """(:predicates (track ?a ?b) (less ?l ?h) (jeep ?a) (tank ?l) (lies ?c ?a) (aboard ?c))
    (:action drive :parameters (?a ?b ?l ?h) :precondition (and (jeep ?a) (track ?a ?b) (tank ?h) (less ?l ?h))
     :effect (and (jeep ?b) (not (jeep ?a)) (tank ?l) (not (tank ?h))))
    (:action stow :parameters (?c ?a) :precondition (and (jeep ?a) (lies ?c ?a))
     :effect (and (aboard ?c) (not (lies ?c ?a))))
    (:action drop :parameters (?c ?a) :precondition (and (jeep ?a) (aboard ?c))
     :effect (and (lies ?c ?a) (not (aboard ?c))))""",
    _desert,
)
"""A jeep starts with fuel for four trips across a ring. Once some is wasted, only the very best tour may be left."""


def _canal(size, rng):
    barges = _names("barge", size, rng)
    quays = _names("quay", 2 * size + 1, rng)
    sacks = _names("sack", size, rng)
    init = [f"moors {barge} {quay}" for at, barge in enumerate(barges) for quay in quays[2 * at : 2 * at + 3]]
    init += [f"afloat {barge} {quays[2 * at + 1]}" for at, barge in enumerate(barges)]
    goals = []
    rides = 0
    for sack in sacks:
        start, end = rng.sample(range(len(quays)), 2)
        init.append(f"lies {sack} {quays[start]}")
        goals.append(f"lies {sack} {quays[end]}")
        rides += (max(start, end) + 1) // 2 - min(start, end) // 2
    return Task([*barges, *quays, *sacks], init, goals, 4 * rides)


CANAL = Domain(
    """(:predicates (moors ?b ?q) (afloat ?b ?q) (lies ?s ?q) (aboard ?s ?b))
    (:action sail :parameters (?b ?p ?q) :precondition (and (afloat ?b ?p) (moors ?b ?q) (not (= ?p ?q)))
     :effect (and (afloat ?b ?q) (not (afloat ?b ?p))))
    (:action stow :parameters (?s ?b ?q) :precondition (and (lies ?s ?q) (afloat ?b ?q))
     :effect (and (aboard ?s ?b) (not (lies ?s ?q))))
    (:action land :parameters (?s ?b ?q) :precondition (and (aboard ?s ?b) (afloat ?b ?q))
     :effect (and (lies ?s ?q) (not (aboard ?s ?b))))""",
    _canal,
)
"""Each barge keeps to its own stretch of a canal, so a sack is handed on at the quays where two stretches meet."""


def _bog(size, rng):
    trail = _names("spot", size + 1, rng)
    sides = _names("side", size, rng)
    paths = [*pairwise(trail), *zip(trail, sides, strict=False)]
    paths += [(end, start) for start, end in paths]
    init = [f"path {start} {end}" for start, end in paths] + [f"dry {spot}" for spot in [*trail, *sides]]
    init += [f"stands cart {trail[0]}", f"plank {trail[0]}"]
    return Task(["cart", *trail, *sides], init, [f"stands cart {trail[-1]}"], 2 * size)


BOG = Domain(
    """(:predicates (path ?p ?q) (dry ?p) (stands ?c ?p) (plank ?p) (rested))
    (:action lay :parameters (?p ?q) :precondition (and (plank ?p) (dry ?q) (not (= ?p ?q)))
     :effect (and (plank ?q) (not (plank ?p)) (rested)))
    (:action haul :parameters (?c ?p ?q) :precondition (and (stands ?c ?p) (path ?p ?q) (plank ?q) (rested))
     :effect (and (stands ?c ?q) (not (stands ?c ?p)) (not (rested))))""",
    _bog,
)
"""A cart only rolls on to the one plank, which has to be laid at the next spot on its way. Side paths lead nowhere."""


class Garden(World):
    """Hedges and ponds fill every other column, but for one gap. Only numbers say which cells adjoin."""

    max_steps = 200
    OFFSETS = (("north", 0, -1), ("south", 0, 1), ("east", 1, 0), ("west", -1, 0))

    def __init__(self, size=5):
        self.size = size

    def reset(self, episode):
        rng = episode.random()
        self.obstacles = {}
        for x in range(1, self.size, 2):
            for y in rng.sample(range(self.size), self.size - 1):
                self.obstacles[x, y] = rng.choice(["hedge", "pond"])
        self.lawn = {(x, y) for x in range(self.size) for y in range(self.size)} - set(self.obstacles)
        self.walker, self.gate = rng.sample(sorted(self.lawn), 2)
        return self.state()

    def state(self):
        obstacles = [f"{kind}({x},{y})" for (x, y), kind in self.obstacles.items()]
        fixed = frozenset(["gate({},{})".format(*self.gate), *obstacles])
        return State(("walker({},{})".format(*self.walker),), tuple(name for name, _, _ in self.OFFSETS), fixed)

    def step(self, action):
        x, y = self.walker
        [cell] = [(x + dx, y + dy) for name, dx, dy in self.OFFSETS if name == action]
        if cell in self.lawn:
            self.walker = cell
        arrived = self.walker == self.gate
        return Outcome(self.state(), -1, arrived, success=arrived)


class Sorting(World):
    """Three items come, and each needs the right one of two actions. The first mistake ends the episode."""

    def __init__(self, most=9):
        self.most = most

    def reset(self, episode):
        rng = episode.random()
        self.items = [self.item(rng) for _ in range(3)]
        return self.state()

    def state(self):
        facts, _ = self.items[0]
        return State(facts, ("accept", "reject"))

    def step(self, action):
        facts, acceptable = self.items[0]
        right = acceptable == (action == "accept")
        if right and len(self.items) > 1:
            self.items.pop(0)
            return Outcome(self.state(), 0)
        return Outcome(State((*facts, "done" if right else "wrong")), int(right), True, success=right)


class Letters(Sorting):
    """A letter is accepted if it weighs less than 6."""

    def item(self, rng):
        weight = rng.choice([rng.randint(1, 9), rng.randint(1, self.most)])
        return (f"weight({weight})",), weight < 6


class Bids(Sorting):
    """A bid is accepted if it is above the price."""

    def item(self, rng):
        bid, price = rng.sample(range(self.most), 2)
        return (f"bid({bid})", f"price({price})"), bid > price
