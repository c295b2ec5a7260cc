(define (problem cafe-14) (:domain cafe)
  (:objects
    ada ben cleo dan - guest
    tea coffee cocoa juice - drink
    counter1 counter2 counter3 table1 table2 table3 table4 - place)
  (:init
    (at table2) (hand-free)
    (makes counter1 tea) (makes counter2 coffee) (makes counter3 cocoa) (makes counter1 juice)
    (sits ada table4) (sits ben table1) (sits cleo table3) (sits dan table2))
  (:goal (and
    (has ada cocoa) (has ada juice) (has ben cocoa) (has ben juice) (has cleo cocoa) (has dan cocoa) (has dan coffee))))
