(define (problem cafe-13) (:domain cafe)
  (:objects
    ada ben cleo dan - guest
    tea coffee cocoa - drink
    counter1 counter2 table1 table2 table3 - place)
  (:init
    (at table1) (hand-free)
    (makes counter1 tea) (makes counter2 coffee) (makes counter1 cocoa)
    (sits ada table2) (sits ben table1) (sits cleo table2) (sits dan table2))
  (:goal (and
    (has ada tea) (has ben cocoa) (has cleo cocoa) (has dan tea))))
