% The policy that model-based learnt on 'grid:slip:3' with seed 0.
% Run: clingo THIS_FILE STATE.lp
% It shows cBest, the abstract actions that the policy takes, and cTake, the concrete actions that they cover.
% Those are equally likely, unless it also shows cChance(Action,Weight,Total).
%
% cRank orders the actions of an abstract state, and the first on offer is taken. With certain actions on offer,
% cWeight takes its place. Comments give the learnt values. Where no rule applies, any action is taken.

% down: 74.97   left: 74.97   right: 76.73   up: 75.95   (visits: 153)
cRank(right,1; up,2; down,3; left,3) :- at(0,0), cFacts(1).

% down: 90.66   left: 90.66   right: 92.58   up: 90.66   (visits: 9)
cRank(right,1; down,2; left,2; up,2) :- at(0,2), cFacts(1).

% down: 78.17   left: 79.94   right: 78.67   up: 81.05   (visits: 103)
cRank(up,1; left,2; right,3; down,4) :- at(1,0), cFacts(1).

% down: 82.96   left: 87.36   right: 88.58   up: 86.69   (visits: 111)
cRank(right,1; left,2; up,3; down,4) :- at(1,1), cFacts(1).

% down: 86.69   left: 86.69   right: 95.5   up: 92.1   (visits: 56)
cRank(right,1; up,2; down,3; left,3) :- at(1,2), cFacts(1).

% down: 74.75   left: 74.66   right: 73.75   up: 75.51   (visits: 78)
cRank(up,1; down,2; left,3; right,4) :- at(2,0), cFacts(1).

% A rule fits a state that has its facts and no others, apart from those fixed for the episode.
cHolds(at(X0,X1)) :- at(X0,X1), not admissible(at(X0,X1)). #defined at/2.
cHolds(down) :- down, not admissible(down). #defined down/0.
cHolds(left) :- left, not admissible(left). #defined left/0.
cHolds(right) :- right, not admissible(right). #defined right/0.
cHolds(up) :- up, not admissible(up). #defined up/0.
cFacts(N) :- N = #count { F : cHolds(F) }.

cOffers(C,C) :- admissible(C).
cAllowed(A,C) :- cOffers(A,C).

% The choice.
cOffered(A)      :- cOffers(A,_).
cOffering(N)     :- N = #count { A : cOffered(A) }.
cOption(A,(1,0)) :- cAllowed(A,_), cWeight(A,_).
cOption(A,(3,R)) :- cAllowed(A,_), cRank(A,R).
cOption(A,(4,0)) :- cAllowed(A,_).
cFirst(P)        :- P = #min { Q : cOption(_,Q) }.
cBest(A)         :- cFirst(P), cOption(A,P).
cTake(C)         :- cBest(A), cAllowed(A,C).
cUneven          :- cBest(A), cWeight(A,W), cBest(B), cWeight(B,V), W < V.
cChance(A,W,T)   :- cUneven, cBest(A), cWeight(A,W), T = #sum { V,B : cBest(B), cWeight(B,V) }.
#defined cWeight/2. #defined cRank/2. #defined admissible/1.
#show cBest/1. #show cTake/1. #show cChance/3.
