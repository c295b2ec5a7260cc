"""From PDDL files to facts: names, layouts of folders, and mistakes."""

import clingo
import pytest

from asprl.environment.pddl import open_pddl
from asprl.errors import AsprlError
from asprl.records import Episode

DOMAIN = """\
(define (domain post)
  (:requirements :typing :negative-preconditions)
  (:types van parcel - thing town)
  (:constants depot - town)
  (:predicates (at ?x - thing ?t - town) (road ?a ?b - town)
               (in-van ?p - parcel ?v - van))
  (:action drive
    :parameters (?v - van ?a ?b - town)
    :precondition (and (at ?v ?a) (road ?a ?b))
    :effect (and (not (at ?v ?a)) (at ?v ?b)))
  (:action pick-up
    :parameters (?p - parcel ?v - van)
    :precondition (and (at ?p depot)
                       (at ?v depot))
    :effect (and (not (at ?p depot)) (in-van ?p ?v))))
"""
PROBLEM = """\
(define (problem first)
  (:domain post)
  (:objects van1 - van box - parcel
            new-town - town)
  (:init (at van1 depot)
         (at box depot)
         (road depot new-town))
  (:goal (and (in-van box van1)
              (at van1 new-town))))
"""


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())


def opened(folder, domain=DOMAIN, problem=PROBLEM):
    write(folder, {"domain.pddl": domain, "p.pddl": problem})
    return open_pddl(str(folder / "p.pddl"), {})


def start(world):
    return world.reset(Episode(0, 1))


def test_a_problem_becomes_facts_and_actions_become_a_plan(tmp_path):
    world = opened(tmp_path)
    state = start(world)
    assert state.facts == ("at(box,depot)", "at(van1,depot)")
    assert state.actions == ("drive(van1,depot,new_town)", "pick_up(box,van1)")
    assert {fact for fact in state.fixed if "type" not in fact or "box" in fact} == {
        *("road(depot,new_town)", "goal(in_van(box,van1))", "goal(at(van1,new_town))"),
        *("type(box,parcel)", "type(box,thing)", "type(box,object)"),
    }
    assert world.problems[0].plan(state.actions) == "(drive van1 depot new-town)\n(pick-up box van1)\n"


@pytest.mark.parametrize(
    "rewrite",
    [
        str.upper,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: ";; (café\n" + text.replace("\n", " ; a (comment) )\n"),
        lambda text: b"; Andr\xe9\n" + text.encode(),
        lambda text: text.replace("(", "(\t").replace(")", "\n)"),
    ],
)
def test_spelling_changes_neither_the_world_nor_its_fingerprint(tmp_path, rewrite):
    plain, other = opened(tmp_path / "a"), opened(tmp_path / "b", rewrite(DOMAIN), rewrite(PROBLEM))
    assert (start(other), other.fingerprint) == (start(plain), plain.fingerprint)


def test_the_fingerprint_is_the_one_that_stored_runs_hold(tmp_path):
    assert opened(tmp_path).fingerprint == "93f6ef5cc233cf32"


def test_an_edit_of_either_file_changes_the_fingerprint(tmp_path):
    texts = [(DOMAIN, PROBLEM), (DOMAIN.replace("drive", "go"), PROBLEM), (DOMAIN, PROBLEM.replace("box", "bag"))]
    assert len({opened(tmp_path, *pair).fingerprint for pair in texts}) == 3


def test_names_that_would_collide_stay_distinct_and_clingo_reads_them(tmp_path):
    world = opened(
        tmp_path,
        """(define (domain 9) (:types not a)
           (:predicates (goal ?x) (type ?x ?y) (a-b) (a_b) (open ?x) (2nd) (assign ?x) (domain))
           (:action open :parameters (?x - (either not a)) :precondition () :effect (open ?x))
           (:action wait :effect ()))""",
        """(define (problem 1) (:domain 9) (:requirements :adl) (:objects not -not 3 n3 - a x-y x_y é x'y\\")
           (:init (goal 3) (type x-y x_y) (a-b) (a_b) (open n3) (2nd) (goal É) (not (open 3)) (assign not) (domain))
           (:goal (open not)))""",
    )
    state = start(world)
    assert state.facts == ("open_(n3)",)
    assert state.actions == ("open(n3)", "open(n3_)", "open(not_)", "wait")
    assert {fact for fact in state.fixed if not fact.startswith("type(")} == {
        *(
            "goal_(n3_)",
            "goal_(ue9)",
            "type_(x_y_,x_y)",
            "a_b",
            "a_b_",
            "n2nd",
            "assign(not_)",
            "domain",
            "goal(open_(not_))",
        )
    }
    assert all(str(clingo.parse_term(fact)) == fact for fact in state.all_facts())
    assert world.problems[0].plan(["open(n3_)", "wait"]) == "(open 3)\n(wait)\n"


@pytest.mark.parametrize(
    "goal, facts",
    [
        ("(not (at box depot))", {"-at(box,depot)"}),
        ("(forall (?x - thing) (at ?x new-town))", {"at(box,new_town)", "at(van1,new_town)"}),
        ("(forall (?t - town) (imply (road depot ?t) (at box ?t)))", {"at(box,new_town)"}),
        ("(not (and (at box depot) (at van1 depot)))", {"or(-at(box,depot),-at(van1,depot))"}),
        ("(exists (?v - van) (in-van box ?v))", {"exists(var(1),van,in_van(box,var(1)))"}),
    ],
)
def test_any_goal_becomes_facts(tmp_path, goal, facts):
    state = start(opened(tmp_path, problem=f"{PROBLEM.partition('(:goal')[0]} (:goal {goal}))"))
    assert {fact[5:-1] for fact in state.fixed if fact.startswith("goal(")} == facts


@pytest.mark.parametrize("listed, actions", [("(go b)", ("go(b)",)), ("", ("go(a)", "go(b)"))])
def test_pddlgyms_action_predicates_allow_what_is_listed_or_else_all(tmp_path, listed, actions):
    domain = """(define (domain gym) (:predicates (at ?x) (go ?x))
        ; (:actions go)
        (:action go :parameters (?x) :precondition (go ?x) :effect (at ?x)))"""
    problem = f"(define (problem p) (:domain gym) (:objects a b) (:init {listed}) (:goal (at b)))"
    state = start(opened(tmp_path, domain, problem))
    assert state.actions == actions
    assert not set(actions) & set(state.all_facts())
    commented = opened(tmp_path, domain, problem)
    plain = opened(tmp_path, domain.replace("; (:actions go)", ""), problem)
    same_world = commented.first_state(*commented.members()) == plain.first_state(*plain.members())
    assert (commented.fingerprint == plain.fingerprint) == same_world == bool(listed)


@pytest.mark.parametrize(
    "file, old, new, line, words",
    [
        ("p", "(at box depot)", "(at bax depot)", 6, "unknown object bax. Did you mean box?"),
        ("p", "(at box depot)", "(on box depot)", 6, "unknown predicate on"),
        ("p", "(at box depot)", "(at box)", 6, "at takes 2 arguments, not 1"),
        ("p", "(at box depot)", "(at box depot", 6, "closing bracket is missing"),
        ("p", "(at box depot)", "at box depot)", 6, "opening bracket is missing"),
        ("p", "(at box depot)", "(at ?x depot)", 6, "unknown variable ?x"),
        ("p", "(at box depot)", "(= (fuel van1) 3)", 6, "unknown function fuel"),
        ("p", "(at box depot)", "(probabilistic 0.5 (at box depot))", 6, "random initial states"),
        ("p", "(at box depot)", "(at 10 (at box depot))", 6, "timed initial literals"),
        ("p", "(at box depot)", "(at depot box)", 6, "argument 1 of at must be of type thing, and depot is not"),
        ("p", "(at box depot)", "(not (at van1 depot))", 6, "both that at(van1,depot) holds and that it does not"),
        ("p", "(at box depot)", "(not (on box))", 6, "unknown predicate on"),
        ("p", "new-town - town", "new-town box - town", 4, "box is declared twice, with different types"),
        ("p", "new-town - town", "new-town - town depot - van", 4, "depot is declared twice"),
        ("p", "(at van1 new-town)", "(at new-town van1)", 9, "must be of type thing"),
        ("p", "(at van1 new-town)", "(preference soon (at van1 new-town))", 9, "preferences are not supported"),
        ("p", "(:goal", "(:constraints (always (at box depot))) (:goal", 8, "trajectory constraints"),
        ("p", "(:goal", "(:metric maximize (total-cost)) (:goal", 8, "this :metric is not supported"),
        ("p", "(:goal", "(:metric minimize (* 2 (is-violated soon))) (:goal", 8, "preferences"),
        ("p", "(:goal", "(:situation start) (:goal", 8, "named situations"),
        ("domain", "(at ?v depot)", "(at depot ?v)", 14, "must be of type thing"),
        ("domain", "(at ?v depot)", "(in-van ?v ?p)", 14, "must be of type parcel, and ?v is not"),
        ("domain", "(at ?v ?b)", "(oneof)", 10, "takes at least one effect"),
        ("p", "(at van1 new-town)", "(oneof (at van1 new-town))", 9, "uncertain conditions are not supported"),
        ("domain", "(:action drive", "(:functions (base ?v) - town) (:action drive", 7, "object fluents"),
        ("domain", "(:action drive", "(:timeless (road depot depot)) (:action drive", 7, "timeless facts"),
        ("domain", "(:action drive", "(:action drive :expansion ()", 7, "hierarchical tasks"),
        ("p", "(at van1 new-town)", "(at van2 new-town)", 9, "unknown object van2"),
        ("p", "new-town - town", "new-town - city", 4, "unknown type city"),
        ("p", "(:domain post)", "(:domain mail)", 2, "for the domain mail"),
        ("p", "(:domain post)", "", 1, "a section is missing"),
        ("p", "(:domain post)", "(:domain post) (:domain post)", 2, "twice"),
        ("p", "(:goal", "(:gaol", 8, "unexpected ':gaol'"),
        ("p", "new-town))))", "new-town)))))", 9, "a closing one is too many"),
        ("p", "new-town))))", "new-town)))", 1, "still open at the end of the file"),
        ("p", "(:goal", "(:goal" + "(and" * 10_000, 8, "nested more than 50 deep"),
        ("p", "new-town - town", "new-town \N{EN DASH} town", 4, "(en dash)"),
        ("p", PROBLEM, "; nothing", 1, "empty"),
        ("domain", "(at ?v depot)", "(at ?w depot)", 14, "unknown variable ?w"),
        ("domain", "(at ?v depot)", "(at ?v new-town)", 14, "unknown object new-town"),
        ("domain", "(in-van ?p ?v)", "(in-van ?p)", 15, "in-van takes 2 arguments"),
        ("domain", "(?v - van ?a", "(?v - car ?a", 8, "unknown type car"),
        ("domain", "(?v - van ?a", "(?b - van ?a", 8, "?b is declared twice"),
        ("domain", "(road ?a ?b))", "(road ?a ?b)", 9, "closing bracket is missing"),
        ("domain", ":negative-preconditions)", ":negative-preconditions", 2, "closing bracket is missing"),
        ("domain", "(:action pick-up", "(:action drive :parameters (?a ?b ?c)) (:action pick-up", 11, "defined twice"),
        ("domain", "(at ?v ?b)", "(probabilistic 0.6 (at ?v ?b) 0.5 (at ?v ?a))", 10, "sum to at most 1"),
        ("domain", "(at ?v ?b)", "(decrease (fuel ?v) 1)", 10, "numeric fluents are not supported"),
        ("domain", "(at ?v ?b)", "(assign (total-cost) 1)", 10, "numeric fluents are not supported"),
        ("domain", "(at ?v depot)", "(> (fuel ?v) 1)", 14, "numeric fluents are not supported"),
        ("domain", "(at ?v depot)", "(= (fuel ?v) 1)", 14, "numeric fluents are not supported"),
        ("domain", "(:action drive", "(:durative-action drive", 7, "durative actions are not supported"),
        ("domain", "(:action drive", "(:derived (road ?a ?b) (not (road ?b ?a))) (:action drive", 7, "own negation"),
        ("domain", "(:action drive", "(:derived (at ?a ?b) (road ?b ?a)) (:action drive", 7, "a derived predicate"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_mistake_is_named_with_its_file_and_line(tmp_path, file, old, new, line, words):
    texts = {"domain": DOMAIN, "p": PROBLEM}
    texts[file] = texts[file].replace(old, new)
    with pytest.raises(AsprlError) as refusal:
        opened(tmp_path, *texts.values())
    assert refusal.value.where == f"{tmp_path / file}.pddl:{line}"
    assert words in refusal.value.reason


def test_a_derived_fact_cannot_be_set(tmp_path):
    domain = DOMAIN.replace("(:action drive", "(:derived (road ?a ?b - town) (= ?a ?b)) (:action drive")
    with pytest.raises(AsprlError, match=r"p\.pddl:7: road is a derived predicate"):
        opened(tmp_path, domain)


SMALL = """(define (domain d) (:predicates (p) (q) (near ?x)) (:functions (total-cost) (fee))
    (:derived (near ?x) (p)) (:action a :parameters (?x) :precondition (and (p) (near ?x))
     :effect (and (not (p)) (q) (increase (total-cost) 6))) (:action idle :parameters () :effect (and)))
    (define (problem t) (:domain d) (:objects o) (:init (p) (= (fee) 6)) (:goal (q)) (:metric minimize (total-cost)))"""


@pytest.mark.parametrize(
    "old, new",
    [
        ("(define", '(in-package "PDDL") (define'),
        ("(p)", "p"),
        ("(q)", "q"),
        ("(fee)", "fee"),
        ("(total-cost)", "total-cost"),
        ("(fee))", "(fee) - number)"),
        (" :effect (and))", ")"),
        (":parameters () :effect (and)", ":effect () :precondition ()"),
        ("(increase (total-cost) 6)", "(decrease (total-cost) (- (fee)))"),
        ("(increase (total-cost) 6)", "(increase (total-cost) (+ 1 2.0 (* 1/2 2 3)))"),
        ("(:derived (near ?x) (p))", "(:axiom :vars (?x) :context (p) :implies (near ?x))"),
        (":parameters (?x)", ":vars (?x)"),
        ("(near ?x)", "(near?x)"),
        ("(:init (p) (= (fee) 6))", "(:init (and (p) (not (q)) (= (fee) 6)))"),
        ("(:goal (q))", "(:goal (q)) (:length (:serial 1)) (:constraints (and))"),
        ("minimize (total-cost)", "maximize (- (total-cost))"),
    ],
)
def test_every_spelling_of_a_feature_gives_the_same_world(tmp_path, old, new):
    assert old in SMALL
    write(tmp_path, {"p.pddl": SMALL.replace(old, new)})
    world = open_pddl(str(tmp_path / "p.pddl"), {})
    state = start(world)
    assert (state.facts, state.actions) == (("near(o)", "p"), ("a(o)", "idle"))
    assert state.fixed == {"fee(6)", "goal(q)", "type(o,object)"}
    outcome = world.step("a(o)")
    assert (outcome.state.facts, outcome.reward, outcome.success) == (("q",), -6, True)
    assert world.plan(["a(o)"]) == ("(a)\n" if ":vars (?x) :pre" in SMALL.replace(old, new) else "(a o)\n", 6)


def test_no_word_can_be_left_out_to_cause_a_crash(tmp_path):
    refused = 0
    for which, text in enumerate((DOMAIN, PROBLEM)):
        words = text.replace("(", "( ").replace(")", " )").split()
        for index in range(len(words)):
            for rest in (words[index + 1 :], []):
                texts = [DOMAIN, PROBLEM]
                texts[which] = " ".join(words[:index] + rest)
                try:
                    start(opened(tmp_path, *texts))
                except AsprlError:
                    refused += 1
    assert refused > 300


@pytest.mark.parametrize(
    "domain, problem",
    [
        ("a/domain.pddl", "a/p.pddl"),
        ("domain.pddl", "a/b/p.pddl"),
        ("a/p-domain.pddl", "a/p.pddl"),
        ("post.pddl", "post/p.pddl"),
        ("post.pddl", "post_test/p.pddl"),
    ],
)
def test_the_domain_is_found_where_benchmarks_keep_it(tmp_path, domain, problem):
    write(tmp_path, {domain: DOMAIN, problem: PROBLEM})
    for source in (tmp_path / problem, (tmp_path / problem).parent):
        assert open_pddl(str(source), {}).files() == [tmp_path / domain, tmp_path / problem]


@pytest.mark.parametrize(
    "own, problem",
    [
        ("set/domain_p.pddl", "set/p.pddl"),
        ("set/p01-domain.pddl", "set/p01-small.pddl"),
        ("set/Domain-P01.PDDL", "set/p01.pddl"),
        ("set/domain01.pddl", "set/task01.pddl"),
        ("set/domains/domain-1.pddl", "set/instances/instance-1.pddl"),
        ("set/rules.pddl", "set/p.pddl"),
    ],
)
def test_a_problems_own_domain_comes_before_one_above(tmp_path, own, problem):
    write(tmp_path, {"domain.pddl": DOMAIN, own: DOMAIN.replace("drive", "go"), problem: PROBLEM})
    for source in (problem, "set"):
        assert start(open_pddl(str(tmp_path / source), {})).actions[0].startswith("go(")


def test_a_problem_and_its_domain_may_share_only_their_numbers(tmp_path):
    other = DOMAIN.replace("drive", "go")
    files = {"d_1_2.pddl": DOMAIN, "d_1_2-old.pddl": other, "d_2_1.pddl": other}
    write(tmp_path, files | {"p_1_2.pddl": PROBLEM, "p_2_1.pddl": PROBLEM})
    world = open_pddl(str(tmp_path), {})
    assert [problem.domain_file.path.stem for problem in world.problems] == ["d_1_2", "d_2_1"]


def test_a_file_may_hold_a_domain_and_several_problems(tmp_path):
    second = PROBLEM.replace("first", "second").replace("box", "bag")
    write(
        tmp_path, {"domain.pddl": DOMAIN, "p.pddl": PROBLEM, "q.pddl": DOMAIN.replace("drive", "go") + PROBLEM + second}
    )
    members = open_pddl(str(tmp_path), {}).members()
    assert [member.name for member in members] == ["p", "q-first", "q-second"]
    alone = [start(open_pddl(member.world.source, member.world.parameters)).actions for member in members]
    assert [(drive[:2], pick[8:11]) for drive, pick in alone] == [("dr", "box"), ("go", "box"), ("go", "bag")]


def test_notes_beside_a_folder_of_instances_are_no_problems(tmp_path):
    write(tmp_path, {"domain.pddl": DOMAIN, "instances/p.pddl": PROBLEM, "notes/p-bug.pddl": "(define (problem"})
    assert [member.name for member in open_pddl(str(tmp_path), {}).members()] == ["instances/p"]


def test_a_mistake_in_a_shared_file_has_the_files_line(tmp_path):
    write(tmp_path, {"p.pddl": DOMAIN + PROBLEM.replace("(at box depot)", "(at bax depot)")})
    with pytest.raises(AsprlError, match=r"p\.pddl:21: unknown object"):
        open_pddl(str(tmp_path / "p.pddl"), {})


def test_a_problem_without_its_domain_is_refused_alone(tmp_path):
    write(tmp_path, {"p1.pddl": PROBLEM, "domain_p1.pddl": DOMAIN, "p2.pddl": PROBLEM})
    world = open_pddl(str(tmp_path), {})
    found, lost = world.members()
    assert world.first_state(found).actions
    with pytest.raises(AsprlError, match=r"Found no domain for .*p2"):
        world.first_state(lost)


def test_one_of_two_possible_domains_must_be_named(tmp_path):
    other = DOMAIN.replace("drive", "go")
    write(tmp_path, {"rules.pddl": DOMAIN, "other.pddl": other, "p10.pddl": PROBLEM, "p2.pddl": PROBLEM})
    (tmp_path / "empty").mkdir()
    world = open_pddl(str(tmp_path), {"domain": str(tmp_path / "rules.pddl")})
    assert [problem.name for problem in world.problems] == ["p2", "p10"]
    for source, parameters, words in [
        ("", {}, "--set domain=FILE"),
        ("", {"domian": "rules.pddl"}, "domian"),
        ("", {"domain": "missing.pddl"}, "Cannot read missing.pddl"),
        ("rules.pddl", {}, "is a domain"),
        ("empty", {}, "holds no PDDL problem"),
    ]:
        with pytest.raises(AsprlError, match=words):
            open_pddl(str(tmp_path / source), parameters)


def test_each_problem_may_have_a_domain_of_its_own(tmp_path):
    other = DOMAIN.replace("drive", "go")
    write(tmp_path, {"a.pddl": PROBLEM, "a-domain.pddl": DOMAIN, "b.pddl": PROBLEM, "b-domain.pddl": other})
    world = open_pddl(str(tmp_path), {})
    assert [world.start_of(problem).actions[0][:2] for problem in world.problems] == ["dr", "go"]
    assert {"drive/3", "go/3"} < set(world.predicates)
