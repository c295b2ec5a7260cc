% Minigrid from the full view: which way the mission leads, and what lies on that way.
% Input:  obj(Object,Cell), carries(Object), the mission's facts; Minigrid's actions.
% Output: the abstract states and actions of planner/steering.lp.
#include "compass.lp".
#include "planner/steering.lp".

extent(W,N,E,S) :- W = #min { X : obj(wall(_),(X,_)) }, N = #min { Y : obj(wall(_),(_,Y)) },
                   E = #max { X : obj(wall(_),(X,_)) }, S = #max { Y : obj(wall(_),(_,Y)) }.
floor(X,Y)      :- extent(W,N,E,S), X = W..E, Y = N..S, not obj(wall(_),(X,Y)), not obj(lava,(X,Y)).
