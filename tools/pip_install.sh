#!/bin/sh
# Installs exactly the listed packages: pip_install.sh PYTHON --requirement FILE
# uv takes a third of pip's time, but reads none of its settings. So pip does the work if those name
# another index, and also if uv fails.
python=$1
shift
if ! "$python" -m pip config list | grep -q '[.]index-url=' &&
    "$python" -m pip install --quiet "$(grep '^uv==' "$(dirname "$0")/../requirements.lock")" &&
    "$python" -m uv pip install --python "$python" --no-deps "$@"; then
    exit 0
fi
exec "$python" -m pip install --no-deps --no-compile "$@"
