(define (problem cafe-10) (:domain cafe)
  (:objects
    ada ben cleo - guest
    tea coffee - drink
    counter1 counter2 table1 table2 table3 - place)
  (:init
    (at counter1) (hand-free)
    (makes counter1 tea) (makes counter2 coffee)
    (sits ada table3) (sits ben table2) (sits cleo table2))
  (:goal (and
    (has ada coffee) (has ben tea) (has cleo coffee))))
