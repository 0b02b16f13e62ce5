from pathlib import Path

from cluster import shipping


def test_a_node_without_the_drivers_files_runs_the_drivers_code(pool, tmp_path, monkeypatch):
    import ray

    def where():
        import sim.terminal

        return sim.terminal.__file__

    monkeypatch.setattr(shipping._our_code(), "root", tmp_path / "not there")
    found = Path(ray.get(ray.remote(num_cpus=0, max_calls=1)(shipping.shipped(where)).remote()))
    assert found.parents[2].name.startswith("heuray-")
    assert found.read_bytes() == Path(where()).read_bytes()
