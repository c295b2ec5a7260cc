% The policy that adaptive learnt on 'post.lp' with seed 0.
% Run: clingo abstraction.lp THIS_FILE STATE.lp
% It shows cBest, the abstract actions that the policy takes, and cTake, the concrete actions that they cover.
% Those are equally likely, unless it also shows cChance(Action,Weight,Total).
%
% cRank orders the actions of an abstract state, and the first on offer is taken. With certain actions on offer,
% cWeight takes its place. Comments give the learnt values. Where no rule applies, any action is taken.

% drive: -2.452   load: -0.4098   load_2: 0   (visits: 236)
cRank(load_2,1; drive_3,2; load,3; drive,4) :- cIn(empty).

% drive: -2.477   unload: 0   (visits: 300)
cRank(drive_2,1; unload,2; drive_3,3; drive,4) :- cIn(full).

% Programs read actions as facts too.
address(X0,X1) :- admissible(address(X0,X1)).
drive(X0) :- admissible(drive(X0)).
holds(X0) :- admissible(holds(X0)).
lies(X0,X1) :- admissible(lies(X0,X1)).
load(X0) :- admissible(load(X0)).
unload(X0) :- admissible(unload(X0)).
van(X0) :- admissible(van(X0)).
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
