# Rackmill on machines that you reach by SSH: a borrowed server, or any GPU rental.
# Fill in the addresses and the key, and run `ray up` from this folder; see docs/guide-cluster.md.
# Ray listens on every interface, so the machines need a private network or a firewall.
cluster_name: rackmill
auth_mode: token

provider:
  type: local
  head_ip: 10.0.0.1
  worker_ips: [10.0.0.2]  # [] for a single machine

auth:
  ssh_user: ubuntu
  ssh_private_key: ~/.ssh/id_ed25519  # it is copied to the head, which starts the workers

file_mounts:
  ~/rackmill: .
rsync_exclude: ["**/.git"]
rsync_filter: [.gitignore]

# Every machine needs rsync, a C++20 compiler and the same Python, 3.11 or later, with its headers.
setup_commands:
  - python3 -m venv ~/rackmill-venv
  - >-
    extras=cluster,nets torch=;
    if nvidia-smi > /dev/null 2>&1; then extras=$extras,train torch=torch==2.13.0; fi;
    ~/rackmill-venv/bin/pip install --quiet "$HOME/rackmill[$extras]" ray==2.61.0 $torch
  - >-
    grep -q rackmill-venv ~/.bashrc ||
    echo 'source ~/rackmill-venv/bin/activate' >> ~/.bashrc
head_setup_commands: []
worker_setup_commands: []

# Under Ray's newer autoscaler, this provider's workers never join.
head_start_ray_commands:
  - ray stop
  - >-
    ulimit -n "$(ulimit -Hn)" -u "$(ulimit -Hu)";
    RAY_enable_autoscaler_v2=0 ray start --head --port=6379 --dashboard-host=127.0.0.1
    --disable-usage-stats --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - >-
    ulimit -n "$(ulimit -Hn)" -u "$(ulimit -Hu)";
    ray start --address=$RAY_HEAD_IP:6379
