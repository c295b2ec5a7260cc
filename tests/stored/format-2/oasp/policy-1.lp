% The policy that oasp learnt on 'grid:walls:3' with seed 1.
% Run: clingo THIS_FILE STATE.lp
% It shows cBest, the abstract actions that the policy takes, and cTake, the concrete actions that they cover.
% Those are equally likely, unless it also shows cChance(Action,Weight,Total).
%
% cRank orders the actions of an abstract state, and the first on offer is taken. With certain actions on offer,
% cWeight takes its place. Comments give the learnt values. Where no rule applies, any action is taken.

% down: 0.1534   left: -1.108   right: -0.1153   up: 43.75   (visits: 48)
cRank(up,1; down,2; right,3; left,4) :- at(0,0), cFacts(1).

% down: 3.876   left: 4.075   right: -0.396   up: 65.65   (visits: 32)
cRank(up,1; left,2; down,3; right,4) :- at(0,1), cFacts(1).

% down: 20.08   left: 0   right: 82.75   up: 25.47   (visits: 26)
cRank(right,1; up,2; down,3; left,4) :- at(0,2), cFacts(1).

% down: -0.6347   left: -0.4831   right: 16.85   up: -0.524   (visits: 20)
cRank(right,1; left,2; up,3; down,4) :- at(1,0), cFacts(1).

% down: -0.2   left: -0.236   right: -0.2   up: 51.19   (visits: 12)
cRank(up,1; down,2; right,2; left,3) :- at(1,1), cFacts(1).

% down: 4.651   left: 0   right: 89.28   up: 6.114   (visits: 30)
cRank(right,1; up,2; down,3; left,4) :- at(1,2), cFacts(1).

% down: -0.009488   left: -0.4816   right: -0.2   up: 36.63   (visits: 22)
cRank(up,1; down,2; right,3; left,4) :- at(2,0), cFacts(1).

% down: 2.707   left: -0.2   right: 3.24   up: 78.03   (visits: 15)
cRank(up,1; right,2; down,3; left,4) :- at(2,1), cFacts(1).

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
