% Where to go next: to the target or, while a locked door bars it, to whatever that door takes.
% Input:  obj/2, carries/1; target/2, thing/1, at/1, way/3, floor/2.
% Output: aim(Purpose,Cell), with the further purposes unlock and search; keeps(Object).

%%% What can be reached without a key

locked(Cell)              :- obj(door(_,locked),Cell).
doorstep(Door,(X+DX,Y+DY)) :- locked(Door), Door = (X,Y), way(_,DX,DY), floor(X+DX,Y+DY).

% Zones spread from doorsteps and not from the agent, so that a step does not change them.
zone((X,Y),X,Y) :- doorstep(_,(X,Y)).
zone(Step,P,Q)  :- zone(Step,X,Y), way(_,DX,DY), P = X+DX, Q = Y+DY, floor(P,Q), not locked((P,Q)).

near(Step)       :- at((X,Y)), zone(Step,X,Y).
reachable((X,Y)) :- near(Step), zone(Step,X,Y).
barred(Cell)     :- target(_,Cell), near(_), not reachable(Cell).
direct           :- target(_,Cell), not barred(Cell).

%%% Which door to open

% Best is a door to the target's own zone, and then one whose key is closest to hand.
guards(Door) :- barred(Door), locked(Door).
guards(Door) :- barred((X,Y)), zone(Step,X,Y), doorstep(Door,Step).

keyFor(Door,1) :- obj(door(Colour,locked),Door), carries(key(Colour)).
keyFor(Door,2) :- obj(door(Colour,locked),Door), obj(key(Colour),Cell), reachable(Cell).
keyFor(Door,3) :- locked(Door), obj(box(_),Cell), reachable(Cell).

candidate(Rank,Door)   :- not direct, near(Step), doorstep(Door,Step), keyFor(Door,Rank), guards(Door).
candidate(Rank+3,Door) :- not direct, near(Step), doorstep(Door,Step), keyFor(Door,Rank).
chosen(Door,Colour)    :- (_,Door) = #min { (R,D) : candidate(R,D) }, obj(door(Colour,locked),Door).

%%% What that door takes: a free doorstep, then its key, which a box may hide

clutter(Step)   :- chosen(Door,Colour), doorstep(Door,Step), near(Step), thing(Step),
                   not obj(key(Colour),Step).
keeps(key(C))   :- chosen(_,C), not clutter(_).
keyAt(Cell)     :- keeps(key(C)), chosen(_,C), not carries(key(C)), obj(key(C),Cell), reachable(Cell).

aim(Purpose,Cell) :- target(Purpose,Cell), not barred(Cell).
aim(take,Cell)    :- clutter(Cell).
aim(take,Cell)    :- keyAt(Cell).
aim(unlock,Door)  :- chosen(Door,C), keeps(key(C)), carries(key(C)).
aim(search,Cell)  :- chosen(_,C), keeps(key(C)), not carries(key(C)), not keyAt(_), obj(box(_),Cell), reachable(Cell).
