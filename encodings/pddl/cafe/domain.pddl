; A robot waiter brews drinks at the counters, and carries them to the guests, one cup at a time.
(define (domain cafe)
  (:requirements :strips :typing :negative-preconditions)
  (:types guest drink place)
  (:predicates
    (at ?p - place)
    (hand-free)
    (holding ?d - drink)
    (makes ?p - place ?d - drink)
    (sits ?g - guest ?p - place)
    (has ?g - guest ?d - drink))

  (:action walk
    :parameters (?from ?to - place)
    :precondition (and (at ?from) (not (at ?to)))
    :effect (and (not (at ?from)) (at ?to)))

  (:action brew
    :parameters (?d - drink ?p - place)
    :precondition (and (at ?p) (makes ?p ?d) (hand-free))
    :effect (and (not (hand-free)) (holding ?d)))

  (:action serve
    :parameters (?g - guest ?d - drink ?p - place)
    :precondition (and (at ?p) (sits ?g ?p) (holding ?d))
    :effect (and (not (holding ?d)) (hand-free) (has ?g ?d))))
