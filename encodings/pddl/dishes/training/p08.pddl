(define (problem dishes-8) (:domain dishes)
  (:objects
    glass1 glass2 glass3 pot1 pot2 pot3 - dish)
  (:init
    (fragile glass1) (fragile glass2) (fragile glass3))
  (:goal (forall (?d - dish) (shelved ?d))))
