; Wash the dishes and put them away. Scrubbing is safe, but works only half of the time.
; The jet always works, and breaks one fragile dish in four, after which the goal is out of reach.
(define (domain dishes)
  (:requirements :typing :negative-preconditions :universal-preconditions :conditional-effects :probabilistic-effects)
  (:types dish)
  (:predicates
    (fragile ?d - dish)
    (clean ?d - dish)
    (broken ?d - dish)
    (shelved ?d - dish))

  (:action scrub
    :parameters (?d - dish)
    :precondition (not (clean ?d))
    :effect (probabilistic 0.5 (clean ?d)))

  (:action jet
    :parameters (?d - dish)
    :precondition (not (clean ?d))
    :effect (and (clean ?d) (when (fragile ?d) (probabilistic 0.25 (broken ?d)))))

  (:action shelve
    :parameters (?d - dish)
    :precondition (and (clean ?d) (not (broken ?d)) (not (shelved ?d)))
    :effect (shelved ?d)))
