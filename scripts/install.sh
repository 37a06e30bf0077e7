#!/bin/sh
# Installs the project into a virtual environment: install.sh PYTHON VENV [CONSTRAINTS]
set -eu
python=$1 venv=$2 constraints=${3:-}

fail() {
    echo "$1" >&2
    exit 1
}

"$python" -c 'import sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null ||
    fail "Python 3.10 or later is needed, and '$python' is missing or older. Name one: make install PYTHON=python3.11"
"$python" -m venv "$venv" ||
    fail "'$python' cannot make a virtual environment. On Debian and Ubuntu: apt install python3-venv"

# uv is faster. It reads none of pip's settings, so it is used only where someone has installed it.
install() {
    if command -v uv > /dev/null; then
        uv pip install --python "$venv/bin/python" "$@"
    else
        "$venv/bin/python" -m pip install "$@"
    fi
}

# jsonnet comes first: it is the one package that may have to be compiled.
install jsonnet ${constraints:+-c "$constraints"} ||
    fail "jsonnet did not install. Where it has no wheel, it needs a C++ compiler, make and Python's headers. On Debian and Ubuntu: apt install build-essential python3-dev"
# On Python 3.10, AllenNLP's pins shut out a server of today's.
extras=$("$python" -c 'import sys; print("train,serve" if sys.version_info >= (3, 11) else "train")')
install -e ".[$extras,dev,documents,wordnet]" ${constraints:+-c "$constraints"}
# Python 3.10 has these two by now. Later Pythons need them without their outdated pins.
install --no-deps allennlp==2.10.1 allennlp-models==2.10.1

# Unless this folder exists, every `allennlp` command tries to download NLTK data that we never use.
mkdir -p "$venv/nltk_data/tokenizers/punkt"
