"""A greedy policy as ASP rules that plain clingo can run."""

from collections.abc import Iterator
from dataclasses import asdict
from functools import lru_cache

from asprl.abstraction_service.completion import complete
from asprl.agent.observer import facts_of
from asprl.agent.policy import Policy
from asprl.experiments.task import Task
from asprl.terms import read_atom, show, signature

_OFFERS = """\
% What the abstract actions cover, read as the abstraction service reads it.
cGutter :- {choice}((gutter;"gutter")).
cGutter :- not {choice}(_).
cOffers(A,C)   :- {covers}(A,C), admissible(C), not cGutter.
cOffers(A,C)   :- {rest}(A), admissible(C), not {covers}(_,C), not cGutter.
cOffers(any,C) :- admissible(C), cGutter.
cIn(S)         :- {choice}(S).
cIn(gutter)    :- not {choice}(_).
#defined {rest}/1. #defined {covers}/2.
"""
_COMMON = """\
cOffered(A)  :- cOffers(A,_).
cOffering(N) :- N = #count { A : cOffered(A) }.
cTake(C)     :- cBest(A), cOffers(A,C).
#defined cBest/1. #defined admissible/1.
#show cBest/1. #show cTake/1.
"""


def policy_text(task: Task, seed: int, policy: Policy) -> str:
    settings = task.settings
    beside = "" if task.abstraction is None else "abstraction.lp "
    lines = [
        f"% The greedy policy that {settings.learner} learnt on {str(task.world)!r} with seed {seed}.",
        f"% Run: clingo {beside}THIS_FILE STATE.lp",
        "% cBest is the best abstract action, and cTake a concrete action that it covers.",
        "",
    ]
    predicates = set(task.environment.predicates)
    for (label, actions), decision in sorted(policy.rows.items()):
        values = decision.values
        if task.abstraction:
            offered = "".join(f"cOffered({action}), " for action in actions)
            body = f"cIn({label}),\n    {offered}cOffering({len(actions)})"
        else:
            facts, fixed = facts_of(label)
            predicates.update(map(_signature, facts))
            body = ", ".join([*facts, f"cFacts({len(facts) + fixed})"])
        highest = max(values.values())
        best = ";".join(action for action, value in values.items() if value == highest)
        lines.append("% " + "   ".join(f"{action}: {value:.4g}" for action, value in values.items()))
        lines.append(f"cBest({best}) :- {body}.\n")
    return "\n".join([*lines, *_support(task, sorted(predicates)), _COMMON])


def _support(task: Task, predicates: list[str]) -> Iterator[str]:
    atoms = [_general(predicate) for predicate in predicates]
    if task.abstraction is None:
        yield "% A rule fits a state that has its facts and no others, apart from those fixed for the episode."
        yield from (f"cHolds({atom}) :- {atom}. #defined {name}." for atom, name in zip(atoms, predicates, strict=True))
        yield "cFacts(N)    :- N = #count { F : cHolds(F) }."
        yield "cOffers(C,C) :- admissible(C)."
        return
    completed = complete(task.abstraction)
    yield "% What the service adds to the abstraction: actions as facts, the decision list and the gutter."
    yield from (f"{atom} :- admissible({atom})." for atom in atoms or map(_general, completed.inputs()))
    yield completed.additions
    yield _OFFERS.format(**asdict(completed.names))


def _general(predicate: str) -> str:
    name, arity = predicate.split("/")
    return show((name, *(f"X{i}" for i in range(int(arity))))) if int(arity) else name


@lru_cache(maxsize=2**16)
def _signature(fact: str) -> str:
    return signature(read_atom(fact))
