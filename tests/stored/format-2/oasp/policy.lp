% The policy that oasp learnt on 'grid:walls:3' with seed 0.
% Run: clingo THIS_FILE STATE.lp
% It shows cBest, the abstract actions that the policy takes, and cTake, the concrete actions that they cover.
% Those are equally likely, unless it also shows cChance(Action,Weight,Total).
%
% cRank orders the actions of an abstract state, and the first on offer is taken. With certain actions on offer,
% cWeight takes its place. Comments give the learnt values. Where no rule applies, any action is taken.

% down: 0.4136   left: -0.9608   right: 1.148   up: 47.92   (visits: 50)
cRank(up,1; right,2; down,3; left,4) :- at(0,0), cFacts(1).

% down: 15   left: -0.5881   right: 64.56   up: 0.9737   (visits: 36)
cRank(right,1; down,2; up,3; left,4) :- at(0,1), cFacts(1).

% down: -0.2   left: -0.2   right: 17.46   up: -0.2   (visits: 7)
cRank(right,1; down,2; left,2; up,2) :- at(0,2), cFacts(1).

% down: -0.7648   left: -0.6175   right: 4.056   up: 21.15   (visits: 20)
cRank(up,1; right,2; left,3; down,4) :- at(1,0), cFacts(1).

% down: -0.396   left: -0.396   right: 81.25   up: 12.68   (visits: 36)
cRank(right,1; up,2; down,3; left,3) :- at(1,1), cFacts(1).

% down: -0.2   left: -0.2   right: 83.18   up: 0   (visits: 11)
cRank(right,1; up,2; down,3; left,3) :- at(1,2), cFacts(1).

% down: -0.396   left: -0.4045   right: -0.5816   up: 15.58   (visits: 11)
cRank(up,1; down,2; left,3; right,4) :- at(2,0), cFacts(1).

% down: -0.4248   left: -0.2   right: -0.2   up: 97.27   (visits: 27)
cRank(up,1; left,2; right,2; down,3) :- at(2,1), cFacts(1).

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
