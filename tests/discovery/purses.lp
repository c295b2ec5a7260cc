% Each purse holds one coin, but for one that holds two. Take that.
#const n = 3.  maxSteps(1).
purse((1..n,0)).
1 { fixed(holds(P,(0,1))) : purse(P) } 1 :- starting.
fixed(holds((I,0),(I,1))) :- starting, I = 1..n.
admissible(take(P)) :- purse(P), not won, not lost.
next(won) :- does(take(P)), holds(P,(0,1)).
next(lost) :- does(take(P)), not holds(P,(0,1)).
success :- won.
bonus(5) :- won.
