(define (problem cafe-15) (:domain cafe)
  (:objects
    ada ben cleo dan eva finn - guest
    tea coffee cocoa juice - drink
    counter1 counter2 table1 table2 table3 table4 - place)
  (:init
    (at table3) (hand-free)
    (makes counter1 tea) (makes counter2 coffee) (makes counter1 cocoa) (makes counter2 juice)
    (sits ada table1) (sits ben table4) (sits cleo table2) (sits dan table4) (sits eva table2) (sits finn table1))
  (:goal (and
    (has ada cocoa) (has ben juice) (has ben cocoa) (has cleo cocoa) (has dan cocoa) (has eva coffee) (has eva juice)
    (has finn cocoa))))
