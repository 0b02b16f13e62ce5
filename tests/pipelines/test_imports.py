import subprocess
import sys
from graphlib import TopologicalSorter

import grimp
import pytest


def test_pipelines_has_no_import_cycle():
    graph = grimp.build_graph("pipelines", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports)


def test_the_command_starts_with_no_heavy_library():
    heavy = {"numba", "pandas", "ray", "scipy", "torch"}
    code = f"import sys, pipelines.cli; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("problem", ["matching", "terminal", "tours", "exams", "rides"])
@pytest.mark.slow
def test_a_problems_commands_start_without_pandas_or_arrow(problem):
    heavy = {"pandas", "pyarrow", "ray", "torch"}
    code = f"import sys, pipelines.{problem}.commands; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
