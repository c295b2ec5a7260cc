(define (problem cafe-30-guests) (:domain cafe)
  (:objects
    g1 g2 g3 g4 g5 g6 g7 g8 g9 g10 g11 g12 g13 g14 g15 g16 g17 g18 g19 g20 g21 g22 g23 g24 g25 g26 g27 g28 g29 g30
    - guest
    tea coffee cocoa juice chai mocha latte lemonade - drink
    counter1 counter2 counter3 counter4 t1 t2 t3 t4 t5 t6 t7 t8 t9 t10 - place)
  (:init
    (at counter4) (hand-free)
    (makes counter1 tea) (makes counter2 coffee) (makes counter3 cocoa) (makes counter4 juice) (makes counter1 chai)
    (makes counter2 mocha) (makes counter3 latte) (makes counter4 lemonade)
    (sits g1 t9) (sits g2 t8) (sits g3 t9) (sits g4 t8) (sits g5 t1) (sits g6 t2) (sits g7 t1) (sits g8 t10)
    (sits g9 t2) (sits g10 t8) (sits g11 t9) (sits g12 t5) (sits g13 t10) (sits g14 t3) (sits g15 t1) (sits g16 t6)
    (sits g17 t2) (sits g18 t9) (sits g19 t1) (sits g20 t5) (sits g21 t6) (sits g22 t2) (sits g23 t2) (sits g24 t9)
    (sits g25 t8) (sits g26 t7) (sits g27 t4) (sits g28 t5) (sits g29 t7) (sits g30 t4))
  (:goal (and
    (has g1 latte) (has g2 lemonade) (has g3 tea) (has g4 juice) (has g5 juice) (has g6 chai) (has g7 tea)
    (has g7 cocoa) (has g8 latte) (has g9 tea) (has g10 coffee) (has g11 cocoa) (has g12 lemonade) (has g13 mocha)
    (has g14 juice) (has g15 chai) (has g16 latte) (has g17 coffee) (has g18 chai) (has g19 juice) (has g20 cocoa)
    (has g20 latte) (has g21 tea) (has g22 lemonade) (has g23 latte) (has g24 juice) (has g25 juice) (has g26 tea)
    (has g27 chai) (has g28 latte) (has g28 coffee) (has g29 juice) (has g30 mocha))))
