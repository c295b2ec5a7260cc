% The greedy policy that oasp learnt on 'grid:walls:3' with seed 0.
% Run: clingo THIS_FILE STATE.lp
% cBest is the best abstract action, and cTake a concrete action that it covers.

% down: 0.4136   left: -0.9608   right: 1.148   up: 61.32
cBest(up) :- at(0,0), cFacts(1).

% down: 15   left: -0.5881   right: 73.63   up: 0.9737
cBest(right) :- at(0,1), cFacts(1).

% down: -0.2   left: -0.2   right: 17.46   up: -0.2
cBest(right) :- at(0,2), cFacts(1).

% down: -0.7648   left: -0.6175   right: 4.056   up: 21.15
cBest(up) :- at(1,0), cFacts(1).

% down: -0.396   left: -0.396   right: 85.86   up: 12.68
cBest(right) :- at(1,1), cFacts(1).

% down: -0.2   left: -0.2   right: 86.55   up: 0
cBest(right) :- at(1,2), cFacts(1).

% down: -0.396   left: -0.4045   right: -0.5816   up: 15.58
cBest(up) :- at(2,0), cFacts(1).

% down: -0.4248   left: -0.2   right: -0.2   up: 99.06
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
