"""heuray's live dispatcher as a contestant in the port of the Winter Simulation Conference 2025."""

import pandas as pd
from port_simulation.entity.agv import AGV
from strategy_making.decision_maker_heuristic import DecisionMaker

from pipelines import Dispatcher, terminal


class Heuray(DecisionMaker):
    def __init__(self, port, policy="auto"):
        super().__init__(port)
        self.blocks = {block.cp.id: block for block in port.yard_blocks}
        self.waiting, self.carried = {}, {}  # containers by their task, and tasks by their truck
        nodes = [(qc.cp.id, "quay", 110, 0, None) for qc in port.qcs]
        nodes += [("depot", "depot", 1, 0, None)]
        nodes += [(name, "yard", 90, 0, block.capacity) for name, block in self.blocks.items()]
        layout = pd.DataFrame(nodes, columns=["node", "kind", "service_s", "handover_s", "room"])
        points = [each.cp for each in (*port.qcs, port.qcs[0], *port.yard_blocks)]
        drives_s = [[AGV.calculate_distance(a, b) / AGV.speed for b in points] for a in points]
        travel = pd.DataFrame(drives_s, layout.node, layout.node)
        problem = terminal.load(None, layout, len(port.agvs), travel=travel, swap_window=3)
        self.dispatcher = Dispatcher(problem, policy)
        for agv in port.agvs:
            self.report_idle(agv)
        port.agv_being_idle.on_start += self.report_idle
        port.agv_delivering_to_quay_side.on_start += lambda agv: self.send("service_ended", agv)

    def send(self, event, agv=None, **fields):
        fields["time_s"] = (self.wsc_port.clock_time - self.wsc_port.start_time).total_seconds()
        fields |= {"truck": 1 + self.wsc_port.agvs.index(agv)} if agv else {}
        fields |= {"task": self.carried[agv]} if event == "service_ended" else {}
        reply = self.dispatcher.handle({"event": event, **fields})
        assert reply["ok"], reply
        return reply

    def report_idle(self, agv, wants_task=False):
        node, task = agv.current_location.id, self.carried.pop(agv, None)
        return self.send("truck_idle", agv, node=node, finished=task, wants_task=wants_task)

    def customeized_allocated_agvs(self, box):
        idle, task = self.wsc_port.agv_being_idle, f"{box.id} {box.in_discharging}"
        if is_new := task not in self.waiting:
            self.waiting[task], new = box, {"task": task, "source": box.current_location.id}
            if not box.in_discharging:
                new.update(source=box.block_stacked.cp.id, destination=self.determine_qc(box).cp.id)
            self.send("tasks_added", tasks=[new])
        for agv in idle.completed_list[-1:]:
            reply = self.send("truck_wanted", task=task) if is_new else self.report_idle(agv, True)
            agv = self.wsc_port.agvs[int(reply["truck"]) - 1]
            self.carried[agv], chosen = reply["task"], self.waiting.pop(reply["task"])
            idle.containers_pending.sort(key=lambda each: each is not chosen)
            return agv

    def customeized_determine_yard_block(self, agv):
        self.send("service_ended", agv)
        return self.blocks[self.send("block_wanted", agv)["destination"]]
