(define (problem cafe-5) (:domain cafe)
  (:objects
    ada ben - guest
    tea coffee - drink
    counter1 table1 table2 - place)
  (:init
    (at table1) (hand-free)
    (makes counter1 tea) (makes counter1 coffee)
    (sits ada table2) (sits ben table1))
  (:goal (and
    (has ada coffee) (has ben tea))))
