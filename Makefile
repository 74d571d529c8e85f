# make demo, make test and make lint each set up .venv first.
# Open3D and rclpy have no build for a Python newer than the one in .python-version.
PYTHON ?= $(shell command -v python$$(cat .python-version) || echo python3)
VENV ?= .venv
# cpu leaves out CUDA, which is 4 GB. It takes PyTorch from that project's own index.
TORCH ?= cuda
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu
BIN := $(abspath $(VENV))/bin
INSTALL := tools/pip_install.sh "$(BIN)/python"
SYSTEM := g++ python3-dev python3-venv libegl1 libgl1 libgomp1 libusb-1.0-0 libx11-6

# The environment has its own rclpy, so a sourced ROS install stays out of it, and DDS on loopback.
unexport AMENT_PREFIX_PATH CMAKE_PREFIX_PATH COLCON_PREFIX_PATH PYTHONPATH RMW_IMPLEMENTATION
unexport PYTHONDONTWRITEBYTECODE ROS_DISTRO _ROS_WHEELS_BOOTSTRAP_COMPLETE
unexport $(if $(ROS_DISTRO),LD_LIBRARY_PATH)
export ROS_AUTOMATIC_DISCOVERY_RANGE := LOCALHOST
export PATH := $(BIN):$(PATH)

# Freed memory is kept for reuse, in huge pages, which halves the page faults of array code.
MALLOC := hugetlb=1 mmap_threshold=33554432 trim_threshold=536870912 top_pad=67108864
REUSING := GLIBC_TUNABLES=$(subst $() ,:,$(addprefix glibc.malloc.,$(MALLOC)))

.PHONY: system setup demo test test-mapping test-rest test-nodes lint colcon lock
setup: $(VENV)/.ready

system:
	tools/apt_install.sh $(SYSTEM)

demo: setup
	scene-graph demo

# The nodes' tests mostly wait on the clock, so the others run beside them, at a lower priority.
test: setup
	$(if $(ARGS),pytest $(ARGS),$(MAKE) --no-print-directory --jobs 3 --output-sync test-nodes test-mapping test-rest)

MAPPING := test/cli test/evaluation test/localization test/mapping
ASIDE := $(REUSING) OMP_NUM_THREADS=1 OPENCV_FOR_THREADS_NUM=1 nice -n 5
# Idle threads would otherwise spin on the cores that the other tests need.
NO_SPINNING := OMP_WAIT_POLICY=passive OPENBLAS_THREAD_TIMEOUT=4

test-mapping: setup
	$(ASIDE) pytest -p no:cacheprovider $(MAPPING)

test-rest: setup
	$(ASIDE) pytest $(addprefix --ignore ,test/nodes $(MAPPING))

test-nodes: setup
	$(NO_SPINNING) pytest -p no:cacheprovider test/nodes || [ $$? = 5 ]  # 5: there is no ROS here

lint: setup
	ruff check
	ruff format --check
	$(ASIDE) mypy
	lint-imports

# The build that a robot uses, here against the rclpy wheels. At the lowest priority, it takes
# the core that is idle while the last tests finish.
colcon: setup
	$(ASIDE) nice -n 14 tools/colcon_check.sh "$(abspath $(VENV))"

# Needs uv, which make setup installs.
lock:
	grep -hv '^#' cmake/wheels.txt cmake/build-wheels.txt \
	| sed 's/$$/; sys_platform == "linux" and platform_machine == "x86_64" and python_version < "3.15"/' \
	| uv pip compile --quiet --upgrade --universal --python-version 3.10 --no-header --no-annotate \
	  --group dev --output-file requirements.lock requirements.txt -

TORCH_AND_CUDA := '^(cuda-|nvidia-|triton=|torch=|torchvision=)'
.PHONY: messages prepare

$(VENV)/.libraries: requirements.lock
	$(MAKE) --no-print-directory system
	$(PYTHON) -m venv $(VENV)
	grep -Ev $(TORCH_AND_CUDA) requirements.lock > $(VENV)/rest.lock
	$(INSTALL) --requirement $(VENV)/rest.lock
	touch $@

$(VENV)/.torch: $(VENV)/.libraries
ifeq ($(TORCH),cpu)
	grep -E '^torch(vision)?==' requirements.lock > $(VENV)/torch.lock
	$(INSTALL) --index-url $(TORCH_INDEX) --requirement $(VENV)/torch.lock
else
	grep -E $(TORCH_AND_CUDA) requirements.lock > $(VENV)/torch.lock
	$(INSTALL) --requirement $(VENV)/torch.lock
endif
	touch $@

# The messages are built while PyTorch downloads and the kernels compile.
$(VENV)/.ready: $(VENV)/.libraries setup.py pyproject.toml CMakeLists.txt $(wildcard msg/* srv/*)
	$(MAKE) --no-print-directory --jobs 2 messages prepare
	touch $@

messages:
	@echo 'Compiling the messages, which takes about a minute'
	"$(BIN)/python" -m pip install --quiet --no-deps --no-build-isolation --editable .

prepare: $(VENV)/.torch
	$(REUSING) "$(BIN)/python" -m scene_graph_ros prepare
