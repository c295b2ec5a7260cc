% The greedy policy that lambda-return learnt on 'vacuum' with seed 0.
% Run: clingo abstraction.lp THIS_FILE STATE.lp
% cBest is the best abstract action, and cTake a concrete action that it covers.

% left: 7.298   right: 1.074   suck: 3.575
cBest(left) :- cIn(dirt(left)),
    cOffered(left), cOffered(right), cOffered(suck), cOffering(3).

% left: -2.729   right: 7.457   suck: -1.844
cBest(right) :- cIn(dirt(right)),
    cOffered(left), cOffered(right), cOffered(suck), cOffering(3).

% left: -4.805   right: -1.509   suck: 10.01
cBest(suck) :- cIn(here),
    cOffered(left), cOffered(right), cOffered(suck), cOffering(3).

% What the service adds to the abstraction: actions as facts, the decision list and the gutter.
at(X0) :- admissible(at(X0)).
dirty(X0) :- admissible(dirty(X0)).
left :- admissible(left).
right :- admissible(right).
room(X0) :- admissible(room(X0)).
suck :- admissible(suck).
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
