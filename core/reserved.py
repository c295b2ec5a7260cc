"""Predicates by which a caller asks a solver for more than answer sets. All but the last act in `Program.show`."""

from collections.abc import Sequence
from functools import lru_cache

from asprl.errors import AsprlError
from asprl.programs import position
from asprl.records import Answers, State
from asprl.states import fault_in

WRAP = "__asprl_wrap"
"""Of arity 1. Each answer ends with one such atom for each line of the program in which an integer wrapped."""
WRAP_MESSAGE = "an integer passed 32 bits here and wrapped around, so the result is wrong. Use smaller numbers."

SAMPLE = "__asprl_sample"
"""Of arity 1. The state holds one such fact, whose argument is a seed. Where there are too many answers to list, the
only answer is a random one, drawn by the product of the weights in its `chance(Name,Weight)`, and holds that fact."""

DIE = "__asprl_die"
"""Of arity 1. In place of the outcomes of a world's step, the one answer lists its dice, with the next two."""
SIDE = "__asprl_side"
"""Of arity 4: a die, the name and the weight of one of its `chance` atoms, and the guess that gives it, or `()`."""
NO_DICE = "__asprl_no_dice"
"""Of arity 1. The step is more than a throw of independent dice: `here`, or as far as the solver can tell, `ever`."""
THROWN = "__asprl_thrown"
"""Of arity 0. The state holds the guess of each die, or else its `chance` atom. The one answer is their outcome."""

UNLISTED = "_unlisted"
"""As a state's only action, it stands for actions that the program does not read. The view then has every action
that a rule covers, admissible or not, and this one where it would have the rest."""


def wraps_in(answers: Answers, text: str) -> tuple[str, ...]:
    """Return the rules of the program `text` in which an integer wrapped, each as `file:line`."""
    if not answers or not answers[0] or answers[0][-1][0] != WRAP:
        return ()
    return tuple(_position(text, int(atom[1])) for atom in answers[0] if atom[0] == WRAP)


def refuse_wraps(places: Sequence[str], state: State) -> None:
    """Raise an error if an integer wrapped in any of these rules, since all that follows from it would be wrong."""
    if places:
        error = fault_in(state, f"{WRAP_MESSAGE} It happened", "integer_wrap")
        raise AsprlError(f"{places[0]}: {error}", error.code, error.attachment, places[0], str(error))


_position = lru_cache(maxsize=256)(position)
