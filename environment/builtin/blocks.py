"""Blocks world (thesis, section 4.1).

Facts: on(Block,Place), subgoal(Block,Place). Actions: move(Block,Place), of a clear block to a clear place.
A step costs 1, and the one that reaches the goal pays 99 instead.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from math import comb, factorial
from operator import getitem, itemgetter
from random import Random

from asprl.cache import Cache
from asprl.environment.pictures import Picture, Tile
from asprl.environment.world import Baseline, ExactWorld
from asprl.errors import AsprlError
from asprl.records import Episode, Outcome, State
from asprl.terms import read_atom, show

MAX_BLOCKS = 700
TABLE = -1
Layout = tuple[int, ...]
"""What each block stands on."""


def open_blocks(name: str) -> "Blocks":
    variant, _, count = name.partition(":")
    return Blocks(int(count), any_goal=variant == "blocks-any")


class Blocks(ExactWorld):
    predicates = ("on/2", "subgoal/2", "move/2")
    action_predicates = ("move/2",)
    abstraction = "blocks"
    episodes = 300
    has_goal = True
    deterministic = True

    def __init__(self, count: int, any_goal: bool = False) -> None:
        if not 2 <= count <= MAX_BLOCKS:
            raise AsprlError(f"A blocks world has 2 to {MAX_BLOCKS} blocks, not {count}.", "unknown_environment")
        self.max_steps = 3 * count + 1
        self._count = count
        self._any_goal = any_goal
        self._words = _words(count)
        self._aim(tuple(range(TABLE, count - 1)))

    def reset(self, episode: Episode) -> State:
        rng = episode.random()
        if self._any_goal:
            self._aim(random_layout(self._count, rng))
        self._layout = self._goal
        while self._layout == self._goal:
            self._layout = random_layout(self._count, rng)
        return self._observe(self._layout)

    def step(self, action: str) -> Outcome:
        block, place = _arguments(action)
        layout = self._layout = (*self._layout[:block], place, *self._layout[block + 1 :])
        if layout == self._goal:
            return Outcome(self._observe(layout), 99.0, terminated=True, success=True)
        return Outcome(self._observe(layout), -1.0)

    def picture(self, state: State) -> Picture:
        atoms = [atom for atom in map(read_atom, state.facts) if isinstance(atom, tuple) and len(atom) == 3]
        on = {show(block): show(place) for name, block, place in atoms if name == "on"}
        above = {place: block for block, place in on.items()}
        names = sorted(on, key=lambda name: (len(name), name))
        tiles = []
        # Each block has its own column on the table, so that towers stand still from frame to frame.
        for x, name in enumerate(names):
            tiles.append(Tile(x, 0, "=" * len(names[-1]), "block", "grey"))
            block, y = (name if on[name] not in on else None), -1
            while block is not None:
                tiles.append(Tile(x, y, block, "block", label=block))
                block, y = above.get(block), y - 1
        return tiles

    def baseline(self) -> Baseline:
        return Baseline(100 - 2 * (self._count - 1), "unstack and restack, at worst")

    def size(self) -> int:
        n = self._count
        layouts = sum(comb(n - 1, towers - 1) * factorial(n) // factorial(towers) for towers in range(1, n + 1))
        return layouts * layouts if self._any_goal else layouts

    def starts(self, episode: Episode) -> Iterator[tuple[float, State]]:
        for goal in all_layouts(self._count) if self._any_goal else [self._goal]:
            for layout in all_layouts(self._count):
                self._aim(goal)
                if layout != goal:
                    yield 1.0, self._observe(layout)

    def outcomes(self, state: State, action: str) -> Sequence[tuple[float, Outcome]]:
        if state.fixed != self._subgoals:
            self._aim(tuple(place for _, place in sorted(map(_arguments, state.fixed))))
        self._layout = tuple([_arguments(fact)[1] for fact in state.facts])
        return [(1.0, self.step(action))]

    def _aim(self, goal: Layout) -> None:
        self._goal = goal
        self._subgoals = self._words.subgoals(goal)

    def _observe(self, layout: Layout) -> State:
        state = self._words.states.get(layout)
        if state is None or state.fixed is not self._subgoals:
            # Under another goal, the layout has the same facts, and the same moves unless it was that goal.
            facts, actions = (state.facts, state.actions) if state and state.actions else self._words.describe(layout)
            state = State(facts, () if layout == self._goal else actions, self._subgoals)
            self._words.states.keep(layout, state, len(facts) + len(actions))
        return state


def random_layout(count: int, rng: Random) -> Layout:
    """Draw uniformly from all layouts (Algorithm 4.1, after Slaney and Thiébaux)."""
    layout = [TABLE] * count
    floating = [[block, block] for block in range(count)]  # The bottom and top of each tower.
    grounded: list[list[int]] = []
    odds = _odds_of_table(count)
    while floating:
        bottom, top = floating.pop()
        others = len(floating) + len(grounded)
        pick = int(rng.random() * (others + odds[len(floating)][len(grounded)]))
        if pick >= others:
            grounded.append([bottom, top])
        else:
            tower = floating[pick] if pick < len(floating) else grounded[pick - len(floating)]
            layout[bottom], tower[1] = tower[1], top
    return tuple(layout)


def all_layouts(count: int) -> Iterator[Layout]:
    if count == 0:
        yield ()
        return
    new = count - 1
    for layout in all_layouts(new):
        yield (*layout, TABLE)
        for block in range(new):
            yield (*layout[:block], new, *layout[block + 1 :], layout[block])
            if block not in layout:
                yield (*layout, block)


@lru_cache(maxsize=4)
def _odds_of_table(count: int) -> list[list[float]]:
    """Return g(f, t+1) / g(f, t), where g counts the layouts that f floating and t grounded towers can become."""
    odds = [[1.0] * (count + 1)]
    for floating in range(count):
        row = odds[-1]
        odds.append([
            row[t] * (row[t + 1] + floating + t + 1) / (row[t] + floating + t) for t in range(len(row) - 1)
        ])  # fmt: skip
    return odds


class _Words:
    """Text that all worlds of one size share. Lists by place end with the table, so that TABLE indexes them."""

    def __init__(self, count: int) -> None:
        blocks = [f"b{block}" for block in range(count)]
        self._on = [[f"on({block},{place})" for place in (*blocks, "table")] for block in blocks]
        self._move = [[f"move({block},{place})" for place in (*blocks, "table")] for block in blocks]
        self._blocks = frozenset(range(count))
        self.states: Cache[Layout, State] = Cache(50_000)
        self.subgoals = lru_cache(maxsize=16)(self._subgoals)

    def describe(self, layout: Layout) -> tuple[tuple[str, ...], tuple[str, ...]]:
        # In the order of their text, which saves the abstraction service from sorting them.
        clear = sorted(self._blocks.difference(layout), key=str)
        onto_each = itemgetter(*clear, TABLE)
        actions: list[str] = []
        for i, block in enumerate(clear):
            moves = onto_each(self._move[block])
            actions += moves[:i]
            actions += moves[i + 1 : -1 if layout[block] == TABLE else None]
        return tuple(map(getitem, self._on, layout)), tuple(actions)

    def _subgoals(self, goal: Layout) -> frozenset[str]:
        return frozenset(f"subgoal{fact.removeprefix('on')}" for fact in map(getitem, self._on, goal))


_words = lru_cache(maxsize=4)(_Words)


@lru_cache(maxsize=2**14)
def _arguments(atom: str) -> tuple[int, int]:
    block, place = atom[atom.index("(") + 1 : -1].split(",")
    return int(block[1:]), TABLE if place == "table" else int(place[1:])
