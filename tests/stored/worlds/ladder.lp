% Climb to the top. One rung in three is slippery.
#const top = 4.
start(at(0)).
admissible(up;rest).
success :- at(top).
bonus(10) :- success.
1 { chance(holds,2); chance(slips,1) } 1 :- does(up).
next(at(X+1)) :- at(X), chance(holds,_).
next(at(X))   :- at(X), not chance(holds,_).
reward(-1).
