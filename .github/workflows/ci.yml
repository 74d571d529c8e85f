name: CI
on: [push, pull_request]
permissions:
  contents: read

jobs:
  without-ros:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: make lint test

  ros:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        distro: [humble, jazzy, lyrical]
    container: ros:${{ matrix.distro }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          path: src/scene_graph_ros
      - name: Install
        run: |
          apt-get update
          apt-get install --yes python3-venv libegl1 libgl1 libgomp1 libusb-1.0-0 libx11-6 graphviz
          rosdep update
          rosdep install --from-paths src --ignore-src --default-yes
          python3 -m venv --system-site-packages /opt/venv
          # The distro's compiled modules need the NumPy that they were built against.
          python3 -c 'import numpy; print("numpy<2" if numpy.__version__ < "2" else "numpy")' > numpy.txt
          /opt/venv/bin/pip install -r numpy.txt -r src/scene_graph_ros/requirements.txt hypothesis 'pytest>=8'
      - name: Build
        run: |
          source /opt/ros/${{ matrix.distro }}/setup.bash
          colcon build
      - name: Test
        run: |
          source /opt/venv/bin/activate
          source install/setup.bash
          ros2 launch scene_graph_ros bag.launch.py --show-args
          PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest src/scene_graph_ros/test
