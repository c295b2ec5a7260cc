(define (problem cafe-16) (:domain cafe)
  (:objects
    ada ben cleo dan eva finn gus hana - guest
    tea coffee cocoa juice chai - drink
    counter1 counter2 counter3 table1 table2 table3 table4 table5 - place)
  (:init
    (at counter3) (hand-free)
    (makes counter1 tea) (makes counter2 coffee) (makes counter3 cocoa) (makes counter1 juice) (makes counter2 chai)
    (sits ada table2) (sits ben table2) (sits cleo table4) (sits dan table4) (sits eva table4) (sits finn table1)
    (sits gus table2) (sits hana table4))
  (:goal (and
    (has ada tea) (has ada coffee) (has ben coffee) (has cleo chai) (has dan coffee) (has eva tea) (has finn chai)
    (has finn cocoa) (has gus juice) (has hana coffee))))
