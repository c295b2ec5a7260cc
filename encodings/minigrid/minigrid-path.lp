% Minigrid from the agent's point of view: which way the mission leads, and what lies on that way.
% Input:  obj(Object,Cell), carries(Object), mission(Verb,Target); Minigrid's actions.
% Output: the states ahead(What,Load), aside(Load), behind(Load) and lost, and the actions that do something there.
%
% It sees the whole grid and finds the path. What to do in each situation is left to the learner.
#include "compass.lp".
#include "mission.lp".
#include "locks.lp".
#include "distances.lp".

%%% The path, relative to the agent

clockwise(east,south).  clockwise(south,west).  clockwise(west,north).  clockwise(north,east).

onPath       :- facing(Way), closer(Way).
side(right)  :- facing(Way), clockwise(Way,Right), closer(Right), not onPath.
side(left)   :- facing(Way), clockwise(Left,Way), closer(Left), not onPath.

%%% The cell in front

sees(door(Status)) :- front(Cell), obj(door(_,Status),Cell).
sees(thing)        :- front(Cell), thing(Cell).
sees(wall)         :- front(Cell), obj(wall(_),Cell).
sees(lava)         :- front(Cell), obj(lava,Cell).
sees(doorstep)     :- front(Cell), doorstep(_,Cell).
sees(aim(Purpose)) :- front(Cell), aim(Purpose,Cell).

blocked :- sees(wall;thing;door(closed;locked)).
vacant  :- not blocked, not sees(door(_)), not sees(lava).

next(Purpose)  :- sees(aim(Purpose)).
next(obstacle) :- not sees(aim(_)), sees(thing).
next(door)     :- not sees(aim(_)), sees(door(closed)).
next(floor)    :- not sees(aim(_)), not blocked.

load(needed) :- carries(Object), keeps(Object).
load(spare)  :- carries(Object), not keeps(Object).
load(none)   :- not carries(_).

%%% The abstract states

% Walking is the same with any load, so the load shows only where it can be dropped or used.
hands(Load) :- load(Load), droppable.
hands(Load) :- load(Load), onPath, next(take;obstacle).
hands(any)  :- not droppable, not onPath.
hands(any)  :- not droppable, not next(take), not next(obstacle).

situation(lava)             :- sees(lava).
situation(ahead(What,Load)) :- onPath, next(What), hands(Load).
situation(aside(Load))      :- side(_), hands(Load), not sees(lava).
situation(behind(Load))     :- closer(_), not onPath, not side(_), hands(Load), not sees(lava).
situation(lost)             :- not closer(_), not sees(lava).

cState(S,1)        :- situation(S).
cStateCovers(S,()) :- situation(S).

%%% The actions that do something, short of meddling with what is off the path

cActionCovers(turn(towards),Side) :- side(Side).
cActionCovers(turn(away),Side)    :- side(_), Side = (left;right), not side(Side).
cActionCovers(turn,(left;right))  :- not side(_).

cActionCovers(forward,forward) :- not blocked.
cActionCovers(pickup,pickup)   :- onPath, sees(thing), load(none).
cActionCovers(toggle,toggle)   :- onPath, sees(door(closed;locked);aim(search)).
cActionCovers(done,done)       :- sees(aim(visit)).
cActionCovers(drop,drop)       :- droppable.

droppable :- carries(_), vacant, not onPath, not sees(doorstep).
droppable :- sees(aim(place)).
