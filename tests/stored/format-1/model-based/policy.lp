% The greedy policy that model-based learnt on 'grid:walls:3' with seed 0.
% Run: clingo THIS_FILE STATE.lp
% cBest is the best abstract action, and cTake a concrete action that it covers.

% down: 91.71   left: 91.71   right: 93.65   up: 93.47
cBest(right) :- at(0,0), cFacts(1).

% down: 91.71   left: 93.67   right: 95.63   up: 95.36
cBest(right) :- at(0,1), cFacts(1).

% down: 93.67   left: 95.64   right: 97.62   up: 95.64
cBest(right) :- at(0,2), cFacts(1).

% down: 93.64   left: 91.71   right: 95.16   up: 95.6
cBest(up) :- at(1,0), cFacts(1).

% down: 93.64   left: 93.67   right: 97.13   up: 97.6
cBest(up) :- at(1,1), cFacts(1).

% down: 95.63   left: 95.64   right: 99.62   up: 97.62
cBest(right) :- at(1,2), cFacts(1).

% down: 95.16   left: 93.64   right: 95.16   up: 97.13
cBest(up) :- at(2,0), cFacts(1).

% down: 95.16   left: 95.63   right: 97.13   up: 99.13
cBest(up) :- at(2,1), cFacts(1).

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
