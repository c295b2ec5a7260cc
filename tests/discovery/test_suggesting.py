from random import Random

from support import plain_clingo

from asprl import State
from asprl.discovery.suggesting import Case, suggestions


def slots(rng):
    """Right is to take an item whose slot is to the left of the hand."""
    places = {item: rng.randrange(6) for item in ("a", "b", "c")}
    hand = rng.randrange(6)
    facts = (f"hand(at({hand}))", *(f"slot({item},{x})" for item, x in places.items()), f"noise({rng.randrange(6)})")
    regrets = {f"take({item})": float(x >= hand) for item, x in places.items()}
    return Case(State(facts, tuple(regrets)), regrets, 0.5, 1.0, 0)


def doors(rng):
    """Right is to push a door that is shut, but not locked. Some things are no functions."""
    statuses = {cell: rng.choice(["open", "shut", "locked"]) for cell in ("(1,2)", "(4,2)")}
    facts = ("thing(lamp,(0,0))", *(f"thing(door({status}),{cell})" for cell, status in statuses.items()))
    regrets = {f"push({cell})": float(status != "shut") for cell, status in statuses.items()}
    return Case(State(facts, tuple(regrets)), regrets, 0.5, 1.0, 0)


def test_the_line_picks_in_plain_clingo_what_is_right_in_new_cases():
    rng = Random(0)
    for case in slots, doors:
        [suggestion] = suggestions([case(rng) for _ in range(150)], "", None, 1)
        line = suggestion.line("pick({})")
        assert "\n" not in line
        for new in (case(rng) for _ in range(20)):
            atoms = "".join(f"{atom}." for atom in (*new.state.facts, *new.state.actions))
            [picked] = plain_clingo(text=f"{line} {atoms} #show pick/1.")
            assert picked == {f"pick({action})" for action, regret in new.regrets.items() if not regret}
