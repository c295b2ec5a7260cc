(define (problem dishes-6) (:domain dishes)
  (:objects
    glass1 glass2 pot1 pot2 - dish)
  (:init
    (fragile glass1) (fragile glass2))
  (:goal (forall (?d - dish) (shelved ?d))))
