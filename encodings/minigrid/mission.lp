% What the mission asks for now.
% Input:  mission(Verb,Target), obj/2, carries/1; at/1, floor/2.
% Output: target(Purpose,Cell), where Purpose is enter, take, open, visit or place; keeps(Object).

thing(Cell) :- obj((key(_);ball(_);box(_)),Cell).

target(enter,Cell) :- mission(reach,goal), obj(goal,Cell).
target(take,Cell)  :- mission(pickup,Object), obj(Object,Cell).
target(visit,Cell) :- mission(goto,Object), obj(Object,Cell).
target(visit,Cell) :- mission(goto,door(Colour)), obj(door(Colour,_),Cell).

% Doors are opened in the order named.
shut(Door,Cell)   :- obj(door(Colour,(closed;locked)),Cell), Door = (door;door(Colour)).
pending(Cell)     :- mission(open,Door), shut(Door,Cell).
target(open,Cell) :- pending(Cell).
target(open,Cell) :- mission(thenOpen,Door), shut(Door,Cell), not pending(_).

% An object is fetched, and then put on any free cell around another.
keeps(Object)               :- mission(put,Object).
target(take,Cell)           :- mission(put,Object), obj(Object,Cell).
target(place,(X+DX,Y+DY))   :- mission(put,Object), carries(Object), mission(near,Other), obj(Other,(X,Y)),
                               DX = -1..1, DY = -1..1, floor(X+DX,Y+DY),
                               not thing((X+DX,Y+DY)), not at((X+DX,Y+DY)).

% The object to match is the western one of two that are alike.
target(visit,Cell) :- mission(match,object), thing(Cue), thing(Cell), obj(Object,Cue), obj(Object,Cell), Cue < Cell.
