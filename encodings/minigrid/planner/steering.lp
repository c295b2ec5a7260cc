% The planner's abstract states and actions: where the path leads, as the agent stands, and what lies on it.
% Input:  obj/2, carries/1, floor/2, the mission's facts, and compass.lp.
% Output: the states ahead(What), aside, bothSides, behind and lost.
%
% The included files choose an aim and find the path. The learner finds which action follows that path.
#include "descriptions.lp".
#include "progress.lp".
#include "reach.lp".
#include "mission.lp".
#include "locks.lp".
#include "aims.lp".
#include "hands.lp".
#include "paths.lp".

%%% The path, relative to the agent

clockwise(east,south).  clockwise(south,west).  clockwise(west,north).  clockwise(north,east).

onPath       :- facing(Way), closer(Way).
leads(right) :- facing(Way), clockwise(Way,Right), closer(Right), not onPath.
leads(left)  :- facing(Way), clockwise(Left,Way), closer(Left), not onPath.

side(right) :- leads(right), not leads(left).
side(left)  :- leads(left), not leads(right).

%%% The cell in front

faces(Purpose) :- front(Cell), aim(Purpose,Cell).
passes         :- front((X,Y)), walkable(X,Y), not thing((X,Y)), not closed((X,Y)).

% What lies ahead on the path, and the one action that does something with it.
next(1,thing,pickup)  :- faces(take).
next(2,spot,drop)     :- faces(place).
next(3,door,toggle)   :- faces(open).
next(4,box,toggle)    :- faces(search).
next(5,target,done)   :- faces(visit).
next(6,door,toggle)   :- front(Cell), closed(Cell).
next(7,floor,forward) :- passes.

ahead(What,Action) :- onPath, next(Rank,What,Action), Rank = #min { R : next(R,_,_) }.

%%% The abstract states

situation(ahead(What))     :- ahead(What,_).
situation(ahead(obstacle)) :- onPath, not ahead(_,_).
situation(aside)           :- side(_).
situation(bothSides)       :- leads(left), leads(right).
situation(behind)          :- closer(_), not onPath, not leads(_).
situation(lost)            :- not closer(_).

cState(S,1)        :- situation(S).
cStateCovers(S,()) :- situation(S).

%%% The abstract actions: turning, and whatever does something on the path

cActionCovers(Action,Action)      :- ahead(_,Action).
cActionCovers(forward,forward)    :- situation(lost), passes.
cActionCovers(turn(towards),Side) :- side(Side).
cActionCovers(turn(away),Side)    :- side(_), Side = (left;right), not side(Side).
cActionCovers(turn,(left;right))  :- not side(_).
