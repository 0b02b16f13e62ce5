"""Temporal-difference learning of what one more unit, such as a vehicle, is worth.

After an episode, one backward pass gives TD(λ) returns. They are split into a price of time and a
place's relative worth, because a day's earnings would swamp the differences that decide a match.
Mirrored changes on the same episodes then tune the few weights around the values.
"""
