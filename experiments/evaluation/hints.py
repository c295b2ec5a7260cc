"""Commands that a summary suggests, written so that they work when pasted."""

from shlex import join

from asprl.environment.identity import Identity
from asprl.parameters import assignments


def command(*words: object) -> str:
    return join(["asprl", *map(str, words)])


def set_words(world: Identity) -> list[str]:
    """Return the options that give a world its parameters."""
    return [word for given in assignments(world.parameters) for word in ("--set", given)]
