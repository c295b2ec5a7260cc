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
    "4 blocks": Pair(built_in("blocks:4"), "blocks"),
    "4 blocks, any action": Pair(built_in("blocks:4"), ANY_ACTION),
    "frozen lake, cells": Pair(built_in("FrozenLake-v1"), CELL),
    "frozen lake, blind": Pair(built_in("FrozenLake-v1"), BLIND),
    "cliff walk, cells": Pair(built_in("CliffWalking-v1"), CELL),
    "taxi, blind": Pair(built_in("Taxi-v4"), BLIND),
    "vacuum, blind": Pair(built_in("vacuum"), BLIND),
}

LATER_PAIRS = {}
