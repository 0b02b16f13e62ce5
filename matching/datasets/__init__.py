"""Data sets of fleet instances, on which networks are trained and methods are compared.

- `splits` divides taxi trips among training, validation and test.
- `generator` draws instances from the trips of one split.
- `presets` names common choices of settings for those instances.
- `dataset` stores the instances in a folder, and reads them back in batches.
"""
