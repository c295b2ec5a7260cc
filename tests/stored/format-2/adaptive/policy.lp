% The policy that adaptive learnt on 'blocks:4' with seed 5.
% Run: clingo abstraction.lp THIS_FILE STATE.lp
% It shows cBest, the abstract actions that the policy takes, and cTake, the concrete actions that they cover.
% Those are equally likely, unless it also shows cChance(Action,Weight,Total).
%
% cRank orders the actions of an abstract state, and the first on offer is taken. With certain actions on offer,
% cWeight takes its place. Comments give the learnt values. Where no rule applies, any action is taken.

% move(next,top): 84.72   other: 4.532   (visits: 122)
cRank(move(next,top),1; other,2) :- cIn(r0).

% move(bad,other): 12.85   move(bad,table): 67.97   other: -10   (visits: 14)
cRank(move(bad,table),1; move(bad,other),2; other,3) :- cIn(r1).

% move(bad,table): 72.41   other: 8.626   (visits: 37)
cRank(move(bad,other),1; move(bad,table),2; other,3) :- cIn(r2).

% Programs read actions as facts too.
move(X0,X1) :- admissible(move(X0,X1)).
on(X0,X1) :- admissible(on(X0,X1)).
subgoal(X0,X1) :- admissible(subgoal(X0,X1)).
% What the service adds to the abstraction: the decision list and the gutter.
#program base.
cState(gutter,#sup). cStateCovers(gutter,()).
__asprl_outranked(P) :- cState(_,P), cStateCovers(S,_), cState(S,Q), Q < P.
__asprl_first(S)     :- cStateCovers(S,_), cState(S,P), not __asprl_outranked(P).
__asprl_tied(S)      :- __asprl_first(S), __asprl_first(T), S != T.
cStateChoice(S)          :- __asprl_first(S), not __asprl_tied(S).
% Only equal priorities need a guess: each gives its own view, and the least one wins.
1 { cStateChoice(S) : __asprl_tied(S) } 1 :- __asprl_tied(_).
__asprl_unranked(S) :- cStateCovers(S,_), not cState(S,_).
__asprl_priority(S,P) :- cStateChoice(S), cState(S,P).

% What the abstract actions cover, read as the abstraction service reads it.
cGutter :- cStateChoice((gutter;"gutter")).
cGutter :- not cStateChoice(_).
cOffers(A,C)   :- cActionCovers(A,C), admissible(C), not cGutter.
cOffers(A,C)   :- cActionRest(A), admissible(C), not cActionCovers(_,C), not cGutter.
cOffers(any,C) :- admissible(C), cGutter.
cIn(S)         :- cStateChoice(S).
cIn(gutter)    :- not cStateChoice(_).
#defined cActionRest/1. #defined cActionCovers/2.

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
