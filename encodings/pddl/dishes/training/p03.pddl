(define (problem dishes-3) (:domain dishes)
  (:objects
    glass1 pot1 - dish)
  (:init
    (fragile glass1))
  (:goal (forall (?d - dish) (shelved ?d))))
