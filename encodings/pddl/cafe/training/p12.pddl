(define (problem cafe-12) (:domain cafe)
  (:objects
    ada ben cleo - guest
    tea coffee cocoa - drink
    counter1 counter2 counter3 table1 table2 table3 - place)
  (:init
    (at table3) (hand-free)
    (makes counter1 tea) (makes counter2 coffee) (makes counter3 cocoa)
    (sits ada table3) (sits ben table3) (sits cleo table1))
  (:goal (and
    (has ada tea) (has ada coffee) (has ben coffee) (has cleo cocoa))))
