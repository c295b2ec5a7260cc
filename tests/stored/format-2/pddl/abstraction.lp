%% from lamps.lp:1
cState(ready,1). cStateCovers(ready,()) :- light(_).
cState(dark,2).  cStateCovers(dark,()).
cActionCovers(light,light(L))   :- light(L).
cActionCovers(plug,plug(L))     :- plug(L).
cActionCovers(unplug,unplug(L)) :- unplug(L).

