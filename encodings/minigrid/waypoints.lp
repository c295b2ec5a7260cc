% The next waypoint on a route to the goal that has the fewest waypoints (thesis, section 5.3.3).
% Input:  obj/2, carries/1; room/4, gap/2 and at/1.
% Output: next(Cell), at most one.
%
% Routes are counted backwards from their end, so they depend on the layout and not on the agent.

spot(Cell) :- gap(Cell,_).
spot(Cell) :- obj(door(_,_),Cell).
spot(Cell) :- obj(goal,Cell).

spotIn((X,Y),(W,N,E,S)) :- spot((X,Y)), room(W,N,E,S), W <= X, X <= E, N <= Y, Y <= S.
agentIn((W,N,E,S))      :- at((X,Y)),   room(W,N,E,S), W <= X, X <= E, N <= Y, Y <= S.

% A locked door is barred until its key is in hand. While that cuts off the goal, the key is the end.
barred(Cell) :- obj(door(Colour,locked),Cell), not carries(key(Colour)).
end(goal,Cell) :- obj(goal,Cell).
end(key,Cell)  :- obj(key(Colour),Cell), obj(door(Colour,locked),Door), barred(Door).

% route(End,Room,Cell,N): from Room, going to Cell first, End is N waypoints away.
longest(N) :- N = #count { W,No,E,S : room(W,No,E,S) }.
route(End,(W,N,E,S),(X,Y),1) :- end(End,(X,Y)), room(W,N,E,S), W <= X, X <= E, N <= Y, Y <= S.
route(End,Room,Cell,N+1)     :- route(End,Beyond,_,N), longest(Most), N < Most,
                                spotIn(Cell,Beyond), not barred(Cell), spotIn(Cell,Room), Room != Beyond.

option(End,Cell,N) :- agentIn(Room), route(End,Room,Cell,N).
aim(goal)          :- option(goal,_,_).
aim(key)           :- not option(goal,_,_).

% The fewest waypoints decide, then the nearest first one, then the least cell.
ranked(N,|X-AX|+|Y-AY|,(X,Y)) :- aim(End), option(End,(X,Y),N), at((AX,AY)), (X,Y) != (AX,AY).
next(Cell)                    :- (_,_,Cell) = #min { (N,D,C) : ranked(N,D,C) }.
