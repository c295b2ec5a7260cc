(define (problem dishes-5) (:domain dishes)
  (:objects
    glass1 pot1 pot2 - dish)
  (:init
    (fragile glass1) (clean pot2))
  (:goal (forall (?d - dish) (shelved ?d))))
