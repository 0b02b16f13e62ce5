"""The port of the Winter Simulation Conference 2025, as a problem of your own.

WSC_SIMULATOR=FOLDER heuray train examples/wsc/port_problem.py --method es --seconds 600 --out run

There are two kinds of decision: the container for a vehicle that has come free, and the block for a
container that has been discharged. They share one list of features, and each leaves the other's
at 0. An episode is a few vessels of a training scenario, since three weeks take too long.
"""

from collections import Counter

from challenge import DecisionMaker, blocks_with_room, drive_s, hours_in_port, new_port

# isort: split
from port_simulation.entity.container import Container

features = (
    "discharge",
    "empty_s",  # the vehicle's drive to the container
    "loaded_s",  # a load's drive from there to its vessel
    "place",  # among the waiting containers
    "vessel_left",  # the containers that its vessel still has to discharge and load
    "vessel_vehicles",  # the vehicles at work for its vessel
    "lifts_ahead",  # at a load's block
    "block_s",  # the drive to the block
    "block_vehicles",  # those bound for the block
    "block_cranes",  # the working quay cranes that are near it
    "block_filled",  # as a share of its capacity
)
YARD_RULE = "block_s + 90 * block_vehicles"
rules = {
    "hand-made": f"{YARD_RULE} - 1000 * discharge + place",
    "nearest": f"{YARD_RULE} + empty_s - 100 * discharge",
    "least-left": f"{YARD_RULE} + empty_s - 100 * discharge + vessel_left",
}
TRAINING_SCENARIOS = 10
NEAR_S = 70.0


class Deciding(DecisionMaker):
    """Puts each decision to `decide`, which is heuray's in training and then the trained policy."""

    def __init__(self, port, decide):
        super().__init__(port)
        self.decide = decide

    def customeized_allocated_agvs(self, container):
        port = self.wsc_port
        waiting, idle = port.agv_being_idle.containers_pending, port.agv_being_idle.completed_list
        if idle and len(waiting) > 1:
            places = self.distinct_places(waiting)
            if len(places) > 1:
                rows = self.job_rows(idle[-1], waiting, places)
                waiting.insert(0, waiting.pop(places[self.decide(rows)]))
        return super().customeized_allocated_agvs(waiting[0])

    @staticmethod
    def distinct_places(waiting):
        """Of the containers that are alike, only the first is a candidate."""
        firsts = {}
        for place, each in enumerate(waiting):
            firsts.setdefault((vessel_of(each), each.current_location, each.block_stacked), place)
        return list(firsts.values())

    def job_rows(self, agv, waiting, places):
        port = self.wsc_port
        berths = {b.berthed_vessel.id: b for b in port.berths if b.berthed_vessel}
        left = {name: containers_left(berth.berthed_vessel) for name, berth in berths.items()}
        carried = [each.loaded_container for each in port.agvs if each.loaded_container]
        vehicles = Counter(map(vessel_of, carried))
        lifts = Counter(each.block_stacked for each in port.yc_repositioning.container_pending_list)
        lifts.update(crane.served_block for crane in port.ycs if crane.held_container)
        rows = []
        for place in places:
            each = waiting[place]
            name, source = vessel_of(each), each.current_location
            loaded_s = lifts_ahead = 0
            if not each.in_discharging:
                loaded_s = drive_s(source, berths[name].equipped_qcs[1].cp)
                lifts_ahead = lifts[each.block_stacked]
            drives_s = drive_s(agv.current_location, source), loaded_s
            vessel = left[name], vehicles[name]
            rows.append((each.in_discharging, *drives_s, place, *vessel, lifts_ahead, 0, 0, 0, 0))
        return rows

    def customeized_determine_yard_block(self, agv):
        port = self.wsc_port
        blocks = blocks_with_room(port)
        bound = Counter(each.targeted_yb for each in port.agvs)
        working = [crane.cp for crane in port.qcs if crane.served_vessel]
        rows = []
        for block in blocks:
            near = sum(
                abs(cp.x_coordinate - block.cp.x_coordinate) < 4.5 * NEAR_S for cp in working
            )
            filled = len(block.stacked_containers) / block.capacity
            rows.append(
                (*[0] * 7, drive_s(agv.current_location, block.cp), bound[block], near, filled)
            )
        return blocks[self.decide(rows)]


def vessel_of(container):
    return (
        container.discharging_vessel_id if container.in_discharging else container.loading_vessel_id
    )


def containers_left(vessel):
    loads = vessel.loading_containers_information or {}
    return sum(vessel.discharging_containers_information.values()) + max(sum(loads.values()), 0)


def simulate(decide, rng, vessels=5, mends_location=False):
    scenario, seed = rng.integers(TRAINING_SCENARIOS), int(rng.integers(2**31))
    port = new_port(scenario, seed, 2, weeks_without_loads=0, mends_location=mends_location)
    # Each event so far is a vessel's arrival. Keep a run of them from the second week.
    arrivals = [each for each in sorted(port.events) if each[2].keywords["load"].week == 1]
    first = rng.integers(len(arrivals) - vessels)
    port.events = arrivals[first : first + vessels]
    for *_, arrival in port.events:
        stack_loads(port, arrival.keywords["load"], rng, mends_location)
    return hours_in_port(port, Deciding(port, decide), days=20)


def stack_loads(port, vessel, rng, mends_location):
    """Put a vessel's loads in the yard, as if earlier vessels had left them near their berths."""
    for origin, count in vessel.loading_containers_information.items():
        berth = port.berths[min(rng.geometric(0.45), len(port.berths)) - 1]
        for crane in rng.choice(berth.equipped_qcs, count):
            nearest = sorted(port.yard_blocks, key=lambda block: drive_s(crane.cp, block.cp))
            container = Container(None, None, origin, vessel.id, in_discharging=False)
            container.block_stacked = block = nearest[rng.integers(2)]
            container.current_location = block.cp if mends_location else crane.cp
            block.stacked_containers.append(container)
            port.container_dwelling.completed_list.append(container)
