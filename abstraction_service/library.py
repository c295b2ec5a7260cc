"""From an abstraction's name to its text."""

from pathlib import Path

from asprl.errors import AsprlError, nearest, shortened
from asprl.programs import ENCODINGS, read_program

BUILT_IN = {
    "blocks": ENCODINGS / "blocks" / "blocks.lp",
    "blocks-otterlo": ENCODINGS / "blocks" / "otterlo.carcass",
    "minigrid-explore": ENCODINGS / "minigrid" / "minigrid-explore.lp",
    "minigrid-path": ENCODINGS / "minigrid" / "minigrid-path.lp",
    "minigrid-rooms": ENCODINGS / "minigrid" / "minigrid-rooms.lp",
    "minigrid-rooms-unrestricted": ENCODINGS / "minigrid" / "minigrid-rooms-unrestricted.lp",
    "vacuum-nearest": ENCODINGS / "worlds" / "vacuum-nearest.lp",
}
NONE = "none"


def load(name: str) -> str:
    """Return the ASP of a built-in or a file. Call this only with names that the local user gave."""
    if name == NONE:
        raise AsprlError(
            f"The abstraction {NONE} has no program, and this needs one. Name a file, or one of {', '.join(BUILT_IN)}.",
            "unknown_abstraction",
        )
    path = BUILT_IN.get(name, Path(name))
    if name not in BUILT_IN and not path.suffix and not path.is_file():
        raise AsprlError(
            f"There is no abstraction {shortened(name)!r}.{nearest(name, [*BUILT_IN, NONE])}\n"
            f"Name a file, {NONE}, or one of {', '.join(BUILT_IN)}.",
            "unknown_abstraction",
        )
    if path.suffix.lower() == ".carcass":
        from asprl.abstraction_service.decision_lists import translate

        return translate(path)
    return read_program(path)
