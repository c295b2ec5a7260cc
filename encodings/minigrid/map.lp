% A map of what the agent has seen, kept by dead reckoning. The episode starts at (0,0).
% Input:  sees(Object,(Right,Ahead)), direction(Way); its own memory.
% Output: obj/2 as in the full view, for the agent and all that it has seen; floor(X,Y), the known cells
%         without a wall or lava; unseen(Cell), the unknown cells beside those; misplaced.
#include "compass.lp".

%%% Where the agent is

position((0,0)) :- not remembered(position(_)).
position(Cell)  :- remembered(position(Cell)), not advanced.
position(Cell)  :- remembered(onward(Cell)), advanced.
advanced        :- remembered(onward(_)), did(forward).

obj(agent(Way),Cell) :- direction(Way), position(Cell).

cRemember(position(Cell)) :- position(Cell).
cRemember(onward(Cell))   :- front(Cell), sees((empty;floor(_);door(_,open)),(0,1)).

%%% What it sees, on the map

seen(Object,(X + Ahead*DX - Right*DY, Y + Ahead*DY + Right*DX)) :-
    sees(Object,(Right,Ahead)), position((X,Y)), direction(Way), way(Way,DX,DY).

seenFloor(X,Y)    :- seen(_,(X,Y)), not seen(wall(_),(X,Y)), not seen(lava,(X,Y)).
seenFloor(X,Y)    :- position((X,Y)).
gone(Object,Cell) :- seen(_,Cell), remembered(mapped(Object,Cell)), not seen(Object,Cell).

% A step can fail unnoticed, as when a moving obstacle gets in first. Then walls seem to move, and the map starts afresh.
misplaced :- seen((wall(_);lava),(X,Y)), remembered(floor(X,Y)).
misplaced :- gone((wall(_);lava;goal),_).

%%% The map: what was known and still holds, and what is new. At most steps neither changes, which saves work.

mapped(Object,Cell) :- remembered(mapped(Object,Cell)), not gone(Object,Cell), not misplaced.
mapped(Object,Cell) :- seen(Object,Cell), Object != empty, not remembered(mapped(Object,Cell)).
mapped(Object,Cell) :- seen(Object,Cell), Object != empty, misplaced.
obj(Object,Cell)    :- mapped(Object,Cell).

floor(X,Y) :- remembered(floor(X,Y)), not misplaced.
floor(X,Y) :- seenFloor(X,Y), not remembered(floor(X,Y)).
floor(X,Y) :- seenFloor(X,Y), misplaced.

unseen((P,Q)) :- floor(X,Y), way(_,DX,DY), P = X+DX, Q = Y+DY, not floor(P,Q), not mapped(_,(P,Q)).

cRemember(mapped(Object,Cell)) :- mapped(Object,Cell).
cRemember(floor(X,Y))          :- floor(X,Y).
