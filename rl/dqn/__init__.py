"""Deep Q-networks (DQN), trained on RLlib's learner.

In each round, actors play episodes with an exploring copy of the network, and the learner takes
gradient steps on a replay buffer of their transitions.

- `settings` has the config keys, and `training` the loop over rounds with its validation.
- `collector` hands out episodes to the actors, which play and record them with `rollouts`.
- `shortlist` cuts each recorded decision down to the few candidates that matter.
- `horizon` measures for how many decisions a choice affects the costs.
- `transitions` turns a recording into n-step transitions, and `replay` stores and samples those.
- `module` is the network in torch, `learner` its targets and loss, and `algorithm` one round.
- `device_trial` times an update on the CPU and on a GPU, to choose between them.
- `migration` reads the replay buffers of old snapshots.
- `choices` records what a trained network chooses, for `explain`.

Only `algorithm`, `device_trial`, `learner`, `module` and `replay` import torch or RLlib.
"""
