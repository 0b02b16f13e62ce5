"""Simulate ahead from a state, to judge a decision before it is taken.

`rollouts`      plays on from a state under a sampled future, and estimates the cost
`plans`         the expected cost of a sequence of decisions, for the genetic algorithms
`projection`    when trucks come free and blocks are busy, for the outlook
`clairvoyant`   a beam search that knows the true future, as a yardstick for the policies
"""
