(define (problem cafe-4) (:domain cafe)
  (:objects
    ada ben - guest
    tea coffee - drink
    counter1 table1 - place)
  (:init
    (at table1) (hand-free)
    (makes counter1 tea) (makes counter1 coffee)
    (sits ada table1) (sits ben table1))
  (:goal (and
    (has ada coffee) (has ben coffee))))
