% The thesis's Minigrid abstraction, with every action in every state (section 5.3.6).
% Input:  obj(Object,Cell), carries(Object); Minigrid's actions.
% Output: the abstract states of bearings.lp; each abstract action is the concrete one of its name.
#include "bearings.lp".

cActionCovers(Action,Action) :- admissible(Action).
