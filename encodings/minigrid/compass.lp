% Minigrid's geometry, and where the agent stands in it. X counts east and Y south.
% Input:  obj(agent(Way),Cell).
% Output: way(Way,DX,DY), at(Cell), facing(Way), front(Cell).

way(east,1,0).  way(south,0,1).  way(west,-1,0).  way(north,0,-1).

at(Cell)            :- obj(agent(_),Cell).
facing(Way)         :- obj(agent(Way),_).
front((X+DX,Y+DY))  :- obj(agent(Way),(X,Y)), way(Way,DX,DY).
