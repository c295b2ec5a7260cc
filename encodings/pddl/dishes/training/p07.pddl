(define (problem dishes-7) (:domain dishes)
  (:objects
    glass1 glass2 glass3 pot1 pot2 - dish)
  (:init
    (fragile glass1) (fragile glass2) (fragile glass3) (clean glass1))
  (:goal (forall (?d - dish) (shelved ?d))))
