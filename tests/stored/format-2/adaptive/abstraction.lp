%% from blocks/blocks.lp:1
% Blocks world: build the goal towers from the bottom up (thesis, section 4.2).
% Input:  on(Block,Place), subgoal(Block,Place); admissible actions move(Block,Place).
%         The goal may be partial, and leave open where some blocks or some towers stand.
% Output: the abstract states r0 to r4, and their moves.

%%% What is done

% A block is final when neither it nor anything below it will have to move or make room.
% A final place that no block is meant for is spare. So one goal tower may stand on another, finished one.
final(table).
final(B) :- final(P), on(B,P), subgoal(B,P).
final(B) :- spare(P), on(B,P), not subgoal(B,_).
spare(table).
spare(B) :- final(B), not subgoal(_,B).

% Next belongs on Top, which is right so far.
wanted(Next,Top) :- final(Top), subgoal(Next,Top), not final(Next).

% A basis carries a goal tower, and has no place of its own in the goal.
% With no tower left to extend, one that is not final has to leave.
misplaced(Basis) :- subgoal(_,Basis), not subgoal(Basis,_), not final(Basis), not wanted(_,_).

%%% What is in the way

% Only the blocks that matter now are followed upwards, to the peaks of their towers.
upward(Top,Top)     :- wanted(_,Top), Top != table.
upward(Next,Next)   :- wanted(Next,_).
upward(Basis,Basis) :- misplaced(Basis).
upward(From,B)      :- upward(From,P), on(B,P).
peak(From,B)        :- upward(From,B), not on(_,B).

clear(table).
clear(B)       :- peak(B,B).
buries(Bad,B)  :- peak(B,Bad), Bad != B.

%%% The decision list

cState(r0,0).  % The next block can go where it belongs.
cStateCovers(r0,(Next,Top)) :- wanted(Next,Top), clear(Top), clear(Next).

cState(r1,1).  % A wrong block sits on a tower that is right so far.
cStateCovers(r1,Bad) :- wanted(_,Top), buries(Bad,Top).

cState(r2,2).  % The next block is buried.
cStateCovers(r2,(Bad,Top)) :- wanted(Next,Top), clear(Top), buries(Bad,Next).

cState(r3,3).  % A misplaced basis is buried.
cStateCovers(r3,Bad) :- misplaced(Basis), buries(Bad,Basis).

cState(r4,4).  % A misplaced basis is clear.
cStateCovers(r4,Basis) :- misplaced(Basis), clear(Basis).

%%% The moves

cActionCovers(move(next,top),move(Next,Top))       :- cStateChoice(r0), cStateCovers(r0,(Next,Top)).
cActionCovers(move(basis,table),move(Basis,table)) :- cStateChoice(r4), cStateCovers(r4,Basis).

% Bad has to go somewhere, but not onto the tower that is being built.
evict(Bad,table) :- cStateChoice(r1), cStateCovers(r1,Bad).
evict(Bad,Top)   :- cStateChoice(r2), cStateCovers(r2,(Bad,Top)).
evict(Bad,table) :- cStateChoice(r3), cStateCovers(r3,Bad).

cActionCovers(move(bad,table),move(Bad,table)) :- evict(Bad,_).
cActionCovers(move(bad,other),move(Bad,Other)) :- evict(Bad,Top), on(Other,_), not on(_,Other),
                                                  Other != Bad, Other != Top.

cActionRest(other).

