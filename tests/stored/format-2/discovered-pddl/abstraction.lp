% Found by `asprl discover`. The first of the numbered rules that matches an action names the state.

% 1. light, wherever it is possible. 56% of steps.
cState(light,1).  cStateCovers(light,light(X)) :- light(X).

% 2. plug, wherever it is possible. 44% of steps.
cState(plug,2).  cStateCovers(plug,plug(X)) :- plug(X).

% Where no rule matches, any action.
cState(otherwise,#sup).  cStateCovers(otherwise,()).  cActionRest(any) :- cStateChoice(otherwise).

% A state offers the actions that its rule matches.
cActionCovers(Label,Action) :- cStateChoice(Label), cStateCovers(Label,Action), Label != otherwise.

% These states offer a later rule's actions as well. Either is safe, and the policy picks.
also(light,plug).
cActionCovers(Other,Action) :- cStateChoice(Label), also(Label,Other), cStateCovers(Other,Action).

% The facts and actions that it reads. A state may lack any of them.
#defined light/1. #defined plug/1.
