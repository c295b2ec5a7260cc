% A van takes each letter to its address, one at a time.
#const letters = 2.
#const towns = 3.
maxSteps(6*letters+6).
town(t(1..towns)).
1 { start(lies(l(L),T)) : town(T) } 1    :- starting, L = 1..letters.
1 { fixed(address(l(L),T)) : town(T) } 1 :- starting, L = 1..letters.
start(van(t(1))).

admissible(drive(T))  :- town(T), not van(T).
admissible(load(L))   :- lies(L,T), van(T), not holds(_).
admissible(unload(L)) :- holds(L).
success   :- van(_), lies(L,T) : address(L,T).
bonus(50) :- success.

next(van(T))    :- does(drive(T)).
next(van(T))    :- van(T), not does(drive(_)).
next(holds(L))  :- does(load(L)).
next(holds(L))  :- holds(L), not does(unload(L)).
next(lies(L,T)) :- does(unload(L)), van(T).
next(lies(L,T)) :- lies(L,T), not does(load(L)).
reward(-1).
