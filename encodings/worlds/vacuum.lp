% A robot cleans a corridor. Its wheels slip one time in five, and its suction fails one time in ten.
% Facts:   at(Room), dirty(Room), room(Room).
% Actions: left, right, suck.
#const rooms = 6.

maxSteps(60).
episodes(300).
abstraction("vacuum-nearest").

%%% The start: anywhere, with any rooms dirty

fixed(room(1..rooms)).
1 { start(at(1..rooms)) } 1  :- starting.
1 { start(dirty(1..rooms)) } :- starting.

%%% A state

admissible(left;right;suck).
success   :- at(_), not dirty(_).
bonus(20) :- success.

%%% A step

1 { chance(rolls,4); chance(slips,1) } 1 :- does(left;right).
1 { chance(cleans,9); chance(fails,1) } 1 :- does(suck).

arrives(R-1) :- at(R), does(left),  chance(rolls,_), room(R-1).
arrives(R+1) :- at(R), does(right), chance(rolls,_), room(R+1).
cleaned(R)   :- at(R), chance(cleans,_).

next(at(R))    :- arrives(R).
next(at(R))    :- at(R), not arrives(_).
next(dirty(R)) :- dirty(R), not cleaned(R).
reward(-1).

%%% The picture

draw(R,0,"@") :- at(R).
draw(R,1,"~") :- dirty(R).
draw(R,1,".") :- room(R), not dirty(R).
