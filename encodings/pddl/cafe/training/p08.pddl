(define (problem cafe-8) (:domain cafe)
  (:objects
    ada ben - guest
    tea coffee cocoa - drink
    counter1 counter2 table1 table2 - place)
  (:init
    (at counter2) (hand-free)
    (makes counter1 tea) (makes counter2 coffee) (makes counter1 cocoa)
    (sits ada table1) (sits ben table1))
  (:goal (and
    (has ada coffee) (has ben cocoa))))
