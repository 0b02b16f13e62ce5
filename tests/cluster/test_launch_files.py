from pathlib import Path

import kubernetes_validate
import pytest
import ray
import yaml
from ray.autoscaler._private.util import prepare_config, validate_config

import cluster

LAUNCH = Path(cluster.__file__).with_name("launch")


@pytest.mark.parametrize("name", ["own-machines", "aws"])
def test_launcher_files_fit_rays_schema(name):
    config = yaml.safe_load((LAUNCH / f"{name}.yaml").read_text())
    if name == "aws":  # filling in its defaults would need an AWS account
        config["cluster_synced_files"] = []
    validate_config(config if name == "aws" else prepare_config(config))
    with pytest.raises(Exception, match="file_mount"):
        validate_config(config | {"file_mount": {}})


def test_the_kuberay_jobs_pods_fit_kubernetes_schema():
    spec = yaml.safe_load((LAUNCH / "kuberay-job.yaml").read_text())["spec"]["rayClusterSpec"]
    for group in (spec["headGroupSpec"], *spec["workerGroupSpecs"]):
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}, **group["template"]}
        kubernetes_validate.validate(pod, "1.33", strict=True)
    assert spec["rayVersion"].rpartition(".")[0] == ray.__version__.rpartition(".")[0]


def test_aws_nodes_share_one_python_and_do_not_take_rays_old_machine_image():
    config = yaml.safe_load((LAUNCH / "aws.yaml").read_text())
    assert [key for key in config["docker"] if "image" in key] == ["image"]
    assert config["docker"]["image"].startswith(f"rayproject/ray:{ray.__version__[:4]}")
    assert all(each["node_config"]["ImageId"] for each in config["available_node_types"].values())


def test_aws_containers_are_given_a_gpu_exactly_where_ray_counts_one():
    config = yaml.safe_load((LAUNCH / "aws.yaml").read_text())
    docker = config["docker"]
    for name, node in config["available_node_types"].items():
        role = "head" if name == config["head_node_type"] else "worker"
        options = docker.get("run_options", []) + docker.get(f"{role}_run_options", [])
        assert ("--gpus all" in options) == ("GPU" in node["resources"])


def test_the_kuberay_job_offers_a_gpu_and_starts_without_one():
    spec = yaml.safe_load((LAUNCH / "kuberay-job.yaml").read_text())["spec"]["rayClusterSpec"]
    replicas_with_gpu = [
        group.get("replicas", 1)
        for group in (spec["headGroupSpec"], *spec["workerGroupSpecs"])
        if "nvidia.com/gpu" in group["template"]["spec"]["containers"][0]["resources"]["limits"]
    ]
    assert replicas_with_gpu == [0]
