import re

RUN = """
stages = ["exams"]
exams = {{ instances = ["school"], methods = ["default", "sr-gd"], trials = 2, steps = 2000 }}
ray = {{ address = "{}", workers = {}, wait_s = {} }}
"""


def run(cluster, workers, wait_s, expect=0):
    (cluster.laptop / "run.toml").write_text(RUN.format(cluster.address, workers, wait_s))
    return cluster.run("heuray", "run", "run.toml", "--out", f"with-{workers}", expect=expect)


def cpus(cluster):
    program = (
        f"import ray; ray.init('{cluster.address}'); "
        "print('CPUs:', ray.cluster_resources().get('CPU', 0))"
    )
    return float(re.search(r"CPUs: (\S+)", cluster.run("python", "-c", program))[1])


def test_nodes_are_started_for_the_workers_that_a_run_asks_for(scaling):
    assert cpus(scaling) == 0
    output = run(scaling, workers=2, wait_s=300)
    assert "Waiting for 2 CPUs for 2 workers: the cluster has" in output
    assert cpus(scaling) == 2
    assert (scaling.laptop / "with-2/report.html").exists()


def test_more_than_the_autoscaler_may_start_is_given_up_in_time(scaling):
    output = run(scaling, workers=3, wait_s=3, expect=2)
    assert "gave up after 3 s of waiting for 3 CPUs" in output
    assert not (scaling.laptop / "with-3").exists()
