% Blocks world: build the goal towers from the bottom up (thesis, section 4.2).
% Input:  on(Block,Place), subgoal(Block,Place); admissible actions move(Block,Place).
%         The goal may be partial, and leave some blocks or some towers' places open.
% Output: the abstract states r0 to r4, and their moves.

%%% What is where

clear(B) :- on(B,_), not on(_,B).
clear(table).

%%% What is done

% A basis has a goal tower to carry, and no place of its own in the goal.
basis(B) :- subgoal(_,B), not subgoal(B,_).

% A block is final when neither it nor anything below it will have to move or make room.
% So a basis may stand on a finished goal tower.
final(table).
final(B) :- final(P), on(B,P), subgoal(B,P).
final(B) :- spare(P), on(B,P), not subgoal(B,_).
spare(table).
spare(B) :- final(B), not subgoal(_,B).

% Next belongs on Top, which is ready for it.
wanted(Next,Top) :- final(Top), subgoal(Next,Top), not on(Next,Top).

%%% What is in the way

% The top of the tower over a block. Only the blocks that matter now are followed upwards.
matters(Top)   :- wanted(_,Top), Top != table.
matters(Next)  :- wanted(Next,_).
matters(B)     :- misplaced(B).
over(B,Base)   :- matters(Base), on(B,Base).
over(B,Base)   :- over(P,Base), on(B,P).
buries(B,Base) :- over(B,Base), clear(B).

% With no tower left to extend, a basis has to leave the place where it stands.
misplaced(B) :- basis(B), not final(B), not wanted(_,_).

%%% The decision list

cState(r0,0).  % The next block can go where it belongs.
cStateCovers(r0,(Next,Top)) :- wanted(Next,Top), clear(Top), clear(Next).

cState(r1,1).  % A wrong block sits on a tower that is right so far.
cStateCovers(r1,Bad) :- wanted(_,Top), not clear(Top), buries(Bad,Top).

cState(r2,2).  % The next block is buried.
cStateCovers(r2,(Bad,Top)) :- wanted(Next,Top), clear(Top), buries(Bad,Next).

cState(r3,3).  % A misplaced basis is buried.
cStateCovers(r3,Bad) :- misplaced(Basis), buries(Bad,Basis).

cState(r4,4).  % A misplaced basis is clear.
cStateCovers(r4,Basis) :- misplaced(Basis), clear(Basis).

%%% The moves

cActionCovers(move(next,top),move(Next,Top))      :- cStateChoice(r0), cStateCovers(r0,(Next,Top)).
cActionCovers(move(basis,table),move(Basis,table)) :- cStateChoice(r4), cStateCovers(r4,Basis).

% Bad has to go somewhere, and not onto the tower that is being built.
evict(Bad,table) :- cStateChoice(r1), cStateCovers(r1,Bad).
evict(Bad,Top)   :- cStateChoice(r2), cStateCovers(r2,(Bad,Top)).
evict(Bad,table) :- cStateChoice(r3), cStateCovers(r3,Bad).

cActionCovers(move(bad,table),move(Bad,table)) :- evict(Bad,_).
cActionCovers(move(bad,other),move(Bad,Other)) :- evict(Bad,Top), clear(Other),
                                                  Other != Bad, Other != Top, Other != table.

cActionRest(other).
