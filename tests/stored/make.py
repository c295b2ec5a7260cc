"""Make the stored run folders of a release: python tests/stored/make.py PATH/TO/ITS/asprl tests/stored/format-N

Beside each folder NAME goes NAME.json: what that release says on evaluating it, and the episodes that it adds on
resuming. Folders that a release made are never made again; a new format gets a new folder.
"""

import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

FURTHER_EPISODES = 5
TRIALS = 10
COMMANDS = {
    "adaptive": "train blocks:4 --episodes 30 --seeds 3 --seed 5",
    "lambda-return": "train vacuum --set rooms=3 --learner lambda-return --episodes 30",
    "model-based": "train grid:slip:3 --learner model-based --episodes 30 --time-limit terminal",
    "q-learning": "train blocks:3 --learner q-learning --alpha 0.3 --episodes 30 --restart-at 10",
    "oasp": "train grid:walls:3 --learner oasp --episodes 30 --seeds 2",
    "constraints": "train grid:walls:3 --constraints fences.lp --episodes 20",
    "asp-world": "train ladder.lp --set top=3 --episodes 20",
    "python-world": "train hallway:Hallway --set length=3 --episodes 20",
    "gymnasium": "train FrozenLake-v1 --set is_slippery=false --set map_name=4x4 --episodes 150",
    "minigrid-memory": "train MiniGrid-MemoryS7-v0 --set view=partial --episodes 15",
    "pddl": "train lamps --abstraction lamps.lp --episodes 20",
    "discovered": "discover vacuum --set rooms=3",
    "discovered-pddl": "discover lamps",
    "mended": "discover post.lp --from post-coarse.lp",
}


def make(asprl: Path, name: str, scratch: Path, target: Path) -> None:
    def run(*words: object) -> str:
        variables = os.environ | {"XDG_STATE_HOME": str(scratch / "state")}
        command = [asprl, *map(str, words)]
        return subprocess.check_output(command, cwd=scratch, env=variables, text=True)

    words = COMMANDS[name].split()
    run(*words, "--out", name)
    evaluation = json.loads(run("evaluate", name, "--episodes", TRIALS, "--json"))
    shutil.copytree(scratch / name, target / name)
    for file in (target / name).rglob("*.json"):
        file.write_text(file.read_text().replace(str(scratch), "/worlds"))

    episodes = json.loads((scratch / name / "settings.json").read_text())["settings"]["episodes"]
    run("train", words[1], "--out", name, "--resume", "--episodes", episodes + FURTHER_EPISODES)
    with open(scratch / name / "episodes.csv", newline="") as file:
        resumed = [",".join(row.values()) for row in csv.DictReader(file) if int(row["episode"]) > episodes]
    scores = {key: evaluation[key] for key in ("success_rate", "mean_return", "mean_steps")}
    (target / f"{name}.json").write_text(json.dumps({"scores": scores, "resumed": resumed}, indent=2) + "\n")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        shutil.copytree(Path(__file__).parent / "worlds", folder, dirs_exist_ok=True)
        for name in sys.argv[3:] or COMMANDS:
            make(Path(sys.argv[1]).absolute(), name, Path(folder).resolve(), Path(sys.argv[2]))
