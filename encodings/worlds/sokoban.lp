% Push every box onto a target. Each episode plays one of the levels below.
% Facts:   at(Cell), box(Cell), floor(Cell), target(Cell).
% Actions: go(Way), into a free cell or pushing one box.

maxSteps(100).

%%% The levels, row by row: w is wall, o floor, p the player, b a box and t a target

row(hall,1, (p,o,o,o,w)).
row(hall,2, (o,b,o,o,o)).
row(hall,3, (w,o,o,o,t)).

row(pair,1, (w,o,o,o,w)).
row(pair,2, (p,b,o,b,o)).
row(pair,3, (o,o,t,t,o)).

row(bend,1, (o,o,w,o,o)).
row(bend,2, (o,b,o,o,o)).
row(bend,3, (p,o,w,b,o)).
row(bend,4, (w,t,w,t,w)).

sign(L,(X,Y),S) :- row(L,Y,(A,B,C,D,E)), (X,S) = (1,A;2,B;3,C;4,D;5,E), starting.

1 { level(L) : row(L,_,_) } 1 :- starting.
start(at(Cell))     :- level(L), sign(L,Cell,p).
start(box(Cell))    :- level(L), sign(L,Cell,b).
fixed(target(Cell)) :- level(L), sign(L,Cell,t).
fixed(floor(Cell))  :- level(L), sign(L,Cell,S), S != w.

%%% A state

way(up,0,-1).  way(down,0,1).  way(left,-1,0).  way(right,1,0).
beside((X,Y),Way,(X+DX,Y+DY)) :- floor((X,Y)), way(Way,DX,DY), floor((X+DX,Y+DY)).

admissible(go(Way)) :- at(Here), beside(Here,Way,There), not box(There).
admissible(go(Way)) :- at(Here), beside(Here,Way,There), box(There), beside(There,Way,Beyond), not box(Beyond).

success    :- at(_), target(Cell) : box(Cell).
bonus(100) :- success.

% A box in a corner is there for good. Losing costs as much as running out of time would.
terminal    :- box(Cell), not target(Cell), not loose(Cell).
loose(Cell) :- beside(Cell,left,_), beside(Cell,right,_).
loose(Cell) :- beside(Cell,up,_), beside(Cell,down,_).
bonus(-100) :- terminal.

%%% A step

next(at(There))   :- does(go(Way)), at(Here), beside(Here,Way,There).
next(box(Beyond)) :- does(go(Way)), next(at(There)), box(There), beside(There,Way,Beyond).
next(box(Cell))   :- box(Cell), not next(at(Cell)).
reward(-1).

%%% The picture

draw(X,Y,"#") :- X = 0..6, Y = 0..5, not floor((X,Y)).
draw(X,Y,"G") :- target((X,Y)), not box((X,Y)).
draw(X,Y,"$") :- box((X,Y)), not target((X,Y)).
draw(X,Y,"*") :- box((X,Y)), target((X,Y)).
draw(X,Y,"@") :- at((X,Y)).
