"""Problems near the real ones, and harder ones. Some cannot be solved, so they serve only to compare lists."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from random import Random

from asprl.discovery.examples.cutting import Cutter
from asprl.discovery.examples.profiles import STATE, Facts, Norms, Profile
from asprl.discovery.language.facts import read
from asprl.discovery.problems import Problem
from asprl.discovery.tuning import TUNING
from asprl.records import State

_TWIN = "{}_twin"
_TRIES = 4
_LACKED_SHARE = 0.4


def variations_of(
    problems: Sequence[Problem], walked: Sequence[tuple[Problem, State]], cutter: Cutter, rng: Random
) -> list[Problem]:
    """Return problems with some objects dropped, after some random steps, and with more objects and other goals."""
    if not problems[0].can_be_cut:
        return []
    hardener = Hardener(problems, cutter.norms, rng)
    variations = []
    for _ in range(TUNING.variations):
        problem = rng.choice(problems)
        cuts = cutter.cuts(problem, problem.start, rng)
        among_the_larger = rng.randrange(len(cuts.sizes)) // 2
        variations.append(cuts.with_size(cuts.sizes[among_the_larger]))
        problem, state = rng.choice(walked)
        variations.append(problem.variant(state.facts, state.fixed))
        variations.append(hardener.harder(rng.choice(problems)))
    return [problem for problem in variations if problem.start.actions]


class Hardener:
    """Makes a problem larger than any real one may be, and gives it goals that none has."""

    def __init__(self, problems: Sequence[Problem], norms: Norms, rng: Random) -> None:
        self._norms = norms
        self._rng = rng
        counts = [Counter(self._sorts(problem).values()) for problem in problems]
        numbers = {sort: {own[sort] for own in counts} for seen in counts for sort in seen}
        self._growing = {sort for sort in numbers if len(numbers[sort]) > 1}
        """The sorts whose number differs between the real problems."""
        self._lone = {sort for sort in numbers if numbers[sort] == {1}}
        """With one satellite, say, nothing shows that a rule has to ask which one an instrument is on."""

    def harder(self, problem: Problem) -> Problem:
        facts, fixed = self._with_twins(problem)
        goals = {fact for fact in fixed if read(fact)[0].aim}
        if self._rng.random() < 0.5:
            fixed = fixed - goals | set(_renamed(goals, self._swaps(facts | fixed - goals, problem.constants)))
        return problem.variant(sorted(facts), sorted(fixed))

    def _sorts(self, problem: Problem) -> dict[str, Profile]:
        """Return the types of the objects that can have a twin. A place on a map cannot, nor a number."""
        facts = Facts(problem.start.all_facts())
        properties = {fact: one for fact in problem.start.fixed if (one := read(fact)[0]).arity == 1 and not one.aim}
        types = [fact for fact, one in properties.items() if one.is_type and one.stem() != "object"]
        fixed = Facts(types or properties)
        places = {name for name in facts.of if any(link in self._norms.maps for link, _ in facts.profile(name))}
        names = filter(str.isidentifier, sorted(set(facts.of) - places - problem.constants))
        return {name: fixed.profile(name) if name in fixed.of else frozenset() for name in names}

    def _with_twins(self, problem: Problem) -> tuple[set[str], set[str]]:
        """Give each object of some sorts a twin with the same facts. First all are tried, and then random ones."""
        start = problem.start
        sorts = self._sorts(problem)
        allowed = self._growing | self._lone if self._rng.random() < 0.5 else self._growing
        for attempt in range(_TRIES):
            chosen = [one for one in dict.fromkeys(sorts.values()) if not attempt or self._rng.random() < 0.5]
            twins = {name: _TWIN.format(name) for name, sort in sorts.items() if sort in chosen and sort in allowed}
            facts, fixed = [{*own, *_renamed(own, twins)} for own in (start.facts, start.fixed)]
            lone_twins = {twins[name] for name in twins if sorts[name] in self._lone}
            if self._is_usual([fact for fact in facts | fixed if lone_twins.isdisjoint(read(fact)[1])]):
                return facts, fixed - self._lacked(fixed, lone_twins)
        return set(start.facts), set(start.fixed)

    def _lacked(self, fixed: set[str], twins: set[str]) -> set[str]:
        """Return some of the twins' properties. Without them, a second rover is no longer as good as the first."""
        own = [fact for fact in sorted(fixed) if twins.intersection(read(fact)[1])]
        properties = [fact for fact in own if read(fact)[0].arity <= 2 and not read(fact)[0].is_type]
        return {fact for fact in properties if self._rng.random() < _LACKED_SHARE}

    def _is_usual(self, facts: Iterable[str]) -> bool:
        """Return whether nothing is in two places, say, where no real object is."""
        counts = Facts(facts).places.values()
        return all(place in self._norms.repeated for own in counts for place, count in own.items() if count > 1)

    def _swaps(self, start: Iterable[str], constants: frozenset[str]) -> dict[str, str]:
        """Shuffle the objects that are alike. A goal that is renamed by this keeps its shape."""
        facts = Facts(start)
        alike: dict[Profile, list[str]] = {}
        for name in sorted(set(facts.of) - {STATE} - constants):
            alike.setdefault(facts.profile(name), []).append(name)
        shuffled = [zip(names, self._rng.sample(names, len(names)), strict=True) for names in alike.values()]
        return dict(chain(*shuffled))


def _renamed(facts: Iterable[str], names: Mapping[str, str]) -> list[str]:
    atoms = map(read, facts)
    return [predicate.pattern.format(*[names.get(name, name) for name in objects]) for predicate, objects in atoms]
