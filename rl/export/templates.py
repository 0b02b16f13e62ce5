"""The fixed pieces of an exported Python file."""

HEAD = '''"""A policy that heuray trained. It needs only Python's standard library.

{usage}
"""

import math
{imports}
'''

USAGE_WITH_ROWS = """act(rows, mask=None) gives the number of the row to take, counted from 0.
Each row is a candidate, with a number for each of FEATURES. The mask, if there
is one, says which rows may be taken."""

USAGE_WITH_OBSERVATION = """act(observation, mask=None) gives the action to take.
The observation is as the environment gives it. The mask, if there is one,
says which actions are allowed."""

ACT = """
def act(observation, mask=None):
    if isinstance(observation, dict) and mask is None:
        mask = observation.get("action_mask")
    rows = rows_of(observation)
    if mask is not None and len(mask) != len(rows):
        raise ValueError(f"the mask has {len(mask)} entries, for {len(rows)} candidates")
    allowed = [number for number in range(len(rows)) if mask is None or mask[number]]
    allowed = allowed or when_none_is_allowed(rows)
    candidates = [[float(value) for value in rows[number]] for number in allowed]
    for row in candidates:
        if len(row) != len(FEATURES) or any(map(math.isnan, row)):
            raise ValueError(f"a candidate needs a number for each of {FEATURES}, not {row}")
    return FIRST_ACTION + allowed[choose(candidates)]
"""

OWN_ROWS = """
def rows_of(observation):
    if isinstance(observation, dict):  # of the rows and their mask
        [observation] = [value for key, value in observation.items() if key != "action_mask"]
    if hasattr(observation, "columns"):  # a DataFrame
        observation = observation.to_dict("records")
    return [in_order(row) for row in observation]


def in_order(row):
    row = row._asdict() if hasattr(row, "_asdict") else row
    if not isinstance(row, dict):
        return row
    has_all = all(name in row for name in FEATURES)
    return [row[name] for name in FEATURES] if has_all else list(row.values())


def when_none_is_allowed(rows):
    raise ValueError("no candidate is allowed")
"""

ENCODED_ROWS = '''
def rows_of(observation):
    """A row of FEATURES for each action."""
    values = []
    for keys, size, categories in PARTS:
        part = observation
        for key in keys:
            part = part[key]
        numbers = list(flattened(part))
        if len(numbers) != size:
            raise ValueError(f"the observation has {len(numbers)} numbers at {keys}, not {size}")
        values += numbers
        if categories:
            first, count = categories
            values += [numbers[0] == first + category for category in range(count)]
    rows = []
    for action in range(ACTIONS):
        row = [FIRST_ACTION + action]
        if FLAGS_ACTIONS:
            row += [other == action for other in range(ACTIONS)]
        for start, stride, count in COLUMNS:
            row.append(values[start + stride * action] if action < count else 0)
        rows.append(row)
    return rows


def when_none_is_allowed(rows):
    """The environment still needs an action, so any will do."""
    return list(range(len(rows)))


def flattened(value):
    if getattr(value, "ndim", 1) and hasattr(value, "__iter__"):
        for each in value:
            yield from flattened(each)
    else:
        yield float(value)
'''

LOWEST = '''
def lowest(scores):
    """The first place with the lowest score. NaN loses to any number."""
    best = 0
    for place, score in enumerate(scores):
        if score < scores[best] or math.isnan(scores[best]):
            best = place
    return best
'''

CHOOSE_BY_FORMULA = """
def choose(candidates):
    return lowest([score(row) for row in candidates])
"""

# Those that a file's formulas call, by name.
HELPERS = {
    "_divide": """
def _divide(left, right):
    return left / right if right else 1.0
""",
    "_power": '''
def _power(base, exponent):
    """Infinite or NaN where Python would raise an error."""
    try:
        return math.pow(base, exponent)
    except (OverflowError, ValueError):
        if base < 0 and exponent % 1:
            return math.nan
        return math.copysign(math.inf, base) if exponent % 2 == 1 else math.inf
''',
    "_flag": """
def _flag(condition):
    return 1.0 if condition else 0.0
""",
}

NETWORK_INPUTS = '''
def inputs_of(candidates):
    """For each candidate: its scaled features, and how well each rule of `hints` likes it."""
    inputs = [
        [scaled(value, *scale) for value, scale in zip(features(row), SCALES)] for row in candidates
    ]
    for steepness, scores in zip(STEEPNESS, zip(*map(hints, candidates))):
        picked = lowest(scores)
        for place, score in enumerate(scores):
            liking = TIED_HINT / (1 + (score - scores[picked]) * steepness)
            inputs[place].append(1.0 if place == picked else liking if liking > 0 else 0.0)
    return [array("f", row) for row in inputs]  # the network was trained on 32-bit numbers


def scaled(value, centre, spread, clips):
    shifted = (value - centre) * (1 / spread)
    if math.isnan(shifted):
        return 0.0
    if clips:
        return INPUT_RANGE * max(-1.0, min(1.0, shifted))
    shifted = max(-1e6, min(1e6, shifted))
    return INPUT_RANGE * (2 * shifted / (2 + abs(shifted)))


def dense(inputs, layer):
    """A layer has a row for each output: its weights, and then its bias."""
    return [sum(map(mul, inputs, weights)) + weights[-1] for weights in layer]


def relu(values):
    return [max(value, 0.0) for value in values]
'''

CHOOSE_BY_SET_NETWORK = '''
def choose(candidates):
    """Each candidate gets a value from its own inputs and the mean of all. The highest wins."""
    encoded = [relu(dense(row, FIRST)) for row in inputs_of(candidates)]
    shared = dense([sum(unit) / len(encoded) for unit in zip(*encoded)], CONTEXT)
    hidden = [relu(map(add, dense(row, SECOND), shared)) for row in encoded]
    values = array("f", [dense(row, HEAD)[0] for row in hidden])
    places = [lowest(scores) for scores in zip(*map(heuristics, candidates))]
    if PICKS_ANY_CANDIDATE:
        places += range(len(candidates))
    return max(places, key=values.__getitem__)
'''

CHOOSE_BY_FLAT_NETWORK = '''
def choose(candidates):
    """All candidates go in at once, and each action gets a value. The highest wins."""
    if len(candidates) > MOST_CANDIDATES:
        raise ValueError(f"this network takes at most {MOST_CANDIDATES} candidates")
    inputs = [value for row in inputs_of(candidates) for value in row]
    absent = [-INPUT_RANGE] * len(SCALES) + [0.0] * len(STEEPNESS)
    inputs += absent * (MOST_CANDIDATES - len(candidates))
    values = array("f", dense(relu(dense(relu(dense(inputs, FIRST)), SECOND)), HEAD))
    places = [lowest(scores) for scores in zip(*map(heuristics, candidates))]
    if PICKS_ANY_CANDIDATE:
        places += range(len(candidates))
    return places[max(range(len(places)), key=values.__getitem__)]
'''
