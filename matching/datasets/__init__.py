"""Data sets of fleet instances, on which networks are trained and methods are compared.

- `splits` divides taxi trips among training, validation and test.
- `generator` draws instances from the trips of one split.
- `fleet_settings` says how large those instances are, and `presets` names common choices.
- `dataset` stores the instances in a folder, and reads them back in batches.
"""
