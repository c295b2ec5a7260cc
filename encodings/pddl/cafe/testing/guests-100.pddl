(define (problem cafe-100-guests) (:domain cafe)
  (:objects
    g1 g2 g3 g4 g5 g6 g7 g8 g9 g10 g11 g12 g13 g14 g15 g16 g17 g18 g19 g20 g21 g22 g23 g24 g25 g26 g27 g28 g29 g30 g31
    g32 g33 g34 g35 g36 g37 g38 g39 g40 g41 g42 g43 g44 g45 g46 g47 g48 g49 g50 g51 g52 g53 g54 g55 g56 g57 g58 g59
    g60 g61 g62 g63 g64 g65 g66 g67 g68 g69 g70 g71 g72 g73 g74 g75 g76 g77 g78 g79 g80 g81 g82 g83 g84 g85 g86 g87
    g88 g89 g90 g91 g92 g93 g94 g95 g96 g97 g98 g99 g100 - guest
    tea coffee cocoa juice chai mocha latte lemonade - drink
    counter1 counter2 counter3 counter4 t1 t2 t3 t4 t5 t6 t7 t8 t9 t10 t11 t12 t13 t14 t15 t16 t17 t18 t19 t20 t21 t22
    t23 t24 t25 t26 t27 t28 t29 t30 - place)
  (:init
    (at t22) (hand-free)
    (makes counter1 tea) (makes counter2 coffee) (makes counter3 cocoa) (makes counter4 juice) (makes counter1 chai)
    (makes counter2 mocha) (makes counter3 latte) (makes counter4 lemonade)
    (sits g1 t26) (sits g2 t27) (sits g3 t3) (sits g4 t29) (sits g5 t8) (sits g6 t29) (sits g7 t11) (sits g8 t29)
    (sits g9 t4) (sits g10 t22) (sits g11 t23) (sits g12 t2) (sits g13 t20) (sits g14 t11) (sits g15 t17)
    (sits g16 t16) (sits g17 t12) (sits g18 t30) (sits g19 t3) (sits g20 t6) (sits g21 t23) (sits g22 t2)
    (sits g23 t16) (sits g24 t17) (sits g25 t18) (sits g26 t27) (sits g27 t20) (sits g28 t23) (sits g29 t8)
    (sits g30 t2) (sits g31 t7) (sits g32 t22) (sits g33 t3) (sits g34 t11) (sits g35 t26) (sits g36 t20)
    (sits g37 t30) (sits g38 t5) (sits g39 t23) (sits g40 t10) (sits g41 t4) (sits g42 t17) (sits g43 t29)
    (sits g44 t27) (sits g45 t27) (sits g46 t17) (sits g47 t27) (sits g48 t1) (sits g49 t3) (sits g50 t28)
    (sits g51 t8) (sits g52 t20) (sits g53 t9) (sits g54 t20) (sits g55 t1) (sits g56 t29) (sits g57 t24)
    (sits g58 t2) (sits g59 t1) (sits g60 t16) (sits g61 t23) (sits g62 t5) (sits g63 t7) (sits g64 t12) (sits g65 t8)
    (sits g66 t29) (sits g67 t24) (sits g68 t24) (sits g69 t12) (sits g70 t27) (sits g71 t10) (sits g72 t28)
    (sits g73 t13) (sits g74 t21) (sits g75 t20) (sits g76 t13) (sits g77 t2) (sits g78 t6) (sits g79 t14)
    (sits g80 t16) (sits g81 t3) (sits g82 t25) (sits g83 t17) (sits g84 t28) (sits g85 t17) (sits g86 t10)
    (sits g87 t18) (sits g88 t23) (sits g89 t10) (sits g90 t26) (sits g91 t7) (sits g92 t23) (sits g93 t23)
    (sits g94 t14) (sits g95 t11) (sits g96 t6) (sits g97 t7) (sits g98 t1) (sits g99 t16) (sits g100 t29))
  (:goal (and
    (has g1 latte) (has g2 coffee) (has g2 chai) (has g3 mocha) (has g4 latte) (has g5 lemonade) (has g6 juice)
    (has g6 mocha) (has g7 lemonade) (has g8 cocoa) (has g9 cocoa) (has g10 cocoa) (has g11 mocha) (has g12 tea)
    (has g13 tea) (has g14 coffee) (has g15 lemonade) (has g16 lemonade) (has g17 juice) (has g18 chai)
    (has g19 cocoa) (has g20 tea) (has g21 mocha) (has g22 lemonade) (has g23 chai) (has g24 lemonade)
    (has g25 lemonade) (has g26 chai) (has g27 mocha) (has g28 mocha) (has g29 coffee) (has g29 chai) (has g30 cocoa)
    (has g30 lemonade) (has g31 mocha) (has g32 mocha) (has g33 coffee) (has g34 cocoa) (has g34 lemonade)
    (has g35 mocha) (has g36 tea) (has g37 coffee) (has g38 coffee) (has g39 lemonade) (has g40 coffee)
    (has g41 coffee) (has g42 lemonade) (has g43 juice) (has g44 chai) (has g45 latte) (has g46 juice) (has g47 juice)
    (has g48 juice) (has g49 lemonade) (has g50 latte) (has g51 mocha) (has g52 latte) (has g53 chai)
    (has g54 lemonade) (has g55 mocha) (has g56 latte) (has g57 cocoa) (has g58 lemonade) (has g59 mocha)
    (has g60 chai) (has g61 chai) (has g62 lemonade) (has g63 coffee) (has g64 juice) (has g64 tea) (has g65 tea)
    (has g66 chai) (has g67 juice) (has g67 coffee) (has g68 juice) (has g69 mocha) (has g69 tea) (has g70 tea)
    (has g70 mocha) (has g71 cocoa) (has g72 latte) (has g73 coffee) (has g74 tea) (has g75 cocoa) (has g76 cocoa)
    (has g77 chai) (has g78 coffee) (has g79 cocoa) (has g80 chai) (has g81 chai) (has g82 mocha) (has g83 tea)
    (has g84 tea) (has g85 tea) (has g86 cocoa) (has g87 coffee) (has g87 latte) (has g88 tea) (has g89 tea)
    (has g90 cocoa) (has g91 lemonade) (has g92 latte) (has g93 cocoa) (has g94 juice) (has g95 mocha) (has g95 cocoa)
    (has g96 latte) (has g97 tea) (has g98 juice) (has g99 chai) (has g100 lemonade))))
