% Putting the load down, out of the way, when something else is to be picked up.
% Input:  carries/1, obj/2; intent/2, pending/1, fits/2, free/2, at/1.
% Output: aim(Purpose,Cell), which is the intent unless the hands must be freed first.

%%% When

% The load is kept until the agent stands beside the thing. It remembers which, or it would just take the load back.
wanted(Cell)             :- remembered(wanted(Cell)), thing(Cell).
option(wanted,take,Cell) :- wanted(Cell).

beside((X+DX,Y+DY)) :- carries(_), not wanted(_), at((X,Y)), way(_,DX,DY), intent(take,(X+DX,Y+DY)).
wants(Cell)         :- beside(Cell), Cell = #min { C : beside(C) }.
wants(Cell)         :- wanted(Cell).
cRemember(wanted(Cell)) :- wants(Cell).

unloading :- carries(_), wants(_).

% What the mission asks to pick up, to go to or to put something by has to lie on the floor first.
unloading :- pending(pickup(D)), fits(D,hand).
unloading :- pending(goto(D);putNext(_,D);putNear(_,D)), fits(D,hand), not available(D), not holdsKey(_).

%%% Where

vacant(X,Y) :- unloading, free(X,Y), not item(_,_,(X,Y)), not obj(goal,(X,Y)).

% Going round a cell, each stretch of passable neighbours has an end. If there are two, filling it may cut a path.
passable(X,Y)       :- unloading, floor(X,Y), not obstacle((X,Y)).
stretchEnd(X,Y,Way) :- vacant(X,Y), way(Way,DX,DY), passable(X+DX,Y+DY), not passable(X+DX-DY,Y+DY+DX).
stretchEnd(X,Y,Way) :- vacant(X,Y), way(Way,DX,DY), passable(X+DX,Y+DY), not passable(X-DY,Y+DX).
passage(X,Y)        :- stretchEnd(X,Y,One), stretchEnd(X,Y,Other), One < Other.

% Filling a cell that was emptied, or one beside the thing, could undo what has been done.
emptied(Cell) :- did(pickup), front(Cell).
emptied(Cell) :- remembered(emptied(Cell)).
cRemember(emptied(Cell)) :- emptied(Cell).

reserved(X,Y)       :- emptied((X,Y)).
reserved(X+DX,Y+DY) :- wants((X,Y)), way(_,DX,DY).

dump(1,X,Y) :- vacant(X,Y), not reserved(X,Y), not passage(X,Y).
dump(2,X,Y) :- vacant(X,Y), not reserved(X,Y).
dump(3,X,Y) :- vacant(X,Y).

bestDump(Rank)    :- unloading, Rank = #min { R : dump(R,_,_) }.
aim(place,(X,Y))  :- bestDump(Rank), dump(Rank,X,Y).
aim(Purpose,Cell) :- intent(Purpose,Cell), not unloading.
