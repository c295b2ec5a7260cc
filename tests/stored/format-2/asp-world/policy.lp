% The policy that adaptive learnt on 'ladder.lp (top=3)' with seed 0.
% Run: clingo THIS_FILE STATE.lp
% It shows cBest, the abstract actions that the policy takes, and cTake, the concrete actions that they cover.
% Those are equally likely, unless it also shows cChance(Action,Weight,Total).
%
% cRank orders the actions of an abstract state, and the first on offer is taken. With certain actions on offer,
% cWeight takes its place. Comments give the learnt values. Where no rule applies, any action is taken.

% rest: 3.933   up: 4.983   (visits: 37)
cRank(up,1; rest,2) :- at(0), cFacts(1).

% rest: 5.613   up: 6.68   (visits: 32)
cRank(up,1; rest,2) :- at(1), cFacts(1).

% rest: 7.16   up: 8.242   (visits: 36)
cRank(up,1; rest,2) :- at(2), cFacts(1).

% A rule fits a state that has its facts and no others, apart from those fixed for the episode.
cHolds(at(X0)) :- at(X0), not admissible(at(X0)). #defined at/1.
cHolds(rest) :- rest, not admissible(rest). #defined rest/0.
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
