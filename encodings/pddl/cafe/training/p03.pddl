(define (problem cafe-3) (:domain cafe)
  (:objects
    ada - guest
    tea coffee - drink
    counter1 counter2 table1 table2 - place)
  (:init
    (at table1) (hand-free)
    (makes counter1 tea) (makes counter2 coffee)
    (sits ada table1))
  (:goal (and
    (has ada tea))))
