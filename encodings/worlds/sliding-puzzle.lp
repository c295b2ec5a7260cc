% Slide the tiles into order, with the gap last.
% Facts:   tile(Tile,X,Y), gap(X,Y).
% Actions: slide(Tile), for a tile beside the gap.
#const width = 3.
#const height = 2.

maxSteps(100).

last(width*height-1).
home(T,(T-1)\width,(T-1)/width) :- last(Last), T = 1..Last.

%%% The start: any order that sliding can undo

% With the gap at home, those are the orders with an even number of pairs the wrong way round.
1 { placed(T,P) : home(P,_,_) } 1 :- home(T,_,_), starting.
:- placed(T,P), placed(U,P), T < U.
:- starting, N = #count { T,U : placed(T,P), placed(U,Q), T < U, Q < P }, N\2 = 1.

start(tile(T,X,Y)) :- placed(T,P), home(P,X,Y).
start(gap(width-1,height-1)).

%%% A state

admissible(slide(T)) :- tile(T,X,Y), gap(GX,GY), |X-GX|+|Y-GY| = 1.
success              :- gap(_,_), tile(T,X,Y) : home(T,X,Y).
bonus(100)           :- success.

%%% A step

next(tile(T,X,Y)) :- does(slide(T)), gap(X,Y).
next(gap(X,Y))    :- does(slide(T)), tile(T,X,Y).
next(tile(T,X,Y)) :- tile(T,X,Y), not does(slide(T)).
reward(-1).

%%% The picture

draw(X,Y,T)   :- tile(T,X,Y).
draw(X,Y,".") :- gap(X,Y).
