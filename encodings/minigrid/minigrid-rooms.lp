% The thesis's Minigrid abstraction, with only the actions that have an effect (section 5.3.6).
% Input:  obj(Object,Cell), carries(Object); Minigrid's actions.
% Output: the abstract states of bearings.lp; each abstract action is the concrete one of its name.
#include "bearings.lp".

ahead(wall)         :- front(Cell), obj(wall(_),Cell).
ahead(key)          :- front(Cell), obj(key(_),Cell).
ahead(door(Status)) :- front(Cell), obj(door(_,Status),Cell).
blocked             :- ahead(wall;key;door(closed;locked)).

cActionCovers(left,left).
cActionCovers(right,right).
cActionCovers(forward,forward) :- not blocked.
cActionCovers(pickup,pickup)   :- ahead(key).
cActionCovers(toggle,toggle)   :- ahead(door(_)).
cActionCovers(drop,drop)       :- carries(_), not blocked.
