(define (problem cafe-9) (:domain cafe)
  (:objects
    ada ben cleo - guest
    tea coffee - drink
    counter1 counter2 table1 table2 - place)
  (:init
    (at table1) (hand-free)
    (makes counter1 tea) (makes counter2 coffee)
    (sits ada table2) (sits ben table1) (sits cleo table2))
  (:goal (and
    (has ada tea) (has ben coffee) (has cleo coffee))))
