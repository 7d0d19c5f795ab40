#!/usr/bin/env bash
# Gradescope runs this once, when it builds the image.
set -euo pipefail
root="${AUTOGRADER_ROOT:-/autograder}"

# minigan needs Python 3.11, and Ubuntu 22.04 has 3.10. Gradescope's own harness runs on the
# system's python3, so that is left alone.
find_python() {
    for python in ${AUTOGRADER_PYTHON:-python3 python3.13 python3.12 python3.11}; do
        if "$python" -c 'import sys, ensurepip; sys.exit(sys.version_info < (3, 11))' 2>/dev/null
        then
            echo "$python"
            return
        fi
    done
    return 1
}

if ! find_python; then
    export DEBIAN_FRONTEND=noninteractive
    apt-get update
    apt-get install -y python3.11 python3.11-venv || apt-get install -y python3-venv
fi
python="$(find_python)" || {
    echo "There is no Python 3.11 for this image. Choose Ubuntu 22.04 or later." >&2
    exit 1
}

"$python" -m venv "$root/venv"
"$root/venv/bin/python" -m pip install --no-cache-dir -r "$root/source/requirements.txt"
"$root/venv/bin/python" -m compileall -q "$root/source/minigan"
