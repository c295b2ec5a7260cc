(define (problem dishes-60) (:domain dishes)
  (:objects
    glass1 glass2 glass3 glass4 glass5 glass6 glass7 glass8 glass9 glass10 glass11 glass12 glass13 glass14 glass15
    glass16 glass17 glass18 glass19 glass20 glass21 glass22 glass23 glass24 pot1 pot2 pot3 pot4 pot5 pot6 pot7 pot8
    pot9 pot10 pot11 pot12 pot13 pot14 pot15 pot16 pot17 pot18 pot19 pot20 pot21 pot22 pot23 pot24 pot25 pot26 pot27
    pot28 pot29 pot30 pot31 pot32 pot33 pot34 pot35 pot36 - dish)
  (:init
    (fragile glass1) (fragile glass2) (fragile glass3) (fragile glass4) (fragile glass5) (fragile glass6)
    (fragile glass7) (fragile glass8) (fragile glass9) (fragile glass10) (fragile glass11) (fragile glass12)
    (fragile glass13) (fragile glass14) (fragile glass15) (fragile glass16) (fragile glass17) (fragile glass18)
    (fragile glass19) (fragile glass20) (fragile glass21) (fragile glass22) (fragile glass23) (fragile glass24))
  (:goal (forall (?d - dish) (shelved ?d))))
