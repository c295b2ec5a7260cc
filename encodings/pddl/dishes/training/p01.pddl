(define (problem dishes-1) (:domain dishes)
  (:objects
    pot1 - dish)
  (:init)
  (:goal (forall (?d - dish) (shelved ?d))))
