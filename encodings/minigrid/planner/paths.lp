% Shortest paths to the nearest aim, by a search that starts at the aims, so that a step does not change it.
% Input:  aim/2, walkable/2, at/1, way/3.
% Output: closer(Way), the compass directions in which such a path leaves the agent's cell.

longest(Cells) :- Cells = #count { X,Y : free(X,Y) }.

% Breadth first: a neighbour is one step further, unless it is in this layer or the last.
distance(P,Q,0)   :- aim(_,(X,Y)), way(_,DX,DY), P = X+DX, Q = Y+DY, free(P,Q).
distance(P,Q,D+1) :- distance(X,Y,D), longest(Most), D < Most, way(_,DX,DY), P = X+DX, Q = Y+DY,
                     free(P,Q), not distance(P,Q,D), not distance(P,Q,D-1).

closer(Way) :- at((X,Y)), way(Way,DX,DY), aim(_,(X+DX,Y+DY)).
closer(Way) :- at((X,Y)), distance(X,Y,D), way(Way,DX,DY), distance(X+DX,Y+DY,D-1).
