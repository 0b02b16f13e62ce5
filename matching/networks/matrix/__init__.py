"""`pgn`: a network over the allowed cells of a cost matrix, for instances of any size.

- `links` lists those cells with their features, and `network` scores them.
- `pointing` turns scores into a plan, and gives the policy gradient of doing so.
- `decoding` solves an instance with the network, greedily, by sampling or by beam search.
- `learner` computes the loss of one training step.
"""
