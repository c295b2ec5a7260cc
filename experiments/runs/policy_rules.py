"""policy.lp: a policy as ASP rules that plain clingo can run. They choose as `Policy.probabilities` does."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import asdict
from functools import lru_cache

from asprl.abstraction_service.completion import complete
from asprl.abstraction_service.solver import LocalSolver
from asprl.abstraction_service.syntax import parse
from asprl.agent.constraints import Constraints, Sighted
from asprl.agent.observer import facts_of
from asprl.agent.policy import Decision, Policy
from asprl.agent.table import Row
from asprl.experiments.runs.folder import ABSTRACTION, CONSTRAINTS
from asprl.experiments.runs.policies import SeedPolicy
from asprl.experiments.settings import DISCOVERED
from asprl.experiments.task import Task
from asprl.records import State
from asprl.terms import read_atom, show, signature

_LEGEND = """\
% It shows cBest, the abstract actions that the policy takes, and cTake, the concrete actions that they cover.
% Those are equally likely, unless it also shows cChance(Action,Weight,Total).
%
% cRank orders the actions of an abstract state, and the first on offer is taken. With certain actions on offer,
% cWeight takes its place. Comments give the learnt values. Where no rule applies, any action is taken.
"""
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
_UNCONSTRAINED = "cAllowed(A,C) :- cOffers(A,C).\n"
_CONSTRAINED = """\
% A forbidden action is never taken, and one that led to a forbidden state only where nothing else is left.
% cSecond orders the actions to take where that rules out all those with a weight.
cSafe(A,C)    :- cOffers(A,C), not forbidden(C), not cRisky(C).
cAllowed(A,C) :- cSafe(A,C).
cAllowed(A,C) :- cOffers(A,C), not forbidden(C), not cSafe(_,_).
cOption(A,(2,R)) :- cAllowed(A,_), cSecond(A,R).
#defined forbidden/1. #defined cRisky/1. #defined cSecond/2.
"""
_CHOICE = """\
% The choice.
cOffered(A)      :- cOffers(A,_).
cOffering(N)     :- N = #count { A : cOffered(A) }.
cOption(A,(1,0)) :- cAllowed(A,_), cWeight(A,_).
cOption(A,(3,R)) :- cAllowed(A,_), cRank(A,R).
cOption(A,(4,0)) :- cAllowed(A,_).
cFirst(P)        :- P = #min { Q : cOption(_,Q) }.
cBest(A)         :- cFirst(P), cOption(A,P).
cTake(C)         :- cBest(A), cAllowed(A,C).
cUneven          :- cBest(A), cWeight(A,W), cBest(B), cWeight(B,V), W < V.
cChance(A,W,T)   :- cUneven, cBest(A), cWeight(A,W), T = #sum { V,B : cBest(B), cWeight(B,V) }.
#defined cWeight/2. #defined cRank/2. #defined admissible/1.
#show cBest/1. #show cTake/1. #show cChance/3.
"""


def policy_text(task: Task, learnt: SeedPolicy) -> str:
    policy = learnt.policy
    constrained = task.constraints is not None
    risky = _risky(task, learnt.sighted)
    concrete = _ConcreteStates(task, [*risky, *(policy.labels if task.abstraction is None else ())])
    needed = [name for name, text in ((ABSTRACTION, task.abstraction), (CONSTRAINTS, task.constraints)) if text]
    origin = "was discovered" if task.settings.abstraction == DISCOVERED else f"{task.settings.learner} learnt"
    lines = [
        f"% The policy that {origin} on {str(task.world)!r} with seed {learnt.seed}.",
        f"% Run: clingo {' '.join([*needed, 'THIS_FILE'])} STATE.lp",
    ]
    if constrained:
        lines.append(f"% It needs {CONSTRAINTS}: without that, it may take forbidden actions.")
    lines.append(_LEGEND)
    for label in sorted(policy.labels):
        condition = concrete.condition(label) if task.abstraction is None else f"cIn({label})"
        lines += [*_label_rules(policy, label, condition, constrained), ""]
    if risky:
        lines.append("% These actions were seen to lead to forbidden states.")
        lines += [f"cRisky({'; '.join(actions)}) :- {concrete.condition(label)}." for label, actions in risky.items()]
    if risky or task.abstraction is None:
        lines += concrete.support()
    lines += _offers(task)
    return "\n".join([*lines, _CONSTRAINED if constrained else _UNCONSTRAINED, _CHOICE])


def _label_rules(policy: Policy, label: str, condition: str, constrained: bool) -> Iterator[str]:
    """Yield the label's ranking, and rules for those of its rows that the ranking does not describe."""
    rows = policy.labels[label]
    ranks = policy.ranks(label)
    yield _comment(policy.rows[rows[0]], sum(policy.rows[row].visits for row in rows))
    yield f"cRank({_pairs(dict(sorted(ranks.items(), key=lambda pair: pair[1])))}) :- {condition}."
    for row in rows:
        decision = policy.rows[row]
        weights = _weights(decision.probabilities)
        second = _second_choices(decision) if constrained else {}
        if not _follows(row, ranks, weights, second):
            offered = "".join(f"cOffered({action}), " for action in row[1])
            body = f"{condition},\n    {offered}cOffering({len(row[1])})"
            if row != rows[0]:
                yield _comment(decision, decision.visits)
            yield f"cWeight({_pairs(weights)}) :- {body}."
            if second:
                yield f"cSecond({_pairs(second)}) :- {body}."


def _follows(row: Row, ranks: Mapping[str, int], weights: Mapping[str, int], second: Mapping[str, int]) -> bool:
    """Whether the ranking makes the row's choices, in the same order."""
    ranked = _places({action: ranks.get(action, len(ranks) + 1) for action in row[1]})
    wanted = dict.fromkeys(weights, 1) | {action: place + 1 for action, place in second.items()}
    last = max(wanted.values())
    return max(weights.values()) == 1 and wanted == {action: p for action, p in ranked.items() if p <= last}


def _second_choices(decision: Decision) -> dict[str, int]:
    return _places({a: -value for a, value in decision.values.items() if a not in decision.probabilities})


def _places(keys: Mapping[str, float]) -> dict[str, int]:
    """Number the actions from 1, the lowest key first. Equal keys share a place."""
    places = {key: place for place, key in enumerate(sorted(set(keys.values())), 1)}
    return {action: places[key] for action, key in keys.items()}


def _weights(probabilities: Mapping[str, float]) -> dict[str, int]:
    """Clingo has only integers. Learners give equal shares or whole percentages, so these are exact."""
    if len(set(probabilities.values())) == 1:
        return dict.fromkeys(probabilities, 1)
    return {action: max(round(100 * probability), 1) for action, probability in probabilities.items()}


def _pairs(numbers: Mapping[str, int]) -> str:
    return "; ".join(f"{action},{number}" for action, number in numbers.items())


def _comment(decision: Decision, visits: int) -> str:
    values = "   ".join(f"{action}: {value:.4g}" for action, value in decision.values.items())
    return f"% {values}   (visits: {visits:,})" if values else f"% Visits: {visits:,}"


def _risky(task: Task, sighted: Sighted) -> dict[str, list[str]]:
    """Return, by concrete state, the actions that were seen to lead to states which the run's constraints forbid."""
    if task.constraints is None or not sighted:
        return {}
    if task.settings.init_from is None:
        return {label: list(actions) for label, actions in sighted.items()}
    with closing(LocalSolver()) as solver:  # What another run noted may be allowed now.
        constraints = Constraints(task.constraints, solver)
        risky: dict[str, list[str]] = {}
        for label, actions in sighted.items():
            for action, ends in actions.items():
                # Fixed facts are not stored, so a state that has any cannot be judged again here.
                states = [State(tuple(facts), tuple(offered)) for facts, offered in ends]
                if facts_of(label)[1] or any(verdict.state for verdict in constraints.judge(states)):
                    risky.setdefault(label, []).append(action)
        return risky


class _ConcreteStates:
    """Rule bodies that each hold in one concrete state."""

    def __init__(self, task: Task, labels: Iterable[str]) -> None:
        self._parts = {label: facts_of(label) for label in labels}
        self._declared = bool(task.environment.predicates)
        found = {_signature(fact) for facts, _ in self._parts.values() for fact in facts}
        self._predicates = sorted({*task.environment.predicates, *found})
        self._several_layouts = len({_digest(label) for label, (_, fixed) in self._parts.items() if fixed}) > 1

    def condition(self, label: str) -> str:
        facts, fixed = self._parts[label]
        digest = [_digest(label)] if fixed and self._several_layouts else []
        return ", ".join([*facts, *digest, f"cFacts({len(facts) + fixed if self._declared else len(facts)})"])

    def support(self) -> Iterator[str]:
        yield "% A rule fits a state that has its facts and no others, apart from those fixed for the episode."
        if self._several_layouts:
            yield "% Those differ between episodes, so STATE.lp must also hold the fixedFacts/2 of the state's label."
            yield "#defined fixedFacts/2."
        for predicate in self._predicates:
            atom = _general(predicate)
            yield f"cHolds({atom}) :- {atom}, not admissible({atom}). #defined {predicate}."
        yield "cFacts(N) :- N = #count { F : cHolds(F) }.\n"


def _offers(task: Task) -> Iterator[str]:
    if task.abstraction is not None or task.constraints is not None:
        yield "% Programs read actions as facts too."
        programs = [text for text in (task.abstraction, task.constraints) if text is not None]
        inputs = task.environment.predicates or {
            signature(atom.term) for text in programs for atom in parse(text).reads()
        }
        yield from (f"{atom} :- admissible({atom})." for atom in map(_general, sorted(inputs)))
    if task.abstraction is None:
        yield "cOffers(C,C) :- admissible(C)."
        return
    completed = complete(task.abstraction)
    yield "% What the service adds to the abstraction: the decision list and the gutter."
    yield completed.additions
    yield _OFFERS.format(**asdict(completed.names))


def _general(predicate: str) -> str:
    name, arity = predicate.split("/")
    return show((name, *(f"X{i}" for i in range(int(arity))))) if int(arity) else name


def _digest(label: str) -> str:
    """Return the term that stands for the fixed facts in the label of a concrete state."""
    start = label.rindex("fixedFacts(")
    return label[start : label.index(")", start) + 1]


@lru_cache(maxsize=2**16)
def _signature(fact: str) -> str:
    return signature(read_atom(fact))
