"""States as files: facts, and `admissible(Action).` for each action."""

from collections.abc import Iterable

from asprl.errors import AsprlError
from asprl.files import read_text
from asprl.programs import code_of, fault_at, from_origin, statements
from asprl.records import State
from asprl.terms import read_atom, show


def read_state(path: str) -> State:
    text = from_origin("standard input" if path == "-" else path, read_text(path))
    facts, actions = [], []
    for start, statement in statements(code_of(text)):
        try:
            atom = read_atom(statement.removesuffix(".").strip())
            if isinstance(atom, tuple) and atom[0] == "admissible" and len(atom) == 2:
                actions.append(show(read_atom(show(atom[1]))))
            else:
                facts.append(show(atom))
        except AsprlError as error:
            reason = f"{error} A state holds only facts, each ending in a full stop"
            raise fault_at(text, start, reason) from None
        if not statement.endswith("."):
            raise fault_at(text, start, "this fact lacks its full stop")
    if not facts and not actions:
        raise fault_at(text, text.index("\n") + 1, "the state is empty. `asprl state ENV` prints one")
    return State(tuple(facts), tuple(actions))


def state_lines(state: State) -> list[str]:
    return [f"{fact}." for fact in state.all_facts()] + [f"admissible({a})." for a in state.actions]


def state_text(state: State) -> str:
    return "".join(f"{line}\n" for line in state_lines(state))


def fault_in(state: State, reason: str, code: str) -> AsprlError:
    """Return an error that shows the state, and carries all of it as a file."""
    lines = state_lines(state)
    more = f" ... and {len(lines) - 60:,} more" if len(lines) > 60 else ""
    message = f"{reason} in this state:\n  {' '.join(lines[:60])}{more}"
    return AsprlError(message, code, state_text(state), reason=reason)


def canonical(atoms: Iterable[str]) -> tuple[str, ...]:
    """Return the atoms as clingo spells them, or refuse one that is not a ground atom."""
    return tuple(show(read_atom(atom)) for atom in atoms)


def tidy(state: State) -> State:
    """Return a user's state with the types that the record promises, in place of lists, sets or NumPy's strings."""
    facts, actions, fixed = state.facts, state.actions, state.fixed
    if (
        type(facts) is type(actions) is tuple
        and type(fixed) is frozenset
        and {*map(type, facts), *map(type, actions)} <= {str}
    ):
        return state
    if any(isinstance(atoms, str) for atoms in (facts, actions, fixed)):
        raise AsprlError("A state's facts and actions are collections of atoms, not single strings.")
    return State(tuple(map(str, facts)), tuple(map(str, actions)), frozenset(map(str, fixed)))
