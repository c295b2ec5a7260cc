"""Do RLASP-core's own programs give the same views here, under both solvers, as in its Carcass class?"""

import sys

from peer import ask_peer, peer_parser, programs

from asprl.experiments.queries import views
from asprl.experiments.settings import SOLVERS, Wiring
from asprl.records import State

MINIGRID = [f"MiniGrid-{name}-v0" for name in ("DoorKey-8x8", "MultiRoom-N2-S4", "FourRooms", "LavaGapS7")]


def envs_for(name):
    if name.startswith("minigrid"):
        return MINIGRID
    return ["blocks:3", "blocks:4"] if "otterlo" in name else ["blocks:5", "blocks:20"]


def agrees(view, theirs, admissible):
    if view.label == "gutter":  # The peer has another name for its one action.
        return theirs["label"] == "gutter" and list(map(list, view.actions.values())) == [admissible]
    groups = {name: tuple(a for a in group if a in admissible) for name, group in theirs["groups"].items()}
    return (view.label, view.actions) == (theirs["label"], {n: group for n, group in groups.items() if group})


def main():
    parser = peer_parser(__doc__)
    parser.add_argument("--states", type=int, default=120, help="for each program and environment")
    arguments = parser.parse_args()
    print("| Program | States | Tied | Differ from the peer, untied | Solvers differ |\n" + "| --- " * 5 + "|")
    wrong = 0
    for path in sorted(programs(arguments).glob("*.lp")):
        cases = [
            c for env in envs_for(path.name) for c in ask_peer(arguments, "views", env, path.name, arguments.states)
        ]
        # Where a program covers no admissible action, asprl stops with an error, and the peer fails a step later.
        cases = [c for c in cases if any(a in c["actions"] for group in c["groups"].values() for a in group)]
        states = [State(tuple(case["state"]), tuple(case["actions"])) for case in cases]
        fast, plain = (views(str(path), states, Wiring(solver, in_process=True)) for solver in SOLVERS)
        differ = sum(not (view.tied or agrees(view, c, c["actions"])) for view, c in zip(fast, cases, strict=True))
        split = sum(one != other for one, other in zip(fast, plain, strict=True))
        print(f"| {path.name} | {len(cases)} | {sum(v.tied for v in fast)} | {differ} | {split} |", flush=True)
        wrong += differ + split
    sys.exit(wrong > 0)


if __name__ == "__main__":
    main()
