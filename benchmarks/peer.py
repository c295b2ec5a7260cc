"""Calling the thesis's own code, rbankosegger/RLASP-core, from a checkout outside this project."""

import json
import subprocess
import sys
from argparse import ArgumentParser
from pathlib import Path


def peer_parser(description, optional=False):
    parser = ArgumentParser(description=description)
    parser.add_argument("peer", type=Path, nargs="?" if optional else None, help="a checkout of RLASP-core")
    parser.add_argument("--peer-python", default=sys.executable, help="a Python 3.12 with clingo, minigrid and pyswip")
    return parser


def programs(arguments):
    return arguments.peer.absolute() / "src" / "mdp" / "abstraction" / "carcass_rules"


def ask_peer(arguments, *words):
    script = Path(__file__).with_name("peer_side.py")
    command = [arguments.peer_python, "-P", script, arguments.peer.absolute(), *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"The peer failed:\n{done.stderr}")
    return json.loads(done.stdout.splitlines()[-1])
