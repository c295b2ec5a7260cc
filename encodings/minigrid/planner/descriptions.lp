% Which objects the mission's descriptions fit. A description is (Type,Colour,Place), and each part may be `any`.
% Input:  instruction/2, obj/2, carries/1; floor/2, at/1, facing/1, front/1, way/3.
% Output: fits(Description,Where), where that is a cell or `hand`; thing(Cell), for what can be carried.

item(key,Colour,Cell)  :- obj(key(Colour),Cell).      item(key,Colour,hand)  :- carries(key(Colour)).
item(ball,Colour,Cell) :- obj(ball(Colour),Cell).     item(ball,Colour,hand) :- carries(ball(Colour)).
item(box,Colour,Cell)  :- obj(box(Colour),Cell).      item(box,Colour,hand)  :- carries(box(Colour)).
item(door,Colour,Cell) :- obj(door(Colour,_),Cell).

thing(Cell) :- obj((key(_);ball(_);box(_)),Cell).

mentions(N,D) :- instruction(N,(goto(D);pickup(D);open(D);putNext(D,_);putNext(_,D);putNear(D,_);putNear(_,D))).

fits((T,C,P),Where) :- mentions(_,(T,C,P)), item(Type,Colour,Where), T = (Type;any), C = (Colour;any), lies(Where,P).

%%% A place, such as "on your left", is where an object lay in the first room, seen from where the agent started

usesPlaces :- mentions(_,(_,_,Place)), Place != any.

start(Cell,Way) :- usesPlaces, at(Cell), facing(Way), not remembered(start(_,_)).
start(Cell,Way) :- remembered(start(Cell,Way)).

firstRoom(X,Y) :- start((X,Y),_).
firstRoom(P,Q) :- firstRoom(X,Y), not item(door,_,(X,Y)), way(_,DX,DY), P = X+DX, Q = Y+DY, floor(P,Q).

offset(Where,(Y-SY)*DX - (X-SX)*DY,(X-SX)*DX + (Y-SY)*DY) :-
    origin(Where,(X,Y)), firstRoom(X,Y), start((SX,SY),Way), way(Way,DX,DY).

lies(Where,any)    :- item(_,_,Where).
lies(Where,left)   :- offset(Where,Right,_), Right < 0.
lies(Where,right)  :- offset(Where,Right,_), Right > 0.
lies(Where,front)  :- offset(Where,_,Ahead), Ahead > 0.
lies(Where,behind) :- offset(Where,_,Ahead), Ahead < 0.

%%% A thing keeps its place when it is moved

moved(hand,Cell)  :- did(pickup), front(Cell), not remembered(moved(Cell,_)), usesPlaces.
moved(hand,From)  :- did(pickup), front(Cell), remembered(moved(Cell,From)).
moved(Cell,From)  :- did(drop), front(Cell), remembered(moved(hand,From)).
moved(Where,From) :- remembered(moved(Where,From)), item(_,_,Where).

origin(Where,From) :- moved(Where,From).
origin(Cell,Cell)  :- item(_,_,Cell), not moved(Cell,_).

cRemember(start(Cell,Way))   :- start(Cell,Way).
cRemember(moved(Where,From)) :- moved(Where,From).
