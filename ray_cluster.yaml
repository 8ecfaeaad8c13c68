# Rackmill on AWS: a small head, with CPU and GPU workers that scale from zero and back.
# docs/guide-cluster.md goes from nothing to a running job and back to no bill. Run `ray up` from this
# folder. Ray's validation accepts this file, but it has never been run on AWS.
cluster_name: rackmill
auth_mode: token
max_workers: 11
upscaling_speed: 10
idle_timeout_minutes: 2

# Ray's own security group opens SSH to the world, and every other port to the cluster alone.
provider:
  type: aws
  region: us-east-2
  availability_zone: us-east-2a,us-east-2b,us-east-2c
  cache_stopped_nodes: false  # a stopped node's disk still costs money

auth:
  ssh_user: ubuntu

setup_commands:
  - &update sudo apt-get -o DPkg::Lock::Timeout=600 update -qq
  - &tools sudo apt-get -o DPkg::Lock::Timeout=600 install -y -qq g++ python3-dev python3-venv tmux
  - &environment python3 -m venv ~/venv
  - SKBUILD_CMAKE_DEFINE=EVERY_CPU=OFF ~/venv/bin/pip install --quiet "$HOME/rackmill[cluster,nets]" ray==2.61.0
  - &activate grep -q venv/bin/activate ~/.bashrc || echo 'source ~/venv/bin/activate' >> ~/.bashrc
head_setup_commands: []
worker_setup_commands: []

head_node_type: head
available_node_types:
  head:
    max_workers: 0
    resources: {CPU: 0}  # its cores are for the commands that drive jobs
    node_config:
      InstanceType: m7a.xlarge
      # One image for all, since Ray needs the same Python on every node.
      ImageId: &image resolve:ssm:/aws/service/deeplearning/ami/x86_64/base-oss-nvidia-driver-gpu-ubuntu-24.04/latest/ami-id
      IamInstanceProfile: {Name: rackmill-head}
      InstanceInitiatedShutdownBehavior: terminate  # or its disk would stay, and cost
      BlockDeviceMappings: &disk
        - DeviceName: /dev/sda1
          Ebs: {VolumeSize: 150, VolumeType: gp3, DeleteOnTermination: true}

  cpu:
    min_workers: 0
    max_workers: 10
    # Jobs ask for cpu_node too, so a shortage of these never starts a GPU node in their place.
    resources: {CPU: 192, cpu_node: 1}
    node_config:
      InstanceType: c7a.48xlarge
      ImageId: *image
      IamInstanceProfile: {Name: rackmill-worker}
      InstanceInitiatedShutdownBehavior: terminate
      # A worker whose set-up never ends shuts itself down. Its watchdog calls this off.
      UserData: &deadline |
        #!/bin/sh
        shutdown -h +45
      InstanceMarketOptions: {MarketType: spot}
      BlockDeviceMappings: *disk

  gpu:
    min_workers: 0
    max_workers: 1
    resources: {CPU: 192, GPU: 8, "accelerator_type:B200": 1}
    # These take the place of setup_commands.
    worker_setup_commands:
      - *update
      - *tools
      - *environment
      - SKBUILD_CMAKE_DEFINE=EVERY_CPU=OFF ~/venv/bin/pip install --quiet "$HOME/rackmill[cluster,nets,train]" ray==2.61.0 torch==2.13.0
      - *activate
    node_config:
      InstanceType: p6-b200.48xlarge
      ImageId: *image
      IamInstanceProfile: {Name: rackmill-worker}
      InstanceInitiatedShutdownBehavior: terminate
      UserData: *deadline
      BlockDeviceMappings: *disk
      # B200s are seldom free on demand. To use a Capacity Block, name it here, list only its zone
      # above, and give jobs --wait-minutes 60.
      # InstanceMarketOptions: {MarketType: capacity-block}
      # CapacityReservationSpecification:
      #   CapacityReservationTarget: {CapacityReservationId: cr-0123456789abcdef0}

file_mounts:
  ~/rackmill: .
rsync_exclude: ["**/.git"]
rsync_filter: [.gitignore]

# A 192-core node runs out of threads and files at the usual limits.
head_start_ray_commands:
  - ray stop
  - >-
    ulimit -n "$(ulimit -Hn)" -u "$(ulimit -Hu)";
    ray start --head --port=6379 --dashboard-host=127.0.0.1 --disable-usage-stats
    --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - >-
    ulimit -n "$(ulimit -Hn)" -u "$(ulimit -Hu)";
    ray start --address=$RAY_HEAD_IP:6379
  - setsid nohup ~/rackmill/scripts/shut-down-when-orphaned > /dev/null 2>&1 < /dev/null & disown
