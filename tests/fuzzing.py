"""Mutating valid atoms and messages. Run this file with a count for a longer campaign."""

import sys
from collections import Counter
from random import Random

import clingo
import msgpack

from asprl.abstraction_service.server.requests import Answerer
from asprl.abstraction_service.solver import LocalSolver
from asprl.environment.catalog import Catalog
from asprl.environment.offers import Offers
from asprl.environment.server import EnvironmentServer
from asprl.errors import AsprlError
from asprl.terms import read_atom, show
from asprl.wire.messages import read_envelope, refusal

ATOMS = ["on(a,b)", 'p("a\\"b",-12)', "obj(door(red,open),(1,2))", "-q((a,),(),#sup)", "n(2147483647)"]
PIECES = [*"()(),,\"\\.-_'#;:% \n\t\0é\u00a0X09a", "#inf", "not", "..", "2147483648"]
VALUES = [
    None,
    True,
    -1,
    2**63,
    1.5,
    "",
    "x" * 300,
    "p(",
    b"\xff",
    [],
    [[]],
    [1],
    {},
    {"state": 1},
    "blocks:0",
    "a:b",
]
STATE = {"state": ["on(a,table)"], "actions": ["wait"], "fixed": ""}
MESSAGES = [
    {
        "type": "play",
        "moves": [{"type": "reset", "env": "blocks:3", "seed": 1, "max_steps": 5, "replay": []}],
    },
    {"type": "play", "moves": [{"type": "step", "session": "s", "step": 1, "action": "a"}]},
    {"type": "describe", "env": "grid:walls:3"},
    {"type": "abstract", "program": "blocks", "states": [STATE], "fixed": [["p"]]},
    {"type": "solve", "text": "p(X) :- on(X,_).", "show": ["p/1"], "states": [STATE]},
]


def mutated(sequence, rng, pieces):
    for _ in range(rng.randint(1, 3)):
        at = rng.randint(0, len(sequence))
        sequence = sequence[:at] + rng.choice(pieces) * rng.randint(0, 1) + sequence[at + rng.randint(0, 2) :]
    return sequence


def fuzz_atoms(count):
    """Return how many were accepted. Each of those must mean to clingo what it means to us."""
    rng, accepted = Random(0), 0
    for _ in range(count):
        text = mutated(rng.choice(ATOMS), rng, PIECES)
        try:
            ours = show(read_atom(text))
        except AsprlError:
            continue
        assert ours == str(clingo.parse_term(text)), text
        accepted += 1
    return accepted


def reshaped(value, rng):
    if isinstance(value, dict | list) and value and rng.random() < 0.85:
        copy = value.copy()
        key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        copy[key] = reshaped(value[key], rng)
        return copy
    return mutated(value, rng, PIECES) if isinstance(value, str) and rng.random() < 0.6 else rng.choice(VALUES)


def reply_of(server, data):
    """Return what an `Answerer` or an `EnvironmentServer` says to a request, without a socket."""
    if isinstance(server, Answerer):
        return server.take_turn(data)[0]
    try:
        return next(filter(None, server.work(read_envelope(data), data, b"")))
    except AsprlError as error:
        return refusal(data, error)


def fuzz_messages(count):
    """Return how often each error code came back."""
    rng, codes = Random(0), Counter()
    environment, abstraction = EnvironmentServer(Offers(Catalog(LocalSolver), [])), Answerer("incremental", None)
    for _ in range(count):
        message = {"v": 1, "id": 1, **rng.choice(MESSAGES)}
        server = abstraction if "states" in message else environment
        if rng.random() < 0.5:
            data = msgpack.packb(reshaped(message, rng))
        else:
            data = mutated(msgpack.packb(message), rng, [bytes([byte]) for byte in range(256)])
        reply = msgpack.unpackb(reply_of(server, data))
        code = (reply.get("results") or [reply])[0].get("error", {}).get("code")
        assert code != "internal", data
        codes[code] += 1
    return codes


if __name__ == "__main__":
    print(f"Accepted {fuzz_atoms(int(sys.argv[1])):,} atoms. Replies: {dict(fuzz_messages(int(sys.argv[1]) // 5))}")
