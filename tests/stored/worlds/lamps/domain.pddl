; Light every lamp. A lamp must be plugged in first.
(define (domain lamps)
  (:requirements :negative-preconditions)
  (:predicates (plugged ?l) (lit ?l))
  (:action plug :parameters (?l) :precondition (not (plugged ?l)) :effect (plugged ?l))
  (:action unplug :parameters (?l) :precondition (plugged ?l) :effect (and (not (plugged ?l)) (not (lit ?l))))
  (:action light :parameters (?l) :precondition (and (plugged ?l) (not (lit ?l))) :effect (lit ?l)))
