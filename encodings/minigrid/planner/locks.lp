% Which locked door to open, and what that takes.
% Input:  obj/2, carries/1; barred/1, reachable/1, delivering, fits/2.
% Output: option(Reason,Purpose,Cell), where Reason is needed or spare for a lock, and hidden for a box.

% A lock is needed if something barred lies just behind it. The others may still lead somewhere.
lockedIn(X,Y) :- barred((X,Y)), not reachable((X,Y)).
lockedIn(P,Q) :- lockedIn(X,Y), not locked((X,Y)), way(_,DX,DY), P = X+DX, Q = Y+DY, floor(P,Q).

lock(needed,Colour,(X,Y)) :- obj(door(Colour,locked),(X,Y)), reachable((X,Y)), lockedIn(X,Y).
lock(needed,Colour,Door)  :- obj(door(Colour,locked),Door), reachable(Door), barred(Door).
lock(spare,Colour,Door)   :- obj(door(Colour,locked),Door), reachable(Door), not searching.

% A key in hand is used before another of its kind is fetched, or the two would be swapped for ever.
holdsKey(Reason)         :- lock(Reason,Colour,_), carries(key(Colour)).
option(Reason,open,Door) :- lock(Reason,Colour,Door), carries(key(Colour)).
option(Reason,take,Cell) :- lock(Reason,Colour,_), obj(key(Colour),Cell),
                            not holdsKey(Reason), not holdsKey(needed), not delivering.

% A key may be hidden in a box. Opening a box destroys it, so those of the mission are left alone.
suspect(Cell)              :- obj(box(_),Cell), reachable(Cell), not fits(_,Cell).
searching                  :- lock(needed,_,_), suspect(_).
option(hidden,search,Cell) :- suspect(Cell), lock(_,_,_).
