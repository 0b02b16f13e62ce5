"""The discrete-event simulator of a terminal, compiled with numba.

Its data:
    `model`           the input: the `Terminal`, which policies know, and the hidden `Future`
    `state`           what has happened so far, which is all that a policy may read
    `agenda`          the future event list, and the lines at the yard cranes

Its rules:
    `simulator`       the event loop
    `changes`         the transitions of the state, which live dispatch uses too
    `candidates`      which jobs a truck may be given
    `blocks`          which yard block a job with an open end gets
    `expectations`    expected durations, from the state alone
    `pauses`          time arithmetic around a crane's pauses
    `traffic`         outside trucks, and the noise in driving times

Its results:
    `metrics`         the measures and the cost of a shift
    `waits`           the cause of each wait of a quay crane
    `simpy_model`     a plain reference model, for tests and as the benchmark's baseline

Most functions here are kernels in the inner loop, so their form is chosen for speed. Where the
processor could not predict a branch, they multiply by a condition or join tests with `&` and `|`.
"""
