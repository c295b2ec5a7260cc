% Found by `asprl discover`. The first of the numbered rules that matches an action names the state.

% Where each move leads, if all goes well.
leads(left,X,X-1) :- room(X), room(X-1).
leads(right,X,X+1) :- room(X), room(X+1).

move(Action,From,To) :- admissible(Action), at(From), leads(Action,From,To).

% The moves that are possible now, and the ways between places.
step(To) :- move(_,_,To).
link(Room1,Room2) :- leads(_,Room1,Room2).

% The places to go to.
target(dirty,Room) :- dirty(Room).

% A breadth-first search, back from each kind of target that no step reaches at once.
places(N) :- N = #count { Place : link(Place,_) }.
next_to(T) :- step(Place), target(T,Place).
distance(T,Place,0) :- target(T,Place), not next_to(T).
distance(T,From,D+1) :- distance(T,To,D), link(From,To), places(N), D < N,
    not distance(T,From,D), not distance(T,From,D-1).
least(T,D) :- distance(T,_,0), D = #min { E : step(To), distance(T,To,E) }.
toward(T,To) :- step(To), target(T,To).
toward(T,To) :- step(To), distance(T,To,D), least(T,D).

% 1. suck, given dirty. 52% of steps.
cState(suck,1).  cStateCovers(suck,suck) :- suck, at(Room), dirty(Room).

% 2. move, toward the nearest place with dirty. 48% of steps.
cState(move,2).  cStateCovers(move,Action) :- move(Action,_,To), toward(dirty,To).

% Where no rule matches, any action.
cState(otherwise,#sup).  cStateCovers(otherwise,()).  cActionRest(any) :- cStateChoice(otherwise).

% A state offers the actions that its rule matches.
cActionCovers(Label,Action) :- cStateChoice(Label), cStateCovers(Label,Action), Label != otherwise.

% The facts and actions that it reads. A state may lack any of them.
#defined at/1. #defined dirty/1. #defined room/1. #defined suck/0.
