% The greedy policy that lambda-return learnt on 'blocks:4' with seed 1.
% Run: clingo abstraction.lp THIS_FILE STATE.lp
% cBest is the best abstract action, and cTake a concrete action that it covers.

% move(next,top): 44.9
cBest(move(next,top)) :- cIn(r0),
    cOffered(move(next,top)), cOffering(1).

% move(next,top): 83.96   other: 48.9
cBest(move(next,top)) :- cIn(r0),
    cOffered(move(next,top)), cOffered(other), cOffering(2).

% move(bad,other): 38.7   move(bad,table): 69.21   other: 36.83
cBest(move(bad,table)) :- cIn(r1),
    cOffered(move(bad,other)), cOffered(move(bad,table)), cOffered(other), cOffering(3).

% move(bad,table): 59.17
cBest(move(bad,table)) :- cIn(r1),
    cOffered(move(bad,table)), cOffering(1).

% move(bad,other): 33.3   move(bad,table): 63.69   other: 46.17
cBest(move(bad,table)) :- cIn(r2),
    cOffered(move(bad,other)), cOffered(move(bad,table)), cOffered(other), cOffering(3).

% move(bad,table): 60.37
cBest(move(bad,table)) :- cIn(r2),
    cOffered(move(bad,table)), cOffering(1).

% move(bad,table): 66.19   other: 13.34
cBest(move(bad,table)) :- cIn(r2),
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
