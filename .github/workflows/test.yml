name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  ROS_AUTOMATIC_DISCOVERY_RANGE: LOCALHOST

defaults:
  run:
    shell: bash

jobs:
  wheels:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        python: ["3.10", "3.13"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: make test

  colcon:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        distro: [jazzy, kilted]
    container:
      image: ros:${{ matrix.distro }}
      options: --init --shm-size 1g  # --init reaps the processes that tests orphan
    env:
      PRSRL_REQUIRE_LAUNCH: "1"  # a launch test that would skip fails instead
    steps:
      - uses: actions/checkout@v4
        with:
          path: src/prsrl_ros
      - name: Install dependencies
        run: |
          apt-get update
          rosdep update --rosdistro "$ROS_DISTRO"
          rosdep install --from-paths src --ignore-src -y
      - name: Build
        run: |
          # shellcheck source=/dev/null
          source "/opt/ros/$ROS_DISTRO/setup.bash"
          colcon build --event-handlers console_direct+
      - name: Test
        run: |
          source install/setup.bash
          colcon test --event-handlers console_direct+ --return-code-on-test-failure --pytest-args -rs
          colcon test-result --verbose
      - name: Record without and with the mcap library, and open each bag with ROS 2
        run: |
          source install/setup.bash
          record() {
            ros2 launch prsrl_ros helicopter.launch.py episodes:=2 steps:=50 record:=true "out:=$1"
            ros2 bag info "$1/bag" | tee "$1.info"
            # Each episode has 50 steps and a first observation.
            grep -E 'Topic: /recorded/observation .*Count: 102 ' "$1.info"
          }
          python3 -c "import importlib.util; assert not importlib.util.find_spec('mcap')"
          record without_mcap
          apt-get install -y python3-pip
          python3 -m pip install --user --break-system-packages "mcap>=1.7"
          record with_mcap
