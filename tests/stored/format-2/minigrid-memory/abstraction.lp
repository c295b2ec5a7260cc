%% from minigrid/minigrid-explore.lp:1
% Minigrid from the partial view: as minigrid-path, on a map that the agent fills in by exploring.
% Input:  sees(Object,(Right,Ahead)), direction(Way), carries(Object), the mission's facts; Minigrid's actions.
% Output: the abstract states and actions of planner/steering.lp.

%% from minigrid/map.lp:1
% A map of what the agent has seen, kept by dead reckoning. The episode starts at (0,0).
% Input:  sees(Object,(Right,Ahead)), direction(Way); its own memory.
% Output: obj/2 as in the full view, for the agent and all that it has seen; floor(X,Y), the known cells
%         without a wall or lava; unseen(Cell), the unknown cells beside those; misplaced.

%% from minigrid/compass.lp:1
% Minigrid's geometry, and where the agent stands in it. X counts east and Y south.
% Input:  obj(agent(Way),Cell).
% Output: way(Way,DX,DY), at(Cell), facing(Way), front(Cell).

way(east,1,0).  way(south,0,1).  way(west,-1,0).  way(north,0,-1).

at(Cell)            :- obj(agent(_),Cell).
facing(Way)         :- obj(agent(Way),_).
front((X+DX,Y+DY))  :- obj(agent(Way),(X,Y)), way(Way,DX,DY).

%% from minigrid/map.lp:5
#program base.

%%% Where the agent is

position((0,0)) :- not remembered(position(_)).
position(Cell)  :- remembered(position(Cell)), not advanced.
position(Cell)  :- remembered(onward(Cell)), advanced.
advanced        :- remembered(onward(_)), did(forward).

obj(agent(Way),Cell) :- direction(Way), position(Cell).

cRemember(position(Cell)) :- position(Cell).
cRemember(onward(Cell))   :- front(Cell), sees((empty;floor(_);door(_,open)),(0,1)).

%%% What it sees, on the map

seen(Object,(X + Ahead*DX - Right*DY, Y + Ahead*DY + Right*DX)) :-
    sees(Object,(Right,Ahead)), position((X,Y)), direction(Way), way(Way,DX,DY).

seenFloor(X,Y)    :- seen(_,(X,Y)), not seen(wall(_),(X,Y)), not seen(lava,(X,Y)).
seenFloor(X,Y)    :- position((X,Y)).
gone(Object,Cell) :- seen(_,Cell), remembered(mapped(Object,Cell)), not seen(Object,Cell).

% A step can fail unnoticed, as when a moving obstacle gets in first. Then walls seem to move, and the map starts afresh.
misplaced :- seen((wall(_);lava),(X,Y)), remembered(floor(X,Y)).
misplaced :- gone((wall(_);lava;goal),_).

%%% The map: what was known and still holds, and what is new. At most steps neither changes, which saves work.

mapped(Object,Cell) :- remembered(mapped(Object,Cell)), not gone(Object,Cell), not misplaced.
mapped(Object,Cell) :- seen(Object,Cell), Object != empty, not remembered(mapped(Object,Cell)).
mapped(Object,Cell) :- seen(Object,Cell), Object != empty, misplaced.
obj(Object,Cell)    :- mapped(Object,Cell).

floor(X,Y) :- remembered(floor(X,Y)), not misplaced.
floor(X,Y) :- seenFloor(X,Y), not remembered(floor(X,Y)).
floor(X,Y) :- seenFloor(X,Y), misplaced.

unseen((P,Q)) :- floor(X,Y), way(_,DX,DY), P = X+DX, Q = Y+DY, not floor(P,Q), not mapped(_,(P,Q)).

cRemember(mapped(Object,Cell)) :- mapped(Object,Cell).
cRemember(floor(X,Y))          :- floor(X,Y).

%% from minigrid/minigrid-explore.lp:4
#program base.

%% from minigrid/planner/steering.lp:1
% The planner's abstract states and actions: where the path leads, as the agent stands, and what lies on it.
% Input:  obj/2, carries/1, floor/2, the mission's facts, and compass.lp.
% Output: the states ahead(What), aside, bothSides, behind and lost.
%
% The included files choose an aim and find the path. The learner finds which action follows that path.

%% from minigrid/planner/descriptions.lp:1
% Which objects the mission's descriptions fit. A description is (Type,Colour,Place), and each part may be `any`.
% Input:  instruction/2, obj/2, carries/1; floor/2, at/1, facing/1, front/1, way/3.
% Output: fits(Description,Where), where that is a cell or `hand`; thing(Cell), for what can be carried.

item(key,Colour,Cell)  :- obj(key(Colour),Cell).      item(key,Colour,hand)  :- carries(key(Colour)).
item(ball,Colour,Cell) :- obj(ball(Colour),Cell).     item(ball,Colour,hand) :- carries(ball(Colour)).
item(box,Colour,Cell)  :- obj(box(Colour),Cell).      item(box,Colour,hand)  :- carries(box(Colour)).
item(door,Colour,Cell) :- obj(door(Colour,_),Cell).

thing(Cell) :- obj((key(_);ball(_);box(_)),Cell).

mentions(N,D) :- instruction(N,(goto(D);pickup(D);open(D);putNext(D,_);putNext(_,D);putNear(D,_);putNear(_,D))).

fits((T,C,P),Where) :- mentions(_,(T,C,P)), item(Type,Colour,Where), T = (Type;any), C = (Colour;any), lies(Where,P).

%%% A place, such as "on your left", is where an object lay in the first room, seen from where the agent started

usesPlaces :- mentions(_,(_,_,Place)), Place != any.

start(Cell,Way) :- usesPlaces, at(Cell), facing(Way), not remembered(start(_,_)).
start(Cell,Way) :- remembered(start(Cell,Way)).

firstRoom(X,Y) :- start((X,Y),_).
firstRoom(P,Q) :- firstRoom(X,Y), not item(door,_,(X,Y)), way(_,DX,DY), P = X+DX, Q = Y+DY, floor(P,Q).

offset(Where,(Y-SY)*DX - (X-SX)*DY,(X-SX)*DX + (Y-SY)*DY) :-
    origin(Where,(X,Y)), firstRoom(X,Y), start((SX,SY),Way), way(Way,DX,DY).

lies(Where,any)    :- item(_,_,Where).
lies(Where,left)   :- offset(Where,Right,_), Right < 0.
lies(Where,right)  :- offset(Where,Right,_), Right > 0.
lies(Where,front)  :- offset(Where,_,Ahead), Ahead > 0.
lies(Where,behind) :- offset(Where,_,Ahead), Ahead < 0.

%%% A thing keeps its place when it is moved

moved(hand,Cell)  :- did(pickup), front(Cell), not remembered(moved(Cell,_)), usesPlaces.
moved(hand,From)  :- did(pickup), front(Cell), remembered(moved(Cell,From)).
moved(Cell,From)  :- did(drop), front(Cell), remembered(moved(hand,From)).
moved(Where,From) :- remembered(moved(Where,From)), item(_,_,Where).

origin(Where,From) :- moved(Where,From).
origin(Cell,Cell)  :- item(_,_,Cell), not moved(Cell,_).

cRemember(start(Cell,Way))   :- start(Cell,Way).
cRemember(moved(Where,From)) :- moved(Where,From).

%% from minigrid/planner/steering.lp:6
#program base.

%% from minigrid/planner/progress.lp:1
% Which parts of the mission are finished, and which are to be done now.
% Input:  instruction/2, precedes/2, obj/2; fits/2, front/1, way/3.
% Output: pending(Instruction); delivery(What,To,Spot), where Spot is a cell on which a pending put would succeed.

% "Next to" is one of four cells, and "near" one of eight.
put(N,What,To,(X+DX,Y+DY)) :- instruction(N,putNext(What,To)), fits(To,(X,Y)), way(_,DX,DY).
put(N,What,To,(X+DX,Y+DY)) :- instruction(N,putNear(What,To)), fits(To,(X,Y)), DX = -1..1, DY = -1..1, |DX|+|DY| > 0.

achieved(N) :- instruction(N,goto(D)),   did(_),      front(Cell), fits(D,Cell).
achieved(N) :- instruction(N,open(D)),   did(toggle), front(Cell), fits(D,Cell), obj(door(_,open),Cell).
achieved(N) :- instruction(N,pickup(D)), did(pickup), fits(D,hand).
achieved(N) :- put(N,What,_,Cell),       did(drop),   front(Cell), fits(What,Cell).

credited(N) :- remembered(finished(N)).
credited(N) :- achieved(N), remembered(finished(M)) : precedes(M,N).

% If all seems finished and the episode goes on, then something is still wanted, such as `done`. The mission starts again.
finished(N)            :- credited(N), instruction(M,_), not credited(M).
cRemember(finished(N)) :- finished(N).

due(N)                 :- instruction(N,_), not finished(N), finished(M) : precedes(M,N).
pending(Instruction)   :- due(N), instruction(N,Instruction).
delivery(What,To,Spot) :- due(N), put(N,What,To,Spot).

%% from minigrid/planner/steering.lp:7
#program base.

%% from minigrid/planner/reach.lp:1
% What it takes to get beside a cell.
% Input:  site(Cell), the cells to judge; obj/2, thing/1, floor/2, at/1, way/3.
% Output: effort(Cell,Effort), where that is walk, doors (closed ones must be opened) or things (they must be moved).
%         A site behind a locked door has none. Also walkable(X,Y), obstacle(Cell), free(X,Y) and pastThings(X,Y).

% Where nothing can be picked up, the things move by themselves, so there is no point in going round them.
obstacle(Cell) :- thing(Cell), admissible(pickup).
locked(Cell)   :- obj(door(_,locked),Cell).
closed(Cell)   :- obj(door(_,closed),Cell).
walkable(X,Y)  :- floor(X,Y), not obstacle((X,Y)), not locked((X,Y)).

% Regions spread from a cell where the agent once stood, so that a step does not change them.
disturbed    :- not remembered(anchor(_)).
disturbed    :- did(drop;toggle).
anchor(Cell) :- disturbed, at(Cell).
anchor(Cell) :- not disturbed, remembered(anchor(Cell)).
cRemember(anchor(Cell)) :- anchor(Cell).

nearby(X,Y) :- anchor((X,Y)).
nearby(P,Q) :- nearby(X,Y), way(_,DX,DY), P = X+DX, Q = Y+DY, walkable(P,Q), not closed((P,Q)).

pastDoors(X,Y) :- closed((X,Y)), way(_,DX,DY), nearby(X+DX,Y+DY).
pastDoors(P,Q) :- pastDoors(X,Y), way(_,DX,DY), P = X+DX, Q = Y+DY, walkable(P,Q), not nearby(P,Q).

free(X,Y) :- nearby(X,Y).
free(X,Y) :- pastDoors(X,Y).

pastThings(X,Y) :- obstacle((X,Y)), way(_,DX,DY), free(X+DX,Y+DY).
pastThings(P,Q) :- pastThings(X,Y), way(_,DX,DY), P = X+DX, Q = Y+DY, floor(P,Q), not locked((P,Q)), not free(P,Q).

site(Cell) :- obj((key(_);ball(_);box(_);door(_,_);goal),Cell).

effort((X,Y),walk)   :- site((X,Y)), way(_,DX,DY), nearby(X+DX,Y+DY).
effort((X,Y),doors)  :- site((X,Y)), way(_,DX,DY), pastDoors(X+DX,Y+DY), not effort((X,Y),walk).
effort((X,Y),things) :- site((X,Y)), way(_,DX,DY), pastThings(X+DX,Y+DY), not effort((X,Y),walk), not effort((X,Y),doors).

reachable(Cell) :- effort(Cell,_).

%% from minigrid/planner/steering.lp:8
#program base.

%% from minigrid/planner/mission.lp:1
% Where the mission can be advanced now.
% Input:  mission/2, obj/2, carries/1; pending/1, delivery/3, fits/2, reachable/1.
% Output: option(mission,Purpose,Cell), where Purpose is enter, visit, take, open or place;
%         barred(Cell), for what is needed and out of reach; delivering.

option(mission,enter,Cell) :- obj(goal,Cell), not instruction(_,_).
option(mission,visit,Cell) :- pending(goto(D)), fits(D,Cell).
option(mission,open,Cell)  :- pending(open(D)), fits(D,Cell), not locked(Cell).
option(mission,take,Cell)  :- pending(pickup(D)), fits(D,Cell), thing(Cell), not delivering.

% The object to match is the western one of two that are alike.
option(mission,visit,Cell) :- mission(match,object), item(Type,Colour,Cue), item(Type,Colour,Cell), Cue < Cell.

%%% Putting one thing by another

spot(What,(X,Y))  :- delivery(What,_,(X,Y)), floor(X,Y), not item(door,_,(X,Y)).
site(Cell)        :- spot(_,Cell).
deliverable(What) :- spot(What,Cell), reachable(Cell).
delivering        :- deliverable(What), fits(What,hand).

option(mission,take,Cell)  :- deliverable(What), fits(What,Cell), not delivering.
option(mission,place,Cell) :- fits(What,hand), spot(What,Cell), not thing(Cell).
option(room,take,Cell)     :- fits(What,hand), spot(What,Cell), thing(Cell), not vacancy.
vacancy                    :- option(mission,place,Cell), reachable(Cell).

% With empty hands, the thing may as well come along on the search for the other.
option(mission,take,Cell) :- pending(putNext(What,To);putNear(What,To)), not fits(To,_), fits(What,Cell), not carries(_).

%%% What the locks keep from the mission

available(D) :- fits(D,Cell), reachable(Cell).

barred(Cell) :- due(N), mentions(N,D), fits(D,Cell), not available(D), not fits(D,hand).
barred(Cell) :- option(mission,enter,Cell), not reachable(Cell).
barred(Cell) :- pending(open(D)), fits(D,Cell), locked(Cell).

%% from minigrid/planner/steering.lp:9
#program base.

%% from minigrid/planner/locks.lp:1
% Which locked door to open, and what that takes.
% Input:  obj/2, carries/1; barred/1, reachable/1, delivering, fits/2.
% Output: option(Reason,Purpose,Cell), where Reason is needed or spare for a lock, and hidden for a box.

% A lock is needed if something barred lies just behind it. The others may still lead somewhere.
lockedIn(X,Y) :- barred((X,Y)), not reachable((X,Y)).
lockedIn(P,Q) :- lockedIn(X,Y), not locked((X,Y)), way(_,DX,DY), P = X+DX, Q = Y+DY, floor(P,Q).

lock(needed,Colour,(X,Y)) :- obj(door(Colour,locked),(X,Y)), reachable((X,Y)), lockedIn(X,Y).
lock(needed,Colour,Door)  :- obj(door(Colour,locked),Door), reachable(Door), barred(Door).
lock(spare,Colour,Door)   :- obj(door(Colour,locked),Door), reachable(Door), not searching.

% A key in hand is used before another of its kind is fetched, or the two would be swapped for ever.
holdsKey(Reason)         :- lock(Reason,Colour,_), carries(key(Colour)).
option(Reason,open,Door) :- lock(Reason,Colour,Door), carries(key(Colour)).
option(Reason,take,Cell) :- lock(Reason,Colour,_), obj(key(Colour),Cell),
                            not holdsKey(Reason), not holdsKey(needed), not delivering.

% A key may be hidden in a box. Opening a box destroys it, so those of the mission are left alone.
suspect(Cell)              :- obj(box(_),Cell), reachable(Cell), not fits(_,Cell).
searching                  :- lock(needed,_,_), suspect(_).
option(hidden,search,Cell) :- suspect(Cell), lock(_,_,_).

%% from minigrid/planner/steering.lp:10
#program base.

%% from minigrid/planner/aims.lp:1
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

%% from minigrid/planner/steering.lp:11
#program base.

%% from minigrid/planner/hands.lp:1
% Putting the load down, out of the way, when something else is to be picked up.
% Input:  carries/1, obj/2; intent/2, pending/1, fits/2, free/2, at/1.
% Output: aim(Purpose,Cell), which is the intent unless the hands must be freed first.

%%% When

% The load is kept until the agent stands beside the thing. It remembers which, or it would just take the load back.
wanted(Cell)             :- remembered(wanted(Cell)), thing(Cell).
option(wanted,take,Cell) :- wanted(Cell).

beside((X+DX,Y+DY)) :- carries(_), not wanted(_), at((X,Y)), way(_,DX,DY), intent(take,(X+DX,Y+DY)).
wants(Cell)         :- beside(Cell), Cell = #min { C : beside(C) }.
wants(Cell)         :- wanted(Cell).
cRemember(wanted(Cell)) :- wants(Cell).

unloading :- carries(_), wants(_).

% What the mission asks to pick up, to go to or to put something by has to lie on the floor first.
unloading :- pending(pickup(D)), fits(D,hand).
unloading :- pending(goto(D);putNext(_,D);putNear(_,D)), fits(D,hand), not available(D), not holdsKey(_).

%%% Where

vacant(X,Y) :- unloading, free(X,Y), not item(_,_,(X,Y)), not obj(goal,(X,Y)).

% Going round a cell, each stretch of passable neighbours has an end. If there are two, filling it may cut a path.
passable(X,Y)       :- unloading, floor(X,Y), not obstacle((X,Y)).
stretchEnd(X,Y,Way) :- vacant(X,Y), way(Way,DX,DY), passable(X+DX,Y+DY), not passable(X+DX-DY,Y+DY+DX).
stretchEnd(X,Y,Way) :- vacant(X,Y), way(Way,DX,DY), passable(X+DX,Y+DY), not passable(X-DY,Y+DX).
passage(X,Y)        :- stretchEnd(X,Y,One), stretchEnd(X,Y,Other), One < Other.

% Filling a cell that was emptied, or one beside the thing, could undo what has been done.
emptied(Cell) :- did(pickup), front(Cell).
emptied(Cell) :- remembered(emptied(Cell)).
cRemember(emptied(Cell)) :- emptied(Cell).

reserved(X,Y)       :- emptied((X,Y)).
reserved(X+DX,Y+DY) :- wants((X,Y)), way(_,DX,DY).

dump(1,X,Y) :- vacant(X,Y), not reserved(X,Y), not passage(X,Y).
dump(2,X,Y) :- vacant(X,Y), not reserved(X,Y).
dump(3,X,Y) :- vacant(X,Y).

bestDump(Rank)    :- unloading, Rank = #min { R : dump(R,_,_) }.
aim(place,(X,Y))  :- bestDump(Rank), dump(Rank,X,Y).
aim(Purpose,Cell) :- intent(Purpose,Cell), not unloading.

%% from minigrid/planner/steering.lp:12
#program base.

%% from minigrid/planner/paths.lp:1
% Shortest paths to the nearest aim, by a search that starts at the aims, so that a step does not change it.
% Input:  aim/2, walkable/2, at/1, way/3.
% Output: closer(Way), the compass directions in which such a path leaves the agent's cell.

longest(Cells) :- Cells = #count { X,Y : free(X,Y) }.

% Breadth first: a neighbour is one step further, unless it is in this layer or the last.
distance(P,Q,0)   :- aim(_,(X,Y)), way(_,DX,DY), P = X+DX, Q = Y+DY, free(P,Q).
distance(P,Q,D+1) :- distance(X,Y,D), longest(Most), D < Most, way(_,DX,DY), P = X+DX, Q = Y+DY,
                     free(P,Q), not distance(P,Q,D), not distance(P,Q,D-1).

closer(Way) :- at((X,Y)), way(Way,DX,DY), aim(_,(X+DX,Y+DY)).
closer(Way) :- at((X,Y)), distance(X,Y,D), way(Way,DX,DY), distance(X+DX,Y+DY,D-1).

%% from minigrid/planner/steering.lp:13
#program base.

%%% The path, relative to the agent

clockwise(east,south).  clockwise(south,west).  clockwise(west,north).  clockwise(north,east).

onPath       :- facing(Way), closer(Way).
leads(right) :- facing(Way), clockwise(Way,Right), closer(Right), not onPath.
leads(left)  :- facing(Way), clockwise(Left,Way), closer(Left), not onPath.

side(right) :- leads(right), not leads(left).
side(left)  :- leads(left), not leads(right).

%%% The cell in front

faces(Purpose) :- front(Cell), aim(Purpose,Cell).
passes         :- front((X,Y)), walkable(X,Y), not thing((X,Y)), not closed((X,Y)).

% What lies ahead on the path, and the one action that does something with it.
next(1,thing,pickup)  :- faces(take).
next(2,spot,drop)     :- faces(place).
next(3,door,toggle)   :- faces(open).
next(4,box,toggle)    :- faces(search).
next(5,target,done)   :- faces(visit).
next(6,door,toggle)   :- front(Cell), closed(Cell).
next(7,floor,forward) :- passes.

ahead(What,Action) :- onPath, next(Rank,What,Action), Rank = #min { R : next(R,_,_) }.

%%% The abstract states

situation(ahead(What))     :- ahead(What,_).
situation(ahead(obstacle)) :- onPath, not ahead(_,_).
situation(aside)           :- side(_).
situation(bothSides)       :- leads(left), leads(right).
situation(behind)          :- closer(_), not onPath, not leads(_).
situation(lost)            :- not closer(_).

cState(S,1)        :- situation(S).
cStateCovers(S,()) :- situation(S).

%%% The abstract actions: turning, and whatever does something on the path

cActionCovers(Action,Action)      :- ahead(_,Action).
cActionCovers(forward,forward)    :- situation(lost), passes.
cActionCovers(turn(towards),Side) :- side(Side).
cActionCovers(turn(away),Side)    :- side(_), Side = (left;right), not side(Side).
cActionCovers(turn,(left;right))  :- not side(_).

%% from minigrid/minigrid-explore.lp:5
#program base.

% Facing a thing shows the cells around it, so there is no need to move it for that.
frontier(Cell)  :- unseen(Cell).
frontier((X,Y)) :- thing((X,Y)), way(_,DX,DY), unseen((X+DX,Y+DY)).

site(Cell)                :- frontier(Cell).
option(explore,look,Cell) :- frontier(Cell).

% A goal square tends to lie in the last room, so a door is tried as soon as it is seen, unless the mission names another.
promising(Colour)         :- keyRoom(_,Colour).
promising(Colour)         :- mission(reach,goal), not keyRoom(_,_), obj(door(Colour,closed),_).
option(onward,open,(X,Y)) :- promising(Colour), obj(door(Colour,closed),(X,Y)), way(_,DX,DY), unseen((X+DX,Y+DY)).

disturbed :- misplaced.

