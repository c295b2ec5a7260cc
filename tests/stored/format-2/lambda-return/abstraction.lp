%% from worlds/vacuum-nearest.lp:1
% Vacuum world: where is the nearest dirt?
% Input:  at(Room), dirty(Room); admissible actions left, right, suck.
% Output: the states here, dirt(left) and dirt(right), each with all three actions.

distance(R,|R-Here|) :- dirty(R), at(Here).
nearest(R)           :- distance(R,D), D = #min { E : distance(_,E) }.

cState(here,1).         cStateCovers(here,R)        :- dirty(R), at(R).
cState(dirt(left),2).   cStateCovers(dirt(left),R)  :- nearest(R), at(Here), R < Here.
cState(dirt(right),3).  cStateCovers(dirt(right),R) :- nearest(R), at(Here), R > Here.

cActionCovers(Action,Action) :- admissible(Action).

