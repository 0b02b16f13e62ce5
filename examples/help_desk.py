"""A SimPy model that calls for its decisions: heuray train examples/help_desk.py --seconds 30"""

import simpy

features = ("work", "weight", "slack", "waiting")
rules = {"earliest-due": "slack + work", "weighted-shortest": "work / weight"}


def simulate(decide, rng, tickets=60, agents=2, load=0.95):
    """Tickets arrive at random, and an agent who is free takes one. Late ones are fined."""
    env, queue, fines = simpy.Environment(), [], []
    arrived = simpy.Container(env)

    def arrivals():
        for _ in range(tickets):
            yield env.timeout(rng.exponential(5 / (agents * load)))
            work, weight = rng.uniform(1, 9), rng.choice([1, 2, 5])
            queue.append((work, weight, env.now + work * rng.uniform(1, 4)))
            yield arrived.put(1)

    def agent():
        while True:
            yield arrived.get(1)
            rows = [(work, weight, due - env.now - work, len(queue)) for work, weight, due in queue]
            work, weight, due = queue.pop(decide(rows))
            yield env.timeout(work)
            fines.append(weight * max(0, env.now - due))

    for process in (arrivals(), *(agent() for _ in range(agents))):
        env.process(process)
    env.run()
    return {"cost": sum(fines), "on_time": fines.count(0) / tickets}
