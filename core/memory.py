"""What an abstraction remembers within an episode.

The memory travels with the state, so a view still depends on the program and one state alone.
"""

from bisect import bisect_left, insort

from asprl import limits
from asprl.errors import AsprlError, shortened
from asprl.records import State, View

_PREFIXES = ("remembered(", "did(")


class Memory:
    """The memory of one episode. At each step, `recall` before asking for the view, and `update` after choosing."""

    def __init__(self, recalled: State | None = None) -> None:
        """Start empty, or with what a state holds as `remembered/1`."""
        # The facts stay sorted, so that equal memories give equal states.
        self._facts = sorted(fact for fact in recalled.facts if fact.startswith("remembered(")) if recalled else []
        self._characters = sum(map(len, self._facts))
        self._did = ""

    def recall(self, state: State) -> State:
        """Return the world's state with `remembered/1` and `did/1` added, or itself if there is no memory yet."""
        if not self._did:
            return state
        return State((*state.facts, self._did, *self._facts), state.actions, state.fixed)

    def update(self, view: View, action: str) -> None:
        """Note the view of the state last recalled, and the concrete action taken there."""
        if view.remember is None:
            return
        self._did = f"did({action})"
        for term in view.forget:
            fact = f"remembered({term})"
            place = bisect_left(self._facts, fact)
            if self._facts[place : place + 1] == [fact]:
                self._characters -= len(self._facts.pop(place))
        for term in view.remember:
            fact = f"remembered({term})"
            insort(self._facts, fact)
            self._characters += len(fact)
            if len(term) > limits.MEMORY_TERM_CHARACTERS:
                raise _too_much(f"{limits.MEMORY_TERM_CHARACTERS:,} characters in a term", term)
            if self._characters > limits.MEMORY_CHARACTERS:
                raise _too_much(f"{limits.MEMORY_CHARACTERS:,} characters in all", term)
            if len(self._facts) > limits.MEMORY_TERMS:
                raise _too_much(f"{limits.MEMORY_TERMS:,} terms", term)


def without_memory(state: State) -> State:
    """Return the world's own part of a state that a memory has been added to."""
    return State(tuple(fact for fact in state.facts if not fact.startswith(_PREFIXES)), state.actions, state.fixed)


def _too_much(limit: str, term: str) -> AsprlError:
    return AsprlError(
        f"The abstraction remembers too much: it passed the limit of {limit} with {shortened(term)}. "
        "Derive cRemember only for what later steps need.",
        "too_large",
    )
