% The policy that adaptive learnt on 'FrozenLake-v1 (is_slippery=False, map_name=4x4)' with seed 0.
% Run: clingo THIS_FILE STATE.lp
% It shows cBest, the abstract actions that the policy takes, and cTake, the concrete actions that they cover.
% Those are equally likely, unless it also shows cChance(Action,Weight,Total).
%
% cRank orders the actions of an abstract state, and the first on offer is taken. With certain actions on offer,
% cWeight takes its place. Comments give the learnt values. Where no rule applies, any action is taken.

% down: 0.951   left: 0.9415   right: 0.951   up: 0.9415   (visits: 156)
cRank(down,1; right,1; left,2; up,2) :- at(0,0), cFacts(1).

% down: 0.9606   left: 0.951   right: 0   up: 0.9415   (visits: 25)
cRank(down,1; left,2; up,3; right,4) :- at(0,1), cFacts(1).

% down: 0   left: 0.9606   right: 0.9703   up: 0.951   (visits: 23)
cRank(right,1; left,2; up,3; down,4) :- at(0,2), cFacts(1).

% down: 0   left: 0.9415   right: 0.9606   up: 0.951   (visits: 133)
cRank(right,1; up,2; left,3; down,4) :- at(1,0), cFacts(1).

% down: 0.9801   left: 0.9606   right: 0.9801   up: 0   (visits: 22)
cRank(down,1; right,1; left,2; up,3) :- at(1,2), cFacts(1).

% down: 0.9801   left: 0   right: 0.99   up: 0.9703   (visits: 13)
cRank(right,1; down,2; up,3; left,4) :- at(1,3), cFacts(1).

% down: 0.9703   left: 0.951   right: 0.951   up: 0.9606   (visits: 132)
cRank(down,1; up,2; left,3; right,3) :- at(2,0), cFacts(1).

% down: 0.9801   left: 0   right: 0   up: 0.9606   (visits: 129)
cRank(down,1; up,2; left,3; right,3) :- at(2,1), cFacts(1).

% down: 0.99   left: 0.9703   right: 0   up: 0.9703   (visits: 136)
cRank(down,1; left,2; up,2; right,3) :- at(2,2), cFacts(1).

% down: 0.99   left: 0.9801   right: 1   up: 0.9801   (visits: 144)
cRank(right,1; down,2; left,3; up,3) :- at(2,3), cFacts(1).

% down: 0   left: 0.9606   right: 0.951   up: 0.951   (visits: 4)
cRank(left,1; right,2; up,2; down,3) :- at(3,0), cFacts(1).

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
