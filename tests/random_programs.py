"""Random programs and sequences of states, for comparing the incremental solver with clingo.

Predicates have levels. A rule that makes new terms reads only lower levels, so grounding always ends.
"""

from random import Random
from unittest.mock import patch

from asprl.abstraction_service.clingo_engine import ClingoEngine
from asprl.abstraction_service.completion import complete
from asprl.abstraction_service.incremental import evaluate, memory, tables
from asprl.abstraction_service.incremental.clock import AskClingo, Unsupported
from asprl.abstraction_service.incremental.evaluate import IncrementalEngine
from asprl.errors import AsprlError
from asprl.records import Program, State
from asprl.reserved import WRAP

LEVELS = [
    [("e", 2), ("v", 1), ("w", 1), ("flag", 0), ("admissible", 1)],
    [("p", 1), ("q", 2), ("a", 0)],
    [("r", 1), ("s", 2), ("b", 0), ("-p", 1)],
    [("t", 1), ("u", 2), ("c", 0)],
]
SMALL = ["0", "1", "2", "3", "-1", "-2"]
ODD = [
    "-7",
    "x",
    "y",
    "-x",
    "k",
    '"x"',
    '"a\\"b\\n"',
    '"é"',
    "f(1)",
    "f(x)",
    "-f(1)",
    "g(0,1)",
    "(1,2)",
    "(x,)",
    "()",
]
EXTREME = ["#inf", "#sup", "2147483647", "-2147483647", "65536"]
COMPARISONS = ["<", "<=", ">", ">=", "=", "!="]
OPERATORS = ["+", "-", "*", "/", "\\", "+", "-", "**", "&", "?", "^"]


class Generator:
    def __init__(self, seed):
        self.rng = Random(seed)
        self.oddity = self.rng.choice([0, 0.15, 0.5])
        self.guessing = self.rng.choice([0, 0, 0.15, 0.3])

    def chance(self, p):
        return self.rng.random() < p

    def value(self):
        if self.chance(self.oddity):
            return self.rng.choice(EXTREME if self.chance(0.15) else ODD)
        return self.rng.choice(SMALL)

    def term(self, bound, new=False, depth=0):
        pick = self.rng.choice
        if not new or depth > 1 or self.chance(0.45):
            return pick(bound) if bound and self.chance(0.8) else self.value()
        one, two = (self.term(bound, new, depth + 1) for _ in range(2))
        arithmetic = f"({one} {pick(OPERATORS)} {two})"
        small = f"(({one})\\3..{pick(SMALL)})"
        others = [
            f"|{one}|",
            f"-({one})",
            f"~({one})",
            f"f({one})",
            f"({one},{two})",
            f"({one};{two})",
            small,
        ]
        return arithmetic if self.chance(0.5) else pick(others)

    def atom(self, levels, argument):
        name, arity = self.rng.choice([predicate for level in levels for predicate in level])
        return f"{name}({','.join(argument() for _ in range(arity))})" if arity else name

    def binding(self, levels, bound, letters, new):
        """Return a positive atom, and add its variables to `bound`."""

        def variable():
            bound.append(self.rng.choice(letters))
            return bound[-1]

        def argument():
            if self.chance(0.7):
                return variable()
            shapes = [lambda: "_", self.value, lambda: f"f({variable()})", lambda: f"({variable()},_)"]
            arithmetic = [
                lambda: f"{variable()}{self.rng.choice(['+1', '-2', '*2'])}",
                lambda: self.term(before, True),
            ]
            return self.rng.choice(shapes + arithmetic * new)()

        before = list(bound)
        return self.atom(levels, argument)

    def test(self, levels, bound, new):
        if self.chance(0.5):
            sign = "not not" if self.chance(0.05) else "not"
            return f"{sign} {self.atom(levels, lambda: '_' if self.chance(0.2) else self.term(bound, new))}"
        links = (f" {self.rng.choice(COMPARISONS)} {self.term(bound, new)}" for _ in range(1 + self.chance(0.1)))
        return f"{'not ' * self.chance(0.1)}{self.term(bound, new)}{''.join(links)}"

    def condition(self, levels, bound, new):
        local = list(bound)
        parts = [self.binding(levels, local, ["L", "M", *bound], new) for _ in range(1 + self.chance(0.3))]
        return ", ".join(parts + [self.test(levels, local, new) for _ in range(self.chance(0.3))]), local

    def aggregate(self, levels, bound, new):
        kind = self.rng.choice(["#count", "#sum", "#sum+", "#min", "#max", "#count", "", ":"])
        elements = []
        for _ in range(1 + self.chance(0.25)):
            condition, local = self.condition(levels, bound, new)
            if kind in ("", ":"):
                head = "not " * self.chance(0.2) + self.atom(levels, lambda local=local: self.term(local, new))
            else:
                head = ",".join(self.term(local, new) for _ in range(self.rng.choice([0, 1, 1, 1, 2])))
            elements.append(f"{head} : {condition}")
        if kind == ":":
            return elements[0]
        text = f"{kind} {{ {'; '.join(elements)} }}"
        if new and "N" not in bound and self.chance(0.6):
            bound.append("N")
            return f"N = {text}"
        left = f"{self.term(bound)} {self.rng.choice(COMPARISONS)} " * self.chance(0.3)
        return f"{'not ' * self.chance(0.15)}{left}{text} {self.rng.choice(COMPARISONS)} {self.term(bound, new)}"

    def body(self, level, new):
        positive = LEVELS[: level + (not new)]
        negative = positive if self.chance(self.guessing) else LEVELS[:level]
        bound = []
        parts = [self.binding(positive, bound, "XYZ", new) for _ in range(self.rng.choice([0, 1, 1, 1, 2, 2, 3]))]
        if new and self.chance(0.3):
            parts.append(f"{self.rng.choice(['V', 'V', '(V,_)', 'f(V)'])} = {self.term(bound, True)}")
            bound.append("V")
        if self.chance(0.3):
            parts.append(self.aggregate(negative, bound, new))
        parts += [self.test(negative, bound, new) for _ in range(self.rng.choice([0, 0, 1, 1, 2]))]
        self.rng.shuffle(parts)
        return "; ".join(parts) or "#true", bound

    def rule(self):
        level, new = self.rng.randint(1, 3), self.chance(0.5)
        body, bound = self.body(level, new)

        def head(bound=bound):
            return self.atom([LEVELS[level]], lambda: self.term(bound, new))

        if not self.chance(self.guessing):
            return f":- {body}; flag." if self.chance(0.04) else f"{head()} :- {body}."
        condition, local = self.condition(LEVELS[:level], bound, False)
        weight = f"{self.rng.choice(SMALL)}@{self.rng.randint(0, 2)},{self.term(bound)}"
        body_above, _ = self.body(3, False)
        return self.rng.choice([
            f"{self.rng.randint(0, 1)} {{ {head(local)} : {condition} }} {self.rng.randint(1, 2)} :- {body}.",
            f"{{ {head()} }} :- {body}.", f"{head()} ; {head()} :- {body}.", f":- {body_above}.",
            f":~ {body}. [{weight}]", f":~ {body_above}. [{self.rng.choice(SMALL)}]",
        ])  # fmt: skip

    def search(self):
        """A breadth-first search, whose negation may or may not look only backwards."""
        looks = "".join(
            f", not d({self.rng.choice('XYY')},N{self.rng.choice(['', '', '-1', '-2', '+1'])})" for _ in range(2)
        )
        seed = self.rng.choice(["d(X,0) :- v(X).", "d(X,N) :- v(X), w(N), N > -4."])
        return [seed, f"d(Y,N+1) :- d(X,N), e(X,Y), N < 4{looks}."]

    def program(self):
        rules = [self.rule() for _ in range(self.rng.randint(2, 9))] + self.search() * self.chance(0.15)
        rules += [f"#const k = {self.rng.choice(['2', 'y', '1+2', '(1,2)'])}."] * self.chance(0.3)
        if self.chance(0.3):
            priorities = f"cState((one;two),{self.rng.choice(['1', '(1;2)', 'x'])}). cState(three,2)."
            if self.chance(0.6):
                priorities = " ".join(map("cState({},{}).".format, ("one", "two", "three"), self.rng.sample("123x", 3)))
            covers = [
                "cStateCovers(one,X) :- r(X).",
                "cStateCovers(two,()) :- a.",
                "cStateCovers(three,X) :- t(X).",
            ]
            extra = ["cStateCovers(X,1) :- v(X), flag.", "a :- cStateChoice(one).", ":- cStateChoice(two), flag."]
            covers += [rule for rule in (*extra, "cRemember(X) :- t(X).") if self.chance(0.15)]
            actions = "cActionCovers(S,go(X)) :- cStateChoice(S), cStateCovers(S,X). cActionRest(rest)."
            return complete("\n".join([*rules, priorities, *covers, actions])).program
        names = [f"{name}/{arity}" for level in LEVELS[1:] for name, arity in level] + ["d/2"]
        return Program("\n".join(rules), (*self.rng.sample(names, self.rng.choice([2, 5, len(names)])), f"{WRAP}/1"))

    def states(self, count):
        """Each differs from the last in a fact or two. Some facts are of derived predicates."""

        def fact():
            return self.atom(LEVELS if self.chance(0.1) else [LEVELS[0][:4]], self.value)

        facts, fixed = [fact() for _ in range(self.rng.randint(2, 12))], frozenset(fact() for _ in range(3))
        for _ in range(count):
            yield State(tuple(facts), (f"go({self.value()})", "go(1)"), fixed)
            facts = [*self.rng.sample(facts, max(0, len(facts) - self.rng.randint(0, 2))), fact()]


def compare(seed, count=6):
    """Return how many states the incremental engine answered itself, and fail if clingo disagrees on any.

    For three seeds in four, even a few rows count as a medium or large relation, which is changed in place.
    For one in five, memory is always full. For two in three, what follows from fixed facts is soon set apart.
    """
    medium, large = [(tables.MEDIUM, tables.LARGE), (0, 0), (2, 2), (1, 100)][seed % 4]
    capacity = memory._CAPACITY if seed % 5 else 0
    with (
        patch.multiple(tables, MEDIUM=medium, LARGE=large),
        patch.object(memory, "_CAPACITY", capacity),
        patch.object(evaluate, "_STEADY_STATES", seed % 3),
    ):
        return _compare(seed, count)


def _compare(seed, count):
    generator = Generator(seed)
    try:
        program = generator.program()
        plain = ClingoEngine(program)
        fast = IncrementalEngine(program)
    except (AsprlError, Unsupported):
        return 0
    answered = 0
    for state in generator.states(count):
        try:
            answers = fast.solve(state)
            right = plain.solve(state)
        except AskClingo:
            continue
        except AsprlError as error:
            if error.code == "too_many_answers":
                continue
            right = error
        if isinstance(right, tuple):
            right = tuple(tuple(atom for atom in answer if atom[0] != WRAP) for answer in right)
        assert answers == right, (
            f"seed {seed}:\n{plain.problem(state).text}\n\nincremental {answers}\nclingo      {right}"
        )
        answered += 1
    return answered
