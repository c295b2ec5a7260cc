(define (problem dishes-200) (:domain dishes)
  (:objects
    glass1 glass2 glass3 glass4 glass5 glass6 glass7 glass8 glass9 glass10 glass11 glass12 glass13 glass14 glass15
    glass16 glass17 glass18 glass19 glass20 glass21 glass22 glass23 glass24 glass25 glass26 glass27 glass28 glass29
    glass30 glass31 glass32 glass33 glass34 glass35 glass36 glass37 glass38 glass39 glass40 glass41 glass42 glass43
    glass44 glass45 glass46 glass47 glass48 glass49 glass50 glass51 glass52 glass53 glass54 glass55 glass56 glass57
    glass58 glass59 glass60 glass61 glass62 glass63 glass64 glass65 glass66 glass67 glass68 glass69 glass70 glass71
    glass72 glass73 glass74 glass75 glass76 glass77 glass78 glass79 glass80 pot1 pot2 pot3 pot4 pot5 pot6 pot7 pot8
    pot9 pot10 pot11 pot12 pot13 pot14 pot15 pot16 pot17 pot18 pot19 pot20 pot21 pot22 pot23 pot24 pot25 pot26 pot27
    pot28 pot29 pot30 pot31 pot32 pot33 pot34 pot35 pot36 pot37 pot38 pot39 pot40 pot41 pot42 pot43 pot44 pot45 pot46
    pot47 pot48 pot49 pot50 pot51 pot52 pot53 pot54 pot55 pot56 pot57 pot58 pot59 pot60 pot61 pot62 pot63 pot64 pot65
    pot66 pot67 pot68 pot69 pot70 pot71 pot72 pot73 pot74 pot75 pot76 pot77 pot78 pot79 pot80 pot81 pot82 pot83 pot84
    pot85 pot86 pot87 pot88 pot89 pot90 pot91 pot92 pot93 pot94 pot95 pot96 pot97 pot98 pot99 pot100 pot101 pot102
    pot103 pot104 pot105 pot106 pot107 pot108 pot109 pot110 pot111 pot112 pot113 pot114 pot115 pot116 pot117 pot118
    pot119 pot120 - dish)
  (:init
    (fragile glass1) (fragile glass2) (fragile glass3) (fragile glass4) (fragile glass5) (fragile glass6)
    (fragile glass7) (fragile glass8) (fragile glass9) (fragile glass10) (fragile glass11) (fragile glass12)
    (fragile glass13) (fragile glass14) (fragile glass15) (fragile glass16) (fragile glass17) (fragile glass18)
    (fragile glass19) (fragile glass20) (fragile glass21) (fragile glass22) (fragile glass23) (fragile glass24)
    (fragile glass25) (fragile glass26) (fragile glass27) (fragile glass28) (fragile glass29) (fragile glass30)
    (fragile glass31) (fragile glass32) (fragile glass33) (fragile glass34) (fragile glass35) (fragile glass36)
    (fragile glass37) (fragile glass38) (fragile glass39) (fragile glass40) (fragile glass41) (fragile glass42)
    (fragile glass43) (fragile glass44) (fragile glass45) (fragile glass46) (fragile glass47) (fragile glass48)
    (fragile glass49) (fragile glass50) (fragile glass51) (fragile glass52) (fragile glass53) (fragile glass54)
    (fragile glass55) (fragile glass56) (fragile glass57) (fragile glass58) (fragile glass59) (fragile glass60)
    (fragile glass61) (fragile glass62) (fragile glass63) (fragile glass64) (fragile glass65) (fragile glass66)
    (fragile glass67) (fragile glass68) (fragile glass69) (fragile glass70) (fragile glass71) (fragile glass72)
    (fragile glass73) (fragile glass74) (fragile glass75) (fragile glass76) (fragile glass77) (fragile glass78)
    (fragile glass79) (fragile glass80))
  (:goal (forall (?d - dish) (shelved ?d))))
