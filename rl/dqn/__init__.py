"""The DQN family on RLlib. Only `algorithm` and `module` import torch and Ray."""
