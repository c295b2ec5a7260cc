%% from fences.lp:1
forbidden :- at(1,1). forbidden(left) :- at(0,_).

