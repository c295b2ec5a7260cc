% What it takes to get beside a cell.
% Input:  site(Cell), the cells to judge; obj/2, thing/1, floor/2, at/1, way/3.
% Output: effort(Cell,Effort), where that is walk, doors (closed ones must be opened) or things (they must be moved).
%         A site behind a locked door has none. Also walkable(X,Y), obstacle(Cell), free(X,Y) and pastThings(X,Y).

% Where nothing can be picked up, the things move by themselves, so there is no point in going round them.
obstacle(Cell) :- thing(Cell), admissible(pickup).
locked(Cell)   :- obj(door(_,locked),Cell).
closed(Cell)   :- obj(door(_,closed),Cell).
walkable(X,Y)  :- floor(X,Y), not obstacle((X,Y)), not locked((X,Y)).

% Regions spread from a cell where the agent once stood, so that a step does not change them.
disturbed    :- not remembered(anchor(_)).
disturbed    :- did(drop;toggle).
anchor(Cell) :- disturbed, at(Cell).
anchor(Cell) :- not disturbed, remembered(anchor(Cell)).
cRemember(anchor(Cell)) :- anchor(Cell).

nearby(X,Y) :- anchor((X,Y)).
nearby(P,Q) :- nearby(X,Y), way(_,DX,DY), P = X+DX, Q = Y+DY, walkable(P,Q), not closed((P,Q)).

pastDoors(X,Y) :- closed((X,Y)), way(_,DX,DY), nearby(X+DX,Y+DY).
pastDoors(P,Q) :- pastDoors(X,Y), way(_,DX,DY), P = X+DX, Q = Y+DY, walkable(P,Q), not nearby(P,Q).

free(X,Y) :- nearby(X,Y).
free(X,Y) :- pastDoors(X,Y).

pastThings(X,Y) :- obstacle((X,Y)), way(_,DX,DY), free(X+DX,Y+DY).
pastThings(P,Q) :- pastThings(X,Y), way(_,DX,DY), P = X+DX, Q = Y+DY, floor(P,Q), not locked((P,Q)), not free(P,Q).

site(Cell) :- obj((key(_);ball(_);box(_);door(_,_);goal),Cell).

effort((X,Y),walk)   :- site((X,Y)), way(_,DX,DY), nearby(X+DX,Y+DY).
effort((X,Y),doors)  :- site((X,Y)), way(_,DX,DY), pastDoors(X+DX,Y+DY), not effort((X,Y),walk).
effort((X,Y),things) :- site((X,Y)), way(_,DX,DY), pastThings(X+DX,Y+DY), not effort((X,Y),walk), not effort((X,Y),doors).

reachable(Cell) :- effort(Cell,_).
