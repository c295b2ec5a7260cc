(define (problem cafe-11) (:domain cafe)
  (:objects
    ada ben cleo - guest
    tea coffee cocoa - drink
    counter1 counter2 table1 table2 - place)
  (:init
    (at counter2) (hand-free)
    (makes counter1 tea) (makes counter2 coffee) (makes counter1 cocoa)
    (sits ada table2) (sits ben table1) (sits cleo table1))
  (:goal (and
    (has ada tea) (has ben tea) (has cleo coffee) (has cleo cocoa))))
