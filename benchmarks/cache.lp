% A cache holds half of n pages, and some pages are asked for more often than others. A miss costs 1.
#const n = 4.
page(1..n).
maxSteps(40).

1 { fixed(popularity(P,(1;3;9))) } 1 :- page(P), starting.
start(cached(1..n/2)) :- starting.
start(asked(n)) :- starting.

miss :- asked(P), not cached(P).
admissible(pass) :- asked(_).
admissible(evict(P)) :- miss, cached(P).

1 { chance(asks(P),W) : popularity(P,W) } 1 :- does(_).
next(asked(P))  :- chance(asks(P),_).
next(cached(P)) :- cached(P), does(_), not does(evict(P)).
next(cached(P)) :- asked(P), does(evict(_)).
reward(-1) :- miss, does(_).
