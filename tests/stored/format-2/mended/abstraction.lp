% It knows nothing of addresses.
cState(full,1).   cStateCovers(full,())  :- holds(_).
cState(empty,2).  cStateCovers(empty,()).
cActionCovers(drive,drive(T))   :- drive(T).
cActionCovers(load,load(L))     :- load(L).
cActionCovers(unload,unload(L)) :- unload(L).

% Added by asprl discover, to tell apart what loses return.
cActionCovers(drive_2,drive(t(A))) :- drive(t(A)), address(l(B),t(A)), holds(l(B)).
cActionCovers(load_2,load(l(A))) :- load(l(A)), address(l(A),t(B)), not van(t(B)).
cActionCovers(drive_3,drive(t(A))) :- drive(t(A)), lies(l(B),t(A)), not address(l(B),t(A)).
