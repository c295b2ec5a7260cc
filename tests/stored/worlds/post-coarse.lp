% It knows nothing of addresses.
cState(full,1).   cStateCovers(full,())  :- holds(_).
cState(empty,2).  cStateCovers(empty,()).
cActionCovers(drive,drive(T))   :- drive(T).
cActionCovers(load,load(L))     :- load(L).
cActionCovers(unload,unload(L)) :- unload(L).
