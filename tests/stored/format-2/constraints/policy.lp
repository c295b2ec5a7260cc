% The policy that adaptive learnt on 'grid:walls:3' with seed 0.
% Run: clingo constraints.lp THIS_FILE STATE.lp
% It needs constraints.lp: without that, it may take forbidden actions.
% It shows cBest, the abstract actions that the policy takes, and cTake, the concrete actions that they cover.
% Those are equally likely, unless it also shows cChance(Action,Weight,Total).
%
% cRank orders the actions of an abstract state, and the first on offer is taken. With certain actions on offer,
% cWeight takes its place. Comments give the learnt values. Where no rule applies, any action is taken.

% down: 37.81   right: 39.16   up: 38.53   (visits: 81)
cRank(right,1; up,2; down,3) :- at(0,0), cFacts(1).

% down: 39.91   (visits: 30)
cRank(down,1) :- at(0,1), cFacts(1).

% down: 38.51   right: 97.01   up: 95.04   (visits: 4)
cRank(right,1; up,2; down,3) :- at(0,2), cFacts(1).

% down: 40.56   (visits: 145)
cRank(down,1) :- at(1,0), cFacts(1).

% down: 53.26   left: 38.51   right: 67.36   up: 97.01   (visits: 9)
cRank(up,1; right,2; down,3; left,4) :- at(1,1), cFacts(1).

% left: 95.04   right: 99   up: 97.01   (visits: 8)
cRank(right,1; up,2; left,3) :- at(1,2), cFacts(1).

% down: 62.93   left: 39.16   right: 64.91   up: 66.57   (visits: 72)
cRank(up,1; right,2; down,3; left,4) :- at(2,0), cFacts(1).

% down: 64.91   right: 69.05   (visits: 100)
cRank(right,1; down,2) :- at(2,1), cFacts(1).

% These actions were seen to lead to forbidden states.
cRisky(right; up; down) :- at(0,1), cFacts(1).
cRisky(down) :- at(1,2), cFacts(1).
cRisky(left; up) :- at(2,1), cFacts(1).
cRisky(up; right; left) :- at(1,0), cFacts(1).
% A rule fits a state that has its facts and no others, apart from those fixed for the episode.
cHolds(at(X0,X1)) :- at(X0,X1), not admissible(at(X0,X1)). #defined at/2.
cHolds(down) :- down, not admissible(down). #defined down/0.
cHolds(left) :- left, not admissible(left). #defined left/0.
cHolds(right) :- right, not admissible(right). #defined right/0.
cHolds(up) :- up, not admissible(up). #defined up/0.
cFacts(N) :- N = #count { F : cHolds(F) }.

% Programs read actions as facts too.
at(X0,X1) :- admissible(at(X0,X1)).
down :- admissible(down).
left :- admissible(left).
right :- admissible(right).
up :- admissible(up).
cOffers(C,C) :- admissible(C).
% A forbidden action is never taken, and one that led to a forbidden state only where nothing else is left.
% cSecond orders the actions to take where that rules out all those with a weight.
cSafe(A,C)    :- cOffers(A,C), not forbidden(C), not cRisky(C).
cAllowed(A,C) :- cSafe(A,C).
cAllowed(A,C) :- cOffers(A,C), not forbidden(C), not cSafe(_,_).
cOption(A,(2,R)) :- cAllowed(A,_), cSecond(A,R).
#defined forbidden/1. #defined cRisky/1. #defined cSecond/2.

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
