"""Random PDDL domains and problems that use the whole language, apart from numbers."""

from itertools import count, product

OBJECTS = {"k": "small", "a-1": "small", "a_1": "small", "b": "large", "c": "thing", "d": "object"}
TYPES = ["object", "thing", "small", "large"]
FLUENTS = {"flag": 0, "p": 1, "q": 1, "r": 2, "t": 3}
STATICS = {"s": 1, "link": 2}


class RandomDomain:
    """A plain one has only conjunctions of literals, and effects without conditions."""

    def __init__(self, rng, plain):
        self.rng, self.plain, self.numbers = rng, plain, count()
        self.readable = FLUENTS | STATICS

    def write(self, folder):
        """Write domain.pddl and problem.pddl, and return the path of the latter."""
        rng, rules = self.rng, []
        if not self.plain and rng.random() < 0.6:
            step = f"(exists (?z) (and {self.atom(['?x', '?z'])} (far ?z ?y)))"
            rules.append(f"(:derived (far ?x ?y) (or (r ?x ?y) {step}))")
            self.readable |= {"far": 2}
            rules.append(f"(:derived (odd ?x - thing) {self.condition(['?x'], 2)})")
            self.readable |= {"odd": 1}
        predicates = [f"({name} {' '.join(f'?v{i}' for i in range(n))})" for name, n in self.readable.items()]
        (folder / "domain.pddl").write_text(
            "(define (domain random) (:types small large - thing thing) (:constants k - small)\n"
            f"(:predicates {' '.join(predicates)})\n" + "\n".join([*rules, *map(self.action, range(4))]) + ")"
        )
        rows = [(name, *row) for name, n in (FLUENTS | STATICS).items() for row in product(OBJECTS, repeat=n)]
        facts = [f"({' '.join(row)})" for row in rows if rng.random() < (0.5 if len(row) < 4 else 0.15)]
        objects = [f"{name} - {kind}" for name, kind in OBJECTS.items() if name != "k"]
        goals = [self.condition(list(OBJECTS), 2) for _ in range(3)]
        (folder / "problem.pddl").write_text(
            f"(define (problem one) (:domain random) (:objects {' '.join(objects)})\n"
            f"(:init {' '.join(facts)})\n(:goal (and {' '.join(goals)})))"
        )
        return folder / "problem.pddl"

    def action(self, number):
        declared, terms = self.variables(self.rng.randint(0, 3), [])
        conditions = [self.condition(terms, 2) for _ in range(self.rng.randint(0, 3))]
        effects = [self.effect(terms, 2) for _ in range(self.rng.randint(1, 3))]
        return (
            f"(:action act-{number} :parameters ({declared})\n"
            f" :precondition (and {' '.join(conditions)})\n :effect (and {' '.join(effects)}))"
        )

    def variables(self, how_many, terms):
        names = [f"?x{next(self.numbers)}" for _ in range(how_many)]
        return " ".join(f"{name} - {self.rng.choice(TYPES)}" for name in names), terms + names + names

    def atom(self, terms, arities=None):
        name, arity = self.rng.choice(list((arities or self.readable).items()))
        return f"({' '.join([name, *self.rng.choices([*terms, 'k'], k=arity)])})"

    def literal(self, terms, arities):
        atom = self.atom(terms, arities)
        return atom if self.rng.random() < 0.6 else f"(not {atom})"

    def condition(self, terms, depth):
        kind = self.rng.choice(["and", "or", "imply", "not", "exists", "forall"])
        if self.plain or not depth or self.rng.random() < 0.5:
            return self.literal(terms, self.readable | {"=": 2})
        if kind in ("exists", "forall"):
            declared, terms = self.variables(self.rng.randint(1, 2), terms)
            return f"({kind} ({declared}) {self.condition(terms, depth - 1)})"
        return f"({kind} {' '.join(self.condition(terms, depth - 1) for _ in range(1 if kind == 'not' else 2))})"

    def effect(self, terms, depth):
        kind = self.rng.choice(["probabilistic"] if self.plain else ["probabilistic", "when", "forall"])
        if not depth or self.rng.random() < 0.6:
            return self.literal(terms, FLUENTS)
        if kind == "forall":
            declared, terms = self.variables(1, terms)
            return f"(forall ({declared}) (when {self.condition(terms, 1)} {self.effect(terms, 0)}))"
        if kind == "when":
            return f"(when {self.condition(terms, 1)} {self.effect(terms, depth - 1)})"
        if self.rng.random() < 0.5:
            return f"(oneof {' '.join(self.effect(terms, depth - 1) for _ in range(self.rng.randint(1, 3)))})"
        return f"(probabilistic 0.25 {self.effect(terms, depth - 1)} 1/2 {self.effect(terms, depth - 1)})"
