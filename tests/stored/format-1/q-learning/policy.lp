% The greedy policy that q-learning learnt on 'blocks:3' with seed 0.
% Run: clingo abstraction.lp THIS_FILE STATE.lp
% cBest is the best abstract action, and cTake a concrete action that it covers.

% move(next,top): 18.33
cBest(move(next,top)) :- cIn(r0),
    cOffered(move(next,top)), cOffering(1).

% move(next,top): 86.59   other: 54.9
cBest(move(next,top)) :- cIn(r0),
    cOffered(move(next,top)), cOffered(other), cOffering(2).

% move(bad,other): 0   move(bad,table): 71.54   other: -0.236
cBest(move(bad,table)) :- cIn(r1),
    cOffered(move(bad,other)), cOffered(move(bad,table)), cOffered(other), cOffering(3).

% move(bad,table): 18.4
cBest(move(bad,table)) :- cIn(r1),
    cOffered(move(bad,table)), cOffering(1).

% move(bad,table): 66.33
cBest(move(bad,table)) :- cIn(r2),
    cOffered(move(bad,table)), cOffering(1).

% move(bad,table): -0.4248   other: 23.19
cBest(other) :- cIn(r2),
    cOffered(move(bad,table)), cOffered(other), cOffering(2).

% What the service adds to the abstraction: actions as facts, the decision list and the gutter.
move(X0,X1) :- admissible(move(X0,X1)).
on(X0,X1) :- admissible(on(X0,X1)).
subgoal(X0,X1) :- admissible(subgoal(X0,X1)).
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

cOffered(A)  :- cOffers(A,_).
cOffering(N) :- N = #count { A : cOffered(A) }.
cTake(C)     :- cBest(A), cOffers(A,C).
#defined cBest/1. #defined admissible/1.
#show cBest/1. #show cTake/1.
