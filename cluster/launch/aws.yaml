# On AWS: the learner and the driver on a GPU head node, and rollouts on CPU spot workers.
# Most learners use the GPU only with device = "cuda"; see docs/clusters.md before you pay for one.
# Run `ray up` in a folder with dist/ (heuray's wheel) and study/ (your config and files).
# Workers start on demand, so say how many you want:
#   ray submit aws.yaml job.py -- run study/config.toml --out results --workers 64
cluster_name: heuray
max_workers: 6
idle_timeout_minutes: 5

provider:
  type: aws
  region: us-east-1
  cache_stopped_nodes: false

auth:
  ssh_user: ubuntu

docker:
  container_name: heuray
  # One image, because Ray needs the same Python, to the patch, on every node. It needs no CUDA
  # of its own: torch's wheel brings that, and Docker adds the node's driver.
  image: rayproject/ray:2.61.0-py311
  # Ray's launcher shows a container no GPU by itself. Docker refuses this option on a node
  # without one, so repeat it as worker_run_options only if every worker has a GPU.
  head_run_options: [--gpus all]

head_node_type: learner
available_node_types:
  learner:
    resources: {CPU: 6, GPU: 1}  # two cores are left to the driver
    node_config:
      InstanceType: g5.2xlarge
      # Ray's default image is Ubuntu 18.04, whose driver is too old for torch's CUDA 13. Put here
      # your region's id of AWS's "Deep Learning Base OSS Nvidia Driver GPU AMI (Ubuntu 24.04)".
      ImageId: &image ami-REPLACE-ME
      BlockDeviceMappings:
        - DeviceName: /dev/sda1
          Ebs: {VolumeSize: 200}
  rollouts:
    min_workers: 0
    max_workers: 6
    resources: {CPU: 16}
    node_config:
      InstanceType: c7a.4xlarge
      ImageId: *image
      BlockDeviceMappings:
        - DeviceName: /dev/sda1
          Ebs: {VolumeSize: 200}
      InstanceMarketOptions: {MarketType: spot}  # a lost node's tasks are run again

file_mounts:
  ~/heuray-dist: ./dist
  ~/study: ./study
  ~/.ray/auth_token: ~/.ray/auth_token  # made by: ray get-auth-token --generate

setup_commands:
  - pip install --quiet ~/heuray-dist/heuray-*.whl
  - pip install --quiet --force-reinstall --no-deps ~/heuray-dist/heuray-*.whl
