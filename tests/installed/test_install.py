import json
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
PACKAGES = {"cluster", "data", "matching", "pipelines", "rl", "sim"}
SMALL_RUN = """
stages = ["terminal", "tsp", "exams"]
tsp = { learners = {}, methods = ["network", "nearest-neighbour"], test_instances = 20 }
exams = { instances = ["school"], methods = ["default"], trials = 2 }

[terminal]
policies = ["network"]
test_instances = 20
learners.gp = { generations = 2, population = 20 }
"""


def test_the_wheel_has_the_packages_and_their_weights_alone(wheel):
    with zipfile.ZipFile(wheel) as archive:
        files = [Path(name) for name in archive.namelist() if ".dist-info" not in name]
    assert {file.parts[0] for file in files} == PACKAGES
    weights = {file.stem for file in files if file.suffix == ".safetensors"}
    assert weights == {"dqn", "network", "pgn", "tours"}


def test_an_install_from_a_git_url_runs_with_the_shipped_weights(environment, wheel, study):
    environment.install("--force-reinstall", "--no-deps", f"git+{ROOT.as_uri()}")
    try:
        (study / "small.toml").write_text(SMALL_RUN)
        summary = json.loads(environment.run("heuray", "run", "small.toml", "--json", cwd=study))
        command = "heuray matching solve examples/files/costs.csv --method pgn --json"
        plan = json.loads(environment.run(*command.split(), cwd=study))
    finally:
        environment.install("--force-reinstall", "--no-deps", wheel)
    assert {"terminal", "tsp", "exams"} <= set(summary)
    assert "network" in (study / summary["report"]).read_text()
    assert plan["cost"] == 10
