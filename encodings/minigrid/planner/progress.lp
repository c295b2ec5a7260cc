% Which parts of the mission are finished, and which are to be done now.
% Input:  instruction/2, precedes/2, obj/2; fits/2, front/1, way/3.
% Output: pending(Instruction); delivery(What,To,Spot), where Spot is a cell on which a pending put would succeed.

% "Next to" is one of four cells, and "near" one of eight.
put(N,What,To,(X+DX,Y+DY)) :- instruction(N,putNext(What,To)), fits(To,(X,Y)), way(_,DX,DY).
put(N,What,To,(X+DX,Y+DY)) :- instruction(N,putNear(What,To)), fits(To,(X,Y)), DX = -1..1, DY = -1..1, |DX|+|DY| > 0.

achieved(N) :- instruction(N,goto(D)),   did(_),      front(Cell), fits(D,Cell).
achieved(N) :- instruction(N,open(D)),   did(toggle), front(Cell), fits(D,Cell), obj(door(_,open),Cell).
achieved(N) :- instruction(N,pickup(D)), did(pickup), fits(D,hand).
achieved(N) :- put(N,What,_,Cell),       did(drop),   front(Cell), fits(What,Cell).

credited(N) :- remembered(finished(N)).
credited(N) :- achieved(N), remembered(finished(M)) : precedes(M,N).

% If all seems finished and the episode goes on, then something is still wanted, such as `done`. The mission starts again.
finished(N)            :- credited(N), instruction(M,_), not credited(M).
cRemember(finished(N)) :- finished(N).

due(N)                 :- instruction(N,_), not finished(N), finished(M) : precedes(M,N).
pending(Instruction)   :- due(N), instruction(N,Instruction).
delivery(What,To,Spot) :- due(N), put(N,What,To,Spot).
