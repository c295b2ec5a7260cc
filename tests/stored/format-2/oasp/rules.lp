% What the agent has seen happen. Each answer set is one transition: in(State), do(Action), next(State).
% List them with: clingo THIS_FILE 0
% --init-from reads this file. Delete a rule, and that pair counts as untried. Add a constraint, such as
%   :- in(at(0,0)), do(up).
% and a pair that it leaves without an answer set is no longer taken.
1 { in(S) : state(S) } 1.
1 { do(A) : action(A) } 1.
:- not next(_).
#show in/1.
#show do/1.
#show next/1.

action(down).
action(left).
action(right).
action(up).
state(at(0,0)).
state(at(0,1)).
state(at(0,2)).
state(at(1,0)).
state(at(1,1)).
state(at(1,2)).
state(at(2,0)).
state(at(2,1)).

1 { next(at(0,0)) } 1 :- in(at(0,0)), do(down).
1 { next(at(0,0)) } 1 :- in(at(0,0)), do(left).
1 { next(at(0,0);at(1,0)) } 1 :- in(at(0,0)), do(right).
1 { next(at(0,1);at(1,0)) } 1 :- in(at(0,0)), do(up).
1 { next(at(0,0);at(0,1)) } 1 :- in(at(0,1)), do(down).
1 { next(at(0,1)) } 1 :- in(at(0,1)), do(left).
1 { next(at(0,0);at(0,2);at(1,1)) } 1 :- in(at(0,1)), do(right).
1 { next(at(0,2);at(1,1)) } 1 :- in(at(0,1)), do(up).
1 { next(at(0,1)) } 1 :- in(at(0,2)), do(down).
1 { next(at(0,2)) } 1 :- in(at(0,2)), do(left).
1 { next(at(1,2)) } 1 :- in(at(0,2)), do(right).
1 { next(at(0,2)) } 1 :- in(at(0,2)), do(up).
1 { next(at(1,0)) } 1 :- in(at(1,0)), do(down).
1 { next(at(0,0)) } 1 :- in(at(1,0)), do(left).
1 { next(at(1,1);at(2,0)) } 1 :- in(at(1,0)), do(right).
1 { next(at(1,1)) } 1 :- in(at(1,0)), do(up).
1 { next(at(1,0)) } 1 :- in(at(1,1)), do(down).
1 { next(at(0,1)) } 1 :- in(at(1,1)), do(left).
1 { next(at(1,0);at(1,2);at(2,1)) } 1 :- in(at(1,1)), do(right).
1 { next(at(1,2)) } 1 :- in(at(1,1)), do(up).
1 { next(at(1,1)) } 1 :- in(at(1,2)), do(down).
1 { next(at(0,2)) } 1 :- in(at(1,2)), do(left).
1 { next(at(1,1);terminal) } 1 :- in(at(1,2)), do(right).
1 { next(at(2,0)) } 1 :- in(at(2,0)), do(down).
1 { next(at(1,0)) } 1 :- in(at(2,0)), do(left).
1 { next(at(2,0)) } 1 :- in(at(2,0)), do(right).
1 { next(at(2,1)) } 1 :- in(at(2,0)), do(up).
1 { next(at(2,0)) } 1 :- in(at(2,1)), do(down).
1 { next(at(1,1)) } 1 :- in(at(2,1)), do(left).
1 { next(at(2,1)) } 1 :- in(at(2,1)), do(right).
1 { next(at(1,1);terminal) } 1 :- in(at(2,1)), do(up).
