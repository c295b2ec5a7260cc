"""Compare the incremental solver with clingo on many more random programs than the tests do."""

import sys
from argparse import ArgumentParser
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from random_programs import compare

parser = ArgumentParser(description=__doc__)
parser.add_argument("first", type=int, help="seed")
parser.add_argument("programs", type=int)
parser.add_argument("--states", type=int, default=6, help="for each program")
arguments = parser.parse_args()
compiled = states = wrong = 0
for seed in range(arguments.first, arguments.first + arguments.programs):
    try:
        answered = compare(seed, arguments.states)
    except AssertionError as error:
        wrong += 1
        print(error, end="\n\n", flush=True)
    else:
        compiled, states = compiled + bool(answered), states + answered
print(f"{compiled:,} programs and {states:,} states were answered incrementally; {wrong} programs disagreed.")
sys.exit(wrong > 0)
