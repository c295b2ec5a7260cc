% The greedy policy that model-based learnt on 'ladder.lp' with seed 0.
% Run: clingo THIS_FILE STATE.lp
% cBest is the best abstract action, and cTake a concrete action that it covers.

% rest: 2.383   up: 3.417
cBest(up) :- at(0), cFacts(1).

% rest: 4.244   up: 5.297
cBest(up) :- at(1), cFacts(1).

% rest: 5.771   up: 6.839
cBest(up) :- at(2), cFacts(1).

% rest: 7.587   up: 8.674
cBest(up) :- at(3), cFacts(1).

% A rule fits a state that has its facts and no others, apart from those fixed for the episode.
cHolds(at(X0)) :- at(X0). #defined at/1.
cHolds(rest) :- rest. #defined rest/0.
cHolds(up) :- up. #defined up/0.
cFacts(N)    :- N = #count { F : cHolds(F) }.
cOffers(C,C) :- admissible(C).
cOffered(A)  :- cOffers(A,_).
cOffering(N) :- N = #count { A : cOffered(A) }.
cTake(C)     :- cBest(A), cOffers(A,C).
#defined cBest/1. #defined admissible/1.
#show cBest/1. #show cTake/1.
