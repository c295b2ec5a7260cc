% Minigrid from the partial view: as minigrid-path, on a map that the agent fills in by exploring.
% Input:  sees(Object,(Right,Ahead)), direction(Way), carries(Object), the mission's facts; Minigrid's actions.
% Output: the abstract states and actions of planner/steering.lp.
#include "map.lp".
#include "planner/steering.lp".

% Facing a thing shows the cells around it, so there is no need to move it for that.
frontier(Cell)  :- unseen(Cell).
frontier((X,Y)) :- thing((X,Y)), way(_,DX,DY), unseen((X+DX,Y+DY)).

site(Cell)                :- frontier(Cell).
option(explore,look,Cell) :- frontier(Cell).

% A goal square tends to lie in the last room, so a door is tried as soon as it is seen, unless the mission names another.
promising(Colour)         :- keyRoom(_,Colour).
promising(Colour)         :- mission(reach,goal), not keyRoom(_,_), obj(door(Colour,closed),_).
option(onward,open,(X,Y)) :- promising(Colour), obj(door(Colour,closed),(X,Y)), way(_,DX,DY), unseen((X+DX,Y+DY)).

disturbed :- misplaced.
