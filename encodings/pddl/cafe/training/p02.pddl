(define (problem cafe-2) (:domain cafe)
  (:objects
    ada - guest
    tea coffee - drink
    counter1 table1 table2 - place)
  (:init
    (at table2) (hand-free)
    (makes counter1 tea) (makes counter1 coffee)
    (sits ada table1))
  (:goal (and
    (has ada coffee))))
