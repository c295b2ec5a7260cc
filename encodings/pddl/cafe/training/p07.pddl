(define (problem cafe-7) (:domain cafe)
  (:objects
    ada ben - guest
    tea coffee - drink
    counter1 counter2 table1 table2 table3 - place)
  (:init
    (at table3) (hand-free)
    (makes counter1 tea) (makes counter2 coffee)
    (sits ada table1) (sits ben table3))
  (:goal (and
    (has ada coffee) (has ben coffee))))
