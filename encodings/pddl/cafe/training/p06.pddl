(define (problem cafe-6) (:domain cafe)
  (:objects
    ada ben - guest
    tea coffee - drink
    counter1 counter2 table1 table2 - place)
  (:init
    (at counter1) (hand-free)
    (makes counter1 tea) (makes counter2 coffee)
    (sits ada table1) (sits ben table1))
  (:goal (and
    (has ada tea) (has ben coffee))))
