(define (problem dishes-20) (:domain dishes)
  (:objects
    glass1 glass2 glass3 glass4 glass5 glass6 glass7 glass8 pot1 pot2 pot3 pot4 pot5 pot6 pot7 pot8 pot9 pot10 pot11
    pot12 - dish)
  (:init
    (fragile glass1) (fragile glass2) (fragile glass3) (fragile glass4) (fragile glass5) (fragile glass6)
    (fragile glass7) (fragile glass8))
  (:goal (forall (?d - dish) (shelved ?d))))
