# Machines of your own, reached over SSH. They need rsync, and all the same Python, to the
# patch: 3.11 to 3.14, with venv. If their python3 differ, name one that they share below.
# There is no container, so Ray finds each machine's GPUs by itself.
# Run `ray up` in a folder with dist/ (heuray's wheel) and study/ (your config and files).
cluster_name: heuray

provider:
  type: local
  head_ip: 192.0.2.10
  worker_ips: [192.0.2.11, 192.0.2.12]

auth:
  ssh_user: ubuntu
  ssh_private_key: ~/.ssh/id_ed25519

file_mounts:
  ~/heuray-dist: ./dist
  ~/study: ./study
  ~/.ray/auth_token: ~/.ray/auth_token  # made by: ray get-auth-token --generate

setup_commands:
  - test -d ~/heuray-venv || python3 -m venv ~/heuray-venv
  - grep -q heuray-venv ~/.bashrc || echo 'source ~/heuray-venv/bin/activate' >> ~/.bashrc
  - pip install --quiet ~/heuray-dist/heuray-*.whl
  - pip install --quiet --force-reinstall --no-deps ~/heuray-dist/heuray-*.whl

# Ray's default commands begin by ending every Ray on the machine, also other people's.
head_start_ray_commands:
  - >-
    ray health-check --address 127.0.0.1:6379 2> /dev/null ||
    ray start --head --port 6379 --disable-usage-stats
    --autoscaling-config ~/ray_bootstrap_config.yaml

worker_start_ray_commands:
  - ray start --address $RAY_HEAD_IP:6379 --disable-usage-stats
