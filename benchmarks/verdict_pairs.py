"""Pairs of a world and an abstraction for verdicts.py. Each world has a model, which `Hidden` keeps from `check`."""

from functools import cache
from typing import NamedTuple

from asprl import Episode, ExactWorld, Outcome, State, World
from asprl.experiments.launch.resolving import named_world
from asprl.experiments.launch.services import Services

END = None
"""The successor of a step that ends the episode."""


class Table(ExactWorld):
    """A state is a tuple of numbers, and the fact `s(...)`. `moves` gives (chance, successor, reward) for an action."""

    def __init__(self, starts, actions, moves, max_steps, noise=0.0):
        self.first, self.actions, self.moves, self.max_steps = starts, tuple(actions.split()), moves, max_steps
        self.noise = noise
        self.tuples = {}

    def state(self, numbers):
        state = State((f"s({','.join(map(str, numbers))})",), self.actions)
        self.tuples[state.facts] = numbers
        return state

    def starts(self, episode):
        return [(weight, self.state(numbers)) for numbers, weight in self.first.items()]

    def outcomes(self, state, action):
        return [
            (chance, Outcome(State(("end",)), reward, True) if after is END else Outcome(self.state(after), reward))
            for chance, after, reward in self.moves(*self.tuples[state.facts], action)
            if chance
        ]


class Hidden(World):
    """One of the pairs' worlds, which can only be played. Each seed has other episodes."""

    def __init__(self, pair, seed=0):
        self.inner, self.seed = (PAIRS | LATER_PAIRS)[pair].world(), seed
        self.max_steps = self.inner.max_steps
        if isinstance(self.inner, Table):
            starts = self.inner.starts(None)
            self.inner.starts = lambda episode: starts
            self.inner.outcomes = cache(self.inner.outcomes)

    def reset(self, episode):
        episode = Episode(episode.seed, episode.number, episode.trial + (self.seed << 24))
        self.rng = episode.random(purpose=5) if getattr(self.inner, "noise", 0) else None
        return self.inner.reset(episode)

    def step(self, action):
        outcome = self.inner.step(action)
        reward = outcome.reward + (self.rng.gauss(0, self.inner.noise) if self.rng else 0)
        return Outcome(outcome.state, reward, outcome.terminated, success=outcome.success)


def built_in(name, **parameters):
    return lambda: Services(world=named_world(name, parameters)).open()


def evenly(*states):
    return dict.fromkeys(states, 1)


def cliff(share, fall):
    """One choice. In a share of episodes, which the state shows, the action that usually pays is a disaster."""

    def moves(is_cliff, action):
        return [(1, END, (-fall if is_cliff else 10) if action == "on" else 0)]

    return lambda: Table({(0,): 1 - share, (1,): share}, "on back", moves, 3)


def coin(tickets=1, bias=0.5):
    """Call a coin. The number on the ticket says nothing about it."""

    def moves(ticket, action):
        chance = bias if action == "heads" else 1 - bias
        return [(chance, END, 1), (1 - chance, END, 0)]

    return lambda: Table(evenly(*[(n,) for n in range(tickets)]), "heads tails", moves, 1)


def bandit(means, noise):
    """Ten pulls. Each row of `means` is a context, drawn anew at each pull."""

    def moves(context, action):
        return [(1 / len(means), (other,), means[context]["abc".index(action)]) for other in range(len(means))]

    actions = " ".join("abc"[: len(means[0])])
    return lambda: Table(evenly(*[(n,) for n in range(len(means))]), actions, moves, 10, noise)


def corridor(length, slip=0.0, cost=1, prize=10, limit=40):
    """Walk to a goal that may lie anywhere."""

    def moves(at, goal, action):
        way = 1 if action == "right" else -1
        ends = [(1 - slip, at + way), (slip, at - way)]
        ends = [(chance, min(length - 1, max(0, to))) for chance, to in ends]
        return [(chance, END, prize) if to == goal else (chance, (to, goal), -cost) for chance, to in ends]

    starts = [(at, goal) for at in range(length) for goal in range(length) if at != goal]
    return lambda: Table(evenly(*starts), "left right", moves, limit)


def lock(code):
    """A wrong key starts it over, so that random actions never open it."""

    def moves(done, action):
        if action != code[done]:
            return [(1, (0,), 0)]
        return [(1, END, 1) if done + 1 == len(code) else (1, (done + 1,), 0)]

    return lambda: Table({(0,): 1}, "a b c", moves, 2 * len(code))


def machine():
    """It wears as it runs, earns less, and can be repaired. There is no goal."""

    def moves(wear, action):
        if action == "repair":
            return [(1, (0,), -4)]
        return [(0.7, (wear,), 5 - wear), (0.3, (min(5, wear + 1),), 5 - wear)]

    return Table({(0,): 1}, "run repair", moves, 150)


def lottery(chance, prize):
    """Work for 1, or buy a ticket, which pays only on a day that the state shows."""

    def moves(is_draw, action):
        return [(1, END, 1)] if action == "work" else [(chance * is_draw, END, prize), (1 - chance * is_draw, END, 0)]

    return lambda: Table(evenly((0,), (1,)), "work play", moves, 1)


def keyed_door():
    """Fetch the key at one end of a passage, and then go to the other."""

    def moves(at, has_key, action):
        to = min(6, max(0, at + (1 if action == "right" else -1)))
        return [(1, END, 20) if to == 6 and has_key else (1, (to, int(has_key or to == 0)), -1)]

    return Table(evenly((2, 0), (4, 0)), "left right", moves, 60)


def savings():
    """Each deposit grows the account, whose last state is met only as the episode is cut off."""

    def moves(saved, action):
        return [(1, (min(saved + 1, 50),), 1)] if action == "save" else [(1, (min(saved + 1, 50),), 2 * (saved % 2))]

    return Table({(0,): 1}, "save bet", moves, 12)


def view(label="any", body="", actions="cActionCovers(A,A) :- admissible(A)."):
    """Return a program that gives the label to the states that the body matches, and `other` to the rest."""
    rule = f" :- {body}." if body else "."
    states = f"cState({label},1){rule} cStateCovers({label},()){rule} cState(other,#sup). cStateCovers(other,())."
    return f"{states} {actions}"


class Pair(NamedTuple):
    world: object
    program: str


BLIND = view()
ONE = view("v(X)", "s(X)")
SIDE = view("ahead", "s(At,Goal), At < Goal")
CELL = view("cell(X,Y)", "at(X,Y)")
ANY_ACTION = view(actions="cActionRest(any).")

PAIRS = {
    "cliff in 20, blind": Pair(cliff(0.05, 150), BLIND),
    "cliff in 20, seen": Pair(cliff(0.05, 150), ONE),
    "cliff in 400, blind": Pair(cliff(0.0025, 3000), BLIND),
    "harmless cliff, blind": Pair(cliff(0.02, 1), BLIND),
    "coin": Pair(coin(), BLIND),
    "coin, 40 tickets": Pair(coin(40), BLIND),
    "coin, 3000 tickets": Pair(coin(3000), BLIND),
    "biased coin, any action": Pair(coin(bias=0.6), ANY_ACTION),
    "noisy arms": Pair(bandit([(1, 0.8)], 1), BLIND),
    "noisy arms, one context matters": Pair(bandit([(1, 0.5), (0.7, 1)], 1), BLIND),
    "noisy arms, no context matters": Pair(bandit([(1, 0.5, 0), (2, 1, 1), (1, 0, 0.6)], 1), BLIND),
    "corridor, side": Pair(corridor(7), SIDE),
    "corridor, place alone": Pair(corridor(7), view("at(X)", "s(X,_)")),
    "slippery corridor, side": Pair(corridor(6, 0.2), SIDE),
    "slippery corridor, blind": Pair(corridor(6, 0.2), BLIND),
    "free corridor, blind, long": Pair(corridor(4, cost=0, limit=150), BLIND),
    "free corridor, blind, short": Pair(corridor(8, cost=0, limit=12), BLIND),
    "lock, seen": Pair(lock("abcabbacbcaabcba"), ONE),
    "lock, parity": Pair(lock("abcabbacbcaabcba"), view("v(X\\2)", "s(X)")),
    "lock, parity suffices": Pair(lock("abababababab"), view("v(X\\2)", "s(X)")),
    "machine, seen": Pair(machine, ONE),
    "machine, blind": Pair(machine, BLIND),
    "machine, late warning": Pair(machine, view("worn", "s(X), X > 4")),
    "lottery, blind": Pair(lottery(0.01, 180), BLIND),
    "poor lottery, blind": Pair(lottery(0.01, 30), BLIND),
    "key, seen": Pair(keyed_door, view("key", "s(_,1)")),
    "key, place alone": Pair(keyed_door, view("at(X)", "s(X,_)")),
    "savings, parity": Pair(savings, view("v(X\\2)", "s(X)")),
    "savings, blind": Pair(savings, BLIND),
    "4 blocks": Pair(built_in("blocks:4"), "blocks"),
    "4 blocks, any action": Pair(built_in("blocks:4"), ANY_ACTION),
    "frozen lake, cells": Pair(built_in("FrozenLake-v1"), CELL),
    "frozen lake, blind": Pair(built_in("FrozenLake-v1"), BLIND),
    "cliff walk, cells": Pair(built_in("CliffWalking-v1"), CELL),
    "taxi, blind": Pair(built_in("Taxi-v4"), BLIND),
    "vacuum, blind": Pair(built_in("vacuum"), BLIND),
}


# The pairs below were written once the verdict's design was settled, and it was not tuned on them.


def shop():
    """Order up to two crates a day, sell what is asked for, and pay for what is left."""

    def moves(stock, action):
        ordered = min(4 - stock, ("none", "one", "two").index(action))
        sales = [(chance, min(stock + ordered, asked)) for chance, asked in ((0.3, 0), (0.4, 1), (0.3, 2))]
        return [(chance, (stock + ordered - sold,), 7 * sold - stock - 3 * ordered) for chance, sold in sales]

    return Table({(0,): 1}, "none one two", moves, 60)


def offers():
    """Five offers come in turn, and one may be taken."""

    def moves(left, offer, action):
        if action == "take" or not left:
            return [(1, END, offer)]
        return [(1 / 6, (left - 1, other), 0) for other in range(1, 7)]

    return Table(evenly(*[(4, offer) for offer in range(1, 7)]), "take wait", moves, 6)


def river():
    """A trickle of reward lies downstream, and far more at the end of a hard swim."""

    def moves(at, action):
        if action == "drift":
            return [(1, (max(0, at - 1),), 0.05 * (at == 0))]
        return [(0.35, (min(5, at + 1),), at == 5), (0.6, (at,), at == 5), (0.05, (max(0, at - 1),), 0)]

    return Table({(0,): 1}, "drift swim", moves, 100)


def bridge(collapse):
    """A short way over a bridge, which may give way in the rain, or a long way round."""

    def moves(at, rain, action):
        if at == 6:
            return [(1, END, 30)]
        if at == 0 and action == "short":
            return [(collapse * rain, END, -300), (1 - collapse * rain, (6, rain), -1)]
        return [(1, (at + 1, rain), -1)]

    return lambda: Table({(0, 0): 0.7, (0, 1): 0.3}, "short long", moves, 20)


def lamps():
    """Switch on five lamps. Pressing one that is on puts it out."""

    def moves(*state):
        lit = list(state[:-1])
        lit["abcde".index(state[-1])] ^= 1
        return [(1, END, 10) if all(lit) else (1, tuple(lit), -1)]

    starts = [tuple(number >> bit & 1 for bit in range(5)) for number in range(31)]
    return Table(evenly(*starts), "a b c d e", moves, 30)


def queues():
    """Serve one of two queues. Waiting in the second costs three times as much."""

    def moves(one, two, action):
        one, two = max(0, one - (action == "first")), max(0, two - (action == "second"))
        comings = [(0.36, 0, 0), (0.24, 1, 0), (0.24, 0, 1), (0.16, 1, 1)]
        return [(chance, (min(4, one + a), min(4, two + b)), -one - 3 * two) for chance, a, b in comings]

    return Table({(2, 2): 1}, "first second", moves, 40)


def dice():
    """Roll for more points, or keep them. A one loses all."""

    def moves(points, action):
        if action == "keep" or points >= 30:
            return [(1, END, points)]
        return [(1 / 6, END, 0), *[(1 / 6, (points + face,), 0) for face in range(2, 7)]]

    return Table({(0,): 1}, "roll keep", moves, 20)


def field():
    """Cross an open field of 9 by 9 to its far corner, against gusts."""

    def moves(x, y, action):
        dx, dy = {"north": (0, 1), "south": (0, -1), "east": (1, 0), "west": (-1, 0)}[action]
        to = (min(8, max(0, x + dx)), min(8, max(0, y + dy)))
        return [(0.15, (x, y), -1), (0.85, END, 50) if to == (8, 8) else (0.85, to, -1)]

    return Table(evenly((0, 0), (3, 0), (0, 5)), "north south east west", moves, 80)


DARK = "dark(a) :- s(0,_,_,_,_). dark(b) :- s(_,0,_,_,_). dark(c) :- s(_,_,0,_,_). dark(d) :- s(_,_,_,0,_)."
LIGHT_ONE = "cActionCovers(light,A) :- dark(A). cActionRest(rest)."

LATER_PAIRS = {
    "shop, stock": Pair(shop, ONE),
    "shop, blind": Pair(shop, BLIND),
    "offers, all": Pair(offers, view("v(L,O)", "s(L,O)")),
    "offers, no count": Pair(offers, view("v(O)", "s(_,O)")),
    "offers, count alone": Pair(offers, view("v(L)", "s(L,_)")),
    "river, blind": Pair(river, BLIND),
    "river, any action": Pair(river, ANY_ACTION),
    "weak bridge, no rain seen": Pair(bridge(0.04), view("at(X)", "s(X,_)")),
    "weak bridge, rain seen": Pair(bridge(0.04), view("rain", "s(_,1)")),
    "strong bridge, no rain seen": Pair(bridge(0.002), view("at(X)", "s(X,_)")),
    "lamps, dark ones": Pair(lamps, view(actions=f"{DARK} dark(e) :- s(_,_,_,_,0). {LIGHT_ONE}")),
    "lamps, one overlooked": Pair(lamps, view(actions=f"{DARK} {LIGHT_ONE}")),
    "queues, second empty": Pair(queues, view("empty", "s(_,0)")),
    "queues, longer": Pair(queues, view("longer", "s(A,B), A > B")),
    "dice, at 20": Pair(dice, view("enough", "s(P), P >= 20")),
    "dice, at 10": Pair(dice, view("enough", "s(P), P >= 10")),
    "field, at the edge": Pair(field, view("edge", "s(8,_)")),
    "field, blind": Pair(field, BLIND),
    "5 blocks": Pair(built_in("blocks:5"), "blocks"),
    "5 blocks, any action": Pair(built_in("blocks:5"), ANY_ACTION),
}
