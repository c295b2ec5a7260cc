% Shortest paths to the aim, by a search that starts there, so that a step does not change it.
% Input:  obj/2; aim/2, thing/1, locked/1, at/1, way/3.
% Output: floor(X,Y); closer(Way), the compass directions in which a shortest path leaves the agent's cell.

extent(W,N,E,S) :- W = #min { X : obj(wall(_),(X,_)) }, N = #min { Y : obj(wall(_),(_,Y)) },
                   E = #max { X : obj(wall(_),(X,_)) }, S = #max { Y : obj(wall(_),(_,Y)) }.
floor(X,Y)      :- extent(W,N,E,S), X = W..E, Y = N..S, not obj(wall(_),(X,Y)), not obj(lava,(X,Y)).
longest(4*(E-W + S-N)) :- extent(W,N,E,S).

% Where nothing can be picked up, the things move by themselves, so there is no point in going round them.
obstacle(X,Y) :- thing((X,Y)), admissible(pickup).
obstacle(X,Y) :- locked((X,Y)).

% Breadth first: a neighbour is one step further, unless it is in this layer or the last.
distance(X,Y,0)   :- aim(_,(X,Y)).
distance(P,Q,D+1) :- distance(X,Y,D), longest(Most), D < Most, way(_,DX,DY), P = X+DX, Q = Y+DY,
                     floor(P,Q), not obstacle(P,Q), not distance(P,Q,D), not distance(P,Q,D-1).

around(Way) :- at((X,Y)), distance(X,Y,D), way(Way,DX,DY), distance(X+DX,Y+DY,D-1).

% If things block every path, search again through them. They can be carried off.
through(X,Y,0)   :- aim(_,(X,Y)), not around(_).
through(P,Q,D+1) :- through(X,Y,D), longest(Most), D < Most, way(_,DX,DY), P = X+DX, Q = Y+DY,
                    floor(P,Q), not locked((P,Q)), not through(P,Q,D), not through(P,Q,D-1).

closer(Way) :- around(Way).
closer(Way) :- at((X,Y)), through(X,Y,D), way(Way,DX,DY), through(X+DX,Y+DY,D-1).
