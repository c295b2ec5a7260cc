% The policy that adaptive learnt on 'MiniGrid-MemoryS7-v0 (view=partial)' with seed 0.
% Run: clingo abstraction.lp THIS_FILE STATE.lp
% It shows cBest, the abstract actions that the policy takes, and cTake, the concrete actions that they cover.
% Those are equally likely, unless it also shows cChance(Action,Weight,Total).
%
% cRank orders the actions of an abstract state, and the first on offer is taken. With certain actions on offer,
% cWeight takes its place. Comments give the learnt values. Where no rule applies, any action is taken.

% forward: 0.737   turn: 0.4614   (visits: 63)
cRank(forward,1; turn,2) :- cIn(ahead(floor)).

% turn(away): 0.3816   turn(towards): 0.6759   (visits: 46)
cRank(turn(towards),1; turn(away),2) :- cIn(aside).

% turn: 0.5006   (visits: 23)
cRank(turn,1) :- cIn(behind).

% Programs read actions as facts too.
carries(X0) :- admissible(carries(X0)).
direction(X0) :- admissible(direction(X0)).
done :- admissible(done).
drop :- admissible(drop).
forward :- admissible(forward).
instruction(X0,X1) :- admissible(instruction(X0,X1)).
keyRoom(X0,X1) :- admissible(keyRoom(X0,X1)).
left :- admissible(left).
mission(X0,X1) :- admissible(mission(X0,X1)).
pickup :- admissible(pickup).
precedes(X0,X1) :- admissible(precedes(X0,X1)).
right :- admissible(right).
sees(X0,X1) :- admissible(sees(X0,X1)).
terminal :- admissible(terminal).
toggle :- admissible(toggle).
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
__asprl_remember(T) :- cRemember(T), not remembered(T).
__asprl_forget(T)   :- remembered(T), not cRemember(T).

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
