"""`auto`, which shares one budget of time among several learners.

`training` runs their race, and `entrant` pauses a learner between its turns.
"""
