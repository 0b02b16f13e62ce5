"""Place pods on a cluster's GPUs, as in Weng and others (2023), on Alibaba's trace.

heuray train examples/suite/gpu_cluster.py --set folder=DATA/gpu_cluster --set trace=default

Pods are drawn from the trace's list until they ask for 130% of the GPUs, and never leave. A pod
that fits anywhere must be placed. The cost is the share of the GPUs left unallocated, in percent.
"""

from pathlib import Path
from typing import ClassVar, NamedTuple

import numpy as np
import pandas as pd

from sim.decisions import CompiledProblem, kernel

WHOLE, SLOTS = 100, 8  # a GPU is counted in hundredths, and a node has up to eight
MOST_CORES = 128

fast = kernel(allocates=False, boundscheck=False, forceinline=True)


class Cluster(NamedTuple):
    pods: np.ndarray  # in order of arrival: thousandths of a core, MiB, and hundredths of a GPU
    free: np.ndarray  # by node: the same three, and its number of wholly free GPUs
    gaps: np.ndarray  # (node, slot): what is free on each GPU
    fits_share: np.ndarray  # (cores, gap): the chance that a pod takes one GPU and fits in those
    fits_many: np.ndarray  # (cores, free GPUs): the same for a pod that takes several
    cpu_per_gpu: float  # that pods ask for
    capacity: int
    counts: np.ndarray  # the pods seen, the GPU allocated, and the pods placed

    @fast
    def observe(self, observation, mask):
        """A candidate is a GPU of a node. One that equals the one before it is left out."""
        while self.counts[0] < len(self.pods):
            cpu, memory, gpu = self.pods[self.counts[0]]
            fits = False
            for node, free in enumerate(self.free):
                if free[0] < cpu or free[1] < memory or free[2] < gpu or _is_repeat(self, node):
                    continue
                for slot, gap in enumerate(self.gaps[node]):
                    if gpu == 0 or (gap >= min(gpu, WHOLE) and free[3] >= gpu // WHOLE):
                        mask[node * SLOTS + slot] = fits = True
                        _describe(self, node, slot, observation[node * SLOTS + slot])
                        if gpu == 0 or gap == WHOLE:  # all further slots are whole too
                            break
            if fits:
                return
            self.counts[0] += 1

    @fast
    def step(self, row):
        (node, slot), (cpu, memory, gpu) = divmod(row, SLOTS), self.pods[self.counts[0]]
        self.free[node, 0] -= cpu
        self.free[node, 1] -= memory
        self.free[node, 2] -= gpu
        for taken in range(slot, slot + (gpu + WHOLE - 1) // WHOLE):
            self.free[node, 3] -= self.gaps[node, taken] == WHOLE
            self.gaps[node, taken] -= min(gpu, WHOLE)
        unallocated_at_first = 0 if self.counts[2] else 100
        self.counts[0] += 1
        self.counts[1] += gpu
        self.counts[2] += 1
        return unallocated_at_first - 100 * gpu / self.capacity


@fast
def _is_repeat(cluster, node):
    own, before = cluster.free[node], cluster.free[max(0, node - 1)]
    is_unshared = own[2] == before[2] == own[3] * WHOLE == before[3] * WHOLE
    return node > 0 and is_unshared and own[0] == before[0] and own[1] == before[1]


@fast
def _describe(cluster, node, slot, row):
    cpu, memory, gpu = cluster.pods[cluster.counts[0]]
    cpu_free, memory_free, gpu_free, whole = cluster.free[node]
    gap = cluster.gaps[node, slot] if gpu else 0
    cores, cores_left = cpu_free // 1000, (cpu_free - cpu) // 1000
    whole_left = whole - (gpu + WHOLE - 1) // WHOLE if gap == WHOLE else whole
    # How much of its GPUs the next pod could use, before and after.
    usable = whole * WHOLE * cluster.fits_many[cores, whole]
    usable_left = whole_left * WHOLE * cluster.fits_many[cores_left, whole_left]
    for other, own in enumerate(cluster.gaps[node]):
        usable += own * cluster.fits_share[cores, own]
        if slot <= other < slot + (gpu + WHOLE - 1) // WHOLE:
            own -= min(gpu, WHOLE)
        usable_left += own * cluster.fits_share[cores_left, own]
    gap_left = gap - min(gpu, WHOLE)
    spare, spare_left = (
        cpu_free / cluster.cpu_per_gpu - gpu_free,
        (cpu_free - cpu) / cluster.cpu_per_gpu - (gpu_free - gpu),
    )
    values = (
        cpu / 1000,
        gpu / WHOLE,
        (cpu_free - cpu) / 1000,
        (memory_free - memory) / 1024,
        (gpu_free - gpu) / WHOLE,
        float(whole_left),
        1.0 if gap == WHOLE else 0.0,
        gap_left / WHOLE,
        cluster.fits_share[MOST_CORES, gap_left],
        (usable - usable_left - gpu) / WHOLE,
        spare_left / WHOLE,
        (min(0.0, spare) - min(0.0, spare_left)) / WHOLE,
        cluster.counts[1] / cluster.capacity,
    )
    for index, value in enumerate(values):
        row[index] = value


class GpuCluster(CompiledProblem):
    features = (
        "pod_cores",
        "pod_gpus",
        "cores_left",  # on the node, with the pod placed
        "memory_left",
        "gpus_left",
        "whole_gpus_left",
        "opens_gpu",  # whether it takes a GPU that was wholly free
        "gap_left",  # on the GPU that it takes
        "gap_chance",  # that the next pod fits there
        "fragmentation",  # the rise in the GPU that the next pod could not use
        "spare_cores",  # beyond what the node's GPUs will need, in GPUs' worth
        "stranded",  # the rise in the GPUs that will lack cores
        "allocated",  # the share of the whole cluster, so far
    )
    rules: ClassVar = {
        "fgd": "fragmentation",  # Fragmentation Gradient Descent
        "best-fit": "cores_left / 128 + gpus_left / 8 + gap_left / 1e6",
    }

    def __init__(self, folder, trace="default", share=0.1):
        """Training is quicker on a `share` of the nodes."""
        nodes = pd.read_csv(Path(folder, "openb_node_list_gpu_node.csv"))
        pods = pd.read_csv(Path(folder, f"openb_pod_list_{trace}.csv"))
        self.nodes = np.c_[nodes.cpu_milli, nodes.memory_mib, nodes.gpu * WHOLE, nodes.gpu]
        self.pods = np.c_[pods.cpu_milli, pods.memory_mib, pods.num_gpu * pods.gpu_milli // 10]
        self.size = round(share * len(nodes))
        self.most_candidates = SLOTS * self.size
        cores, gpu = np.ceil(self.pods[:, 0] / 1000), self.pods[:, 2]
        self.fits_share = _chances(cores, np.where(gpu > 0, gpu, np.inf), WHOLE)
        self.fits_many = _chances(cores, np.where(gpu > WHOLE, gpu // WHOLE, np.inf), SLOTS)

    def reset(self, rng):
        nodes = self.nodes[rng.permutation(len(self.nodes))[: self.size]]
        nodes = nodes[np.lexsort(nodes.T)]
        capacity, (cpu, _, gpu) = nodes[:, 2].sum(), self.pods.mean(axis=0)
        pods = self.pods[rng.integers(len(self.pods), size=int(2 * capacity / gpu))]
        pods = pods[pods[:, 2].cumsum() <= 1.3 * capacity]
        gaps = WHOLE * (np.arange(SLOTS)[::-1] < nodes[:, 3:])
        chances = self.fits_share, self.fits_many
        return Cluster(pods, nodes, gaps, *chances, cpu / gpu, capacity, np.zeros(3, np.int64))


def _chances(cores, needs, most):
    """For each number of cores and each amount, the share of pods that need no more of either."""
    edges = np.arange(MOST_CORES + 2) - 0.5, np.arange(most + 2) - 0.5
    return np.histogram2d(cores, needs, edges)[0].cumsum(axis=0).cumsum(axis=1) / len(cores)
