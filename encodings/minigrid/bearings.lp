% The abstract states of thesis section 5.3.5: compass directions to the next waypoint.
% Input:  obj/2, carries/1.
% Output: the state danger, or (facing(Way),x(Way),y(Way),touching(What),gap(Axis)).
#include "compass.lp".
#include "floorplan.lp".
#include "waypoints.lp".

offset(X-AX,Y-AY) :- next((X,Y)), at((AX,AY)).

bearingX(east)  :- offset(DX,_), DX > 0.
bearingX(west)  :- offset(DX,_), DX < 0.
bearingX(level) :- offset(0,_).

bearingY(south) :- offset(_,DY), DY > 0.
bearingY(north) :- offset(_,DY), DY < 0.
bearingY(level) :- offset(_,0).

% What the next waypoint is matters only once the agent stands beside it.
beside(Cell)          :- next(Cell), offset(DX,DY), |DX|+|DY| = 1.
touches(goal)         :- beside(Cell), obj(goal,Cell).
touches(key)          :- beside(Cell), obj(key(_),Cell).
touches(door(Status)) :- beside(Cell), obj(door(_,Status),Cell).

touching(What) :- touches(What).
touching(gap)  :- beside(_), not touches(_).
touching(none) :- not beside(_).

astride(Axis) :- at(Cell), gap(Cell,Axis).
inGap(Axis)   :- astride(Axis).
inGap(none)   :- not astride(_).

cState(danger,1).
cStateCovers(danger,()) :- front(Cell), obj((lava;ball(blue)),Cell).

situation((facing(Way),x(X),y(Y),touching(What),gap(Axis))) :-
    facing(Way), bearingX(X), bearingY(Y), touching(What), inGap(Axis).
cState(S,2)        :- situation(S).
cStateCovers(S,()) :- situation(S).

% With no waypoint, as in a task without a goal, there are no bearings.
cState(lost,3).
cStateCovers(lost,()).
