% The most urgent options, and the things that must be moved out of the way to them.
% Input:  option(Reason,Purpose,Cell); effort/2, pastThings/2, obstacle/1.
% Output: intent(Purpose,Cell).

% urgency(Reason,Effort,Rank): the lowest rank wins. A room is searched before anything in it is moved or opened in vain.
urgency(wanted,(walk;doors;things),1).  % The thing for which the hands were freed.
urgency(mission,(walk;doors),2).
urgency(needed,(walk;doors),3).         % A lock that bars the mission, or its key.
urgency(onward,(walk;doors),4).         % A door that probably leads on.
urgency(explore,walk,5).
urgency(mission,things,6).
urgency(room,(walk;doors;things),7).    % A thing that lies where the load must go.
urgency(needed,things,8).
urgency(spare,(walk;doors;things),9).   % Any other lock, or its key.
urgency(explore,doors,10).
urgency(explore,things,11).
urgency(hidden,(walk;doors;things),12). % A box that may hold a key.

ranked(Rank,Purpose,Cell) :- option(Reason,Purpose,Cell), effort(Cell,Effort), urgency(Reason,Effort,Rank).
least(Rank)               :- Rank = #min { R : ranked(R,_,_) }.
best(Purpose,Cell)        :- least(Rank), ranked(Rank,Purpose,Cell).

direct               :- best(_,Cell), not effort(Cell,things).
intent(Purpose,Cell) :- best(Purpose,Cell), not effort(Cell,things).

% If all of them are cut off, spread out from them as far as the first things that the agent can get at.
cutOff(P,Q) :- best(_,(X,Y)), not direct, way(_,DX,DY), P = X+DX, Q = Y+DY, pastThings(P,Q).
cutOff(P,Q) :- cutOff(X,Y), not atHand((X,Y)), way(_,DX,DY), P = X+DX, Q = Y+DY, pastThings(P,Q).

atHand(Cell)       :- obstacle(Cell), effort(Cell,(walk;doors)).
intent(take,(X,Y)) :- cutOff(X,Y), atHand((X,Y)).
