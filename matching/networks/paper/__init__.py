"""`pgn-paper`: the pointer generation network as the thesis describes it.

Equation numbers in this package are the thesis's.

- `masks` keeps track of which links may still be chosen, and `features` describes those.
- `pgn` has the actor and the critic, which are built from `layers`.
- `decoding` builds a plan from the actor's pointers.
- `actor_critic` computes the loss of one training step.
"""
