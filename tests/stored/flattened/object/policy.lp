% The policy that adaptive learnt on 'Boiler-v0 (bins=4)' with seed 0.
% Run: clingo THIS_FILE STATE.lp
% It shows cBest, the abstract actions that the policy takes, and cTake, the concrete actions that they cover.
% Those are equally likely, unless it also shows cChance(Action,Weight,Total).
%
% cRank orders the actions of an abstract state, and the first on offer is taken. With certain actions on offer,
% cWeight takes its place. Comments give the learnt values. Where no rule applies, any action is taken.

% action(0): -64.17   action(1): -59.34   (visits: 6)
cRank(action(1),1; action(0),2) :- observation(0,0), observation(1,0), observation(2,3), cFacts(3).

% action(0): -65.36   action(1): -64.26   (visits: 7)
cRank(action(1),1; action(0),2) :- observation(0,0), observation(1,3), observation(2,0), cFacts(3).

% action(0): -57.76   action(1): -56.87   (visits: 67)
cRank(action(1),1; action(0),2) :- observation(0,1), observation(1,0), observation(2,3), cFacts(3).

% action(0): -57.79   action(1): -56.95   (visits: 82)
cRank(action(1),1; action(0),2) :- observation(0,1), observation(1,3), observation(2,0), cFacts(3).

% action(0): -56.69   action(1): -61.64   (visits: 53)
cRank(action(0),1; action(1),2) :- observation(0,2), observation(1,0), observation(2,3), cFacts(3).

% action(0): -56.7   action(1): -57   (visits: 62)
cRank(action(0),1; action(1),2) :- observation(0,2), observation(1,3), observation(2,0), cFacts(3).

% action(0): -67.56   action(1): -70.82   (visits: 18)
cRank(action(0),1; action(1),2) :- observation(0,3), observation(1,0), observation(2,3), cFacts(3).

% action(0): -64.75   action(1): -69.96   (visits: 5)
cRank(action(0),1; action(1),2) :- observation(0,3), observation(1,3), observation(2,0), cFacts(3).

% A rule fits a state that has its facts and no others, apart from those fixed for the episode.
cHolds(action(X0)) :- action(X0), not admissible(action(X0)). #defined action/1.
cHolds(observation(X0,X1)) :- observation(X0,X1), not admissible(observation(X0,X1)). #defined observation/2.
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
