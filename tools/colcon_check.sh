#!/bin/bash
# Builds the package with colcon against the rclpy wheels of an environment, and runs the result.
set -e
venv=$1 source=$(realpath "$(dirname "$0")/..") work=${2:-$(mktemp -d)}
[ -n "$2" ] || trap 'rm -rf "$work"' EXIT
export AMENT_PREFIX_PATH=$venv CMAKE_PREFIX_PATH=$venv
LD_LIBRARY_PATH=$(printf '%s:' "$venv"/lib/*/site-packages/ros_*.libs)$venv/lib
export LD_LIBRARY_PATH
mkdir -p "$work" && cd "$work"
colcon build --event-handlers console_direct- --paths "$source" --cmake-args -GNinja \
    -DBUILD_TESTING=OFF -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 \
    "-DPython3_EXECUTABLE=$venv/bin/python"
source install/setup.bash
install/scene_graph_ros/lib/scene_graph_ros/mapper --help >/dev/null
python -c '
import sys
from scene_graph_ros import msg
from scene_graph_ros.nodes import convert
from scene_graph_ros.sim.rooms import make_room
from rclpy.serialization import serialize_message
assert msg.__file__.startswith(sys.argv[1]), msg.__file__
print(len(serialize_message(convert.graph_message(make_room(0).graph()))), "bytes of graph")
' "$(pwd -P)/install"
