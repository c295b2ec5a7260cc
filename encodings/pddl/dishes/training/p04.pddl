(define (problem dishes-4) (:domain dishes)
  (:objects
    glass1 glass2 pot1 - dish)
  (:init
    (fragile glass1) (fragile glass2))
  (:goal (forall (?d - dish) (shelved ?d))))
