"""Does a run that suffers many kills give the same episodes as an undisturbed one?"""

import sys
import tempfile
from argparse import ArgumentParser
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from chaos import train_under_fire
from support import asprl

parser = ArgumentParser(description=__doc__)
parser.add_argument("--kills", type=int, default=100)
parser.add_argument("--episodes", type=int, default=3000)
arguments = parser.parse_args()
options = ("blocks-any:8", "--seeds", 4, "--episodes", arguments.episodes)
with tempfile.TemporaryDirectory() as folder:
    asprl("train", *options, "--in-process", "--out", f"{folder}/calm")
    killed = train_under_fire((*options, "--agents", 2), f"{folder}/hit", arguments.kills)
    equal = Path(folder, "calm/episodes.csv").read_bytes() == Path(folder, "hit/episodes.csv").read_bytes()
print(f"Killed {killed.total()}: {dict(killed)}. episodes.csv is {'equal' if equal else 'DIFFERENT'}.")
sys.exit(not equal or killed.total() < arguments.kills)
