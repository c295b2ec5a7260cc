% Where the mission can be advanced now.
% Input:  mission/2, obj/2, carries/1; pending/1, delivery/3, fits/2, reachable/1.
% Output: option(mission,Purpose,Cell), where Purpose is enter, visit, take, open or place;
%         barred(Cell), for what is needed and out of reach; delivering.

option(mission,enter,Cell) :- obj(goal,Cell), not instruction(_,_).
option(mission,visit,Cell) :- pending(goto(D)), fits(D,Cell).
option(mission,open,Cell)  :- pending(open(D)), fits(D,Cell), not locked(Cell).
option(mission,take,Cell)  :- pending(pickup(D)), fits(D,Cell), thing(Cell), not delivering.

% The object to match is the western one of two that are alike.
option(mission,visit,Cell) :- mission(match,object), item(Type,Colour,Cue), item(Type,Colour,Cell), Cue < Cell.

%%% Putting one thing by another

spot(What,(X,Y))  :- delivery(What,_,(X,Y)), floor(X,Y), not item(door,_,(X,Y)).
site(Cell)        :- spot(_,Cell).
deliverable(What) :- spot(What,Cell), reachable(Cell).
delivering        :- deliverable(What), fits(What,hand).

option(mission,take,Cell)  :- deliverable(What), fits(What,Cell), not delivering.
option(mission,place,Cell) :- fits(What,hand), spot(What,Cell), not thing(Cell).
option(room,take,Cell)     :- fits(What,hand), spot(What,Cell), thing(Cell), not vacancy.
vacancy                    :- option(mission,place,Cell), reachable(Cell).

% With empty hands, the thing may as well come along on the search for the other.
option(mission,take,Cell) :- pending(putNext(What,To);putNear(What,To)), not fits(To,_), fits(What,Cell), not carries(_).

%%% What the locks keep from the mission

available(D) :- fits(D,Cell), reachable(Cell).

barred(Cell) :- due(N), mentions(N,D), fits(D,Cell), not available(D), not fits(D,hand).
barred(Cell) :- option(mission,enter,Cell), not reachable(Cell).
barred(Cell) :- pending(open(D)), fits(D,Cell), locked(Cell).
