% Minigrid's geometry, which `asprl discover` is given.
% Input:  obj(Object,Cell).
% Output: pose(Pose), leads(Move,Pose,Next), on(Pose,Object), faces(Pose,Object).
#defined obj/2.

% A pose is a cell and the way that the agent faces.
way(east,1,0).  way(south,0,1).  way(west,-1,0).  way(north,0,-1).
pose((Cell,Way)) :- obj(agent(Way),Cell).

% Where each move leads, if nothing is in the way.
cell((0..East,0..South)) :- East = #max { X : obj(wall(_),(X,_)); 0 }, South = #max { Y : obj(wall(_),(_,Y)); 0 }.
leads(forward,((X,Y),Way),((X+DX,Y+DY),Way)) :- cell((X,Y)), way(Way,DX,DY), cell((X+DX,Y+DY)).
leads(right,(Cell,Way),(Cell,Next))          :- cell(Cell), way(Way,DX,DY), way(Next,-DY,DX).
leads(left,(Cell,Way),(Cell,Next))           :- cell(Cell), way(Way,DX,DY), way(Next,DY,-DX).

% What lies in a pose's cell.
thing(Object,Cell)    :- obj(Object,Cell), Object != agent(Way) : way(Way,_,_).
on((Cell,Way),Object) :- thing(Object,Cell), way(Way,_,_).

% What is ahead of a pose.
faces(((X-DX,Y-DY),Way),Object) :- thing(Object,(X,Y)), way(Way,DX,DY).

#show pose/1. #show leads/3. #show on/2. #show faces/2.
