(define (problem dishes-2) (:domain dishes)
  (:objects
    glass1 - dish)
  (:init
    (fragile glass1))
  (:goal (forall (?d - dish) (shelved ?d))))
