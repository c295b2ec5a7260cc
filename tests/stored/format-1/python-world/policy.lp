% The greedy policy that model-based learnt on 'hallway:Hallway' with seed 0.
% Run: clingo THIS_FILE STATE.lp
% cBest is the best abstract action, and cTake a concrete action that it covers.

% left: 5.666   right: 6.733
cBest(right) :- at(0), cFacts(1).

% left: 5.666   right: 7.811
cBest(right) :- at(1), cFacts(1).

% left: 6.733   right: 8.9
cBest(right) :- at(2), cFacts(1).

% left: 7.811   right: 10
cBest(right) :- at(3), cFacts(1).

% A rule fits a state that has its facts and no others, apart from those fixed for the episode.
cHolds(at(X0)) :- at(X0). #defined at/1.
cFacts(N)    :- N = #count { F : cHolds(F) }.
cOffers(C,C) :- admissible(C).
cOffered(A)  :- cOffers(A,_).
cOffering(N) :- N = #count { A : cOffered(A) }.
cTake(C)     :- cBest(A), cOffers(A,C).
#defined cBest/1. #defined admissible/1.
#show cBest/1. #show cTake/1.
