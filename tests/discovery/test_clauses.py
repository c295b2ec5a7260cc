from random import Random

from support import plain_clingo

from asprl.discovery.splitting.clauses import Case, best_clauses
from asprl.terms import show


def case(rng):
    """Right is to take the item whose slot is to the left of the hand."""
    slots = {item: rng.randrange(6) for item in ("a", "b", "c")}
    hand = rng.randrange(6)
    facts = [("hand", ("at", hand)), *(("slot", item, x) for item, x in slots.items()), ("noise", rng.randrange(6))]
    return Case(facts, {("take", item): float(x >= hand) for item, x in slots.items()}, 0.5, 1.0, 0)


def test_the_rule_that_is_found_picks_in_plain_clingo_what_is_right_in_new_cases():
    rng = Random(0)
    [clause] = best_clauses([case(rng) for _ in range(150)], (), 1, 20_000)
    rule = f"pick({clause.action}) :- {', '.join([clause.action, *clause.body])}. #show pick/1."
    for new in (case(rng) for _ in range(20)):
        [picked] = plain_clingo(text=rule + "".join(f"{show(atom)}." for atom in (*new.facts, *new.regrets)))
        assert picked == {f"pick({show(action)})" for action, regret in new.regrets.items() if not regret}
