% Rectangular rooms and the gaps between them (thesis, section 5.3.2).
% Input:  obj(wall(Colour),Cell), obj(lava,Cell).
% Output: room(West,North,East,South), borders included; gap(Cell,Axis). A doorway is a gap too.

solid(X,Y) :- obj(wall(_),(X,Y)).
solid(X,Y) :- obj(lava,(X,Y)).

% A narrow cell lies between two solid ones. Several in a row are an alley, which is a room; one alone is a gap.
narrow(X,Y+1,horizontal) :- solid(X,Y), solid(X,Y+2), not solid(X,Y+1).
narrow(X+1,Y,vertical)   :- solid(X,Y), solid(X+2,Y), not solid(X+1,Y).

alley(X,Y) :- narrow(X,Y,horizontal), narrow(X+(-1;1),Y,horizontal).
alley(X,Y) :- narrow(X,Y,vertical),   narrow(X,Y+(-1;1),vertical).

gap((X,Y),Axis) :- narrow(X,Y,Axis), not alley(X,Y).

% Corners are where a border runs both across and down.
border(X,Y) :- solid(X,Y).
border(X,Y) :- gap((X,Y),_).

goesEast(X,Y)  :- border(X,Y), border(X+1,Y).
goesSouth(X,Y) :- border(X,Y), border(X,Y+1).

northWest(X,Y)   :- goesEast(X,Y), goesSouth(X,Y).
southWest(X,Y)   :- goesEast(X,Y), goesSouth(X,Y-1).
northEast(X+1,Y) :- goesEast(X,Y), goesSouth(X+1,Y).
southEast(X+1,Y) :- goesEast(X,Y), goesSouth(X+1,Y-1).

% A room is a rectangle with no other inside it.
rectangle(W,N,E,S) :- northWest(W,N), northEast(E,N), W < E, southWest(W,S), N < S, southEast(E,S).
divided(W,N,E,S)   :- rectangle(W,N,E,S), rectangle(W2,N2,E2,S2),
                      W <= W2, N <= N2, E2 <= E, S2 <= S, (W,N,E,S) != (W2,N2,E2,S2).
room(W,N,E,S)      :- rectangle(W,N,E,S), not divided(W,N,E,S).
