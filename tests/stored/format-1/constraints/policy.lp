% The greedy policy that model-based learnt on 'grid:walls:3' with seed 0.
% Run: clingo THIS_FILE STATE.lp
% cBest is the best abstract action, and cTake a concrete action that it covers.

% down: 86.58   right: 64.05   up: 90.32
cBest(up) :- at(0,0), cFacts(1).

% down: 88.96   right: 91.24   up: 95.12
cBest(up) :- at(0,1), cFacts(1).

% down: 93.17   right: 97.74   up: 95.77
cBest(right) :- at(0,2), cFacts(1).

% down: 64.42
cBest(down) :- at(1,0), cFacts(1).

% down: 61.09   left: 93.17   right: 59.4   up: 88.26
cBest(left) :- at(1,1), cFacts(1).

% left: 95.77   right: 99.88   up: 97.88
cBest(right) :- at(1,2), cFacts(1).

% down: 61.14   left: 62.77   right: 61.14   up: 59.54
cBest(left) :- at(2,0), cFacts(1).

% down: 61.01   right: 59.4
cBest(down) :- at(2,1), cFacts(1).

% A rule fits a state that has its facts and no others, apart from those fixed for the episode.
cHolds(at(X0,X1)) :- at(X0,X1). #defined at/2.
cHolds(down) :- down. #defined down/0.
cHolds(left) :- left. #defined left/0.
cHolds(right) :- right. #defined right/0.
cHolds(up) :- up. #defined up/0.
cFacts(N)    :- N = #count { F : cHolds(F) }.
cOffers(C,C) :- admissible(C).
cOffered(A)  :- cOffers(A,_).
cOffering(N) :- N = #count { A : cOffered(A) }.
cTake(C)     :- cBest(A), cOffers(A,C).
#defined cBest/1. #defined admissible/1.
#show cBest/1. #show cTake/1.
