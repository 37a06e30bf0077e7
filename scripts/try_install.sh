#!/bin/sh
# A new user's first steps, away from the checkout: try_install.sh PYTHON BUILD_PYTHON [CONSTRAINTS]
set -eu
python=$1 builder=$2 root=$(pwd)
constraints=${3:+$root/$3}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset PYTHONPATH
export OMP_NUM_THREADS=1 ALLENNLP_CACHE_ROOT="$work/cache"

# Shows a step's output only if it fails.
step() {
    echo "  $*"
    "$@" > "$work/log" 2>&1 || { tail -n 30 "$work/log"; exit 1; }
}

try() (
    echo "From $1"
    mkdir "$work/try" && cd "$work/try"
    "$python" -m venv venv
    PATH="$work/try/venv/bin:$PATH"
    step pip install "$1" ${constraints:+-c "$constraints"}
    if pip show torch > /dev/null 2>&1; then exit 1; fi
    echo "  The light environment has $(du -s --apparent-size -B 1000000 venv | cut -f 1) MB."
    grep '^echo .* > [a-z]*\.md$' "$work/source/README.md" | sh
    step env ALLENNLP_CACHE_ROOT=cache HF_HOME=hub \
        allennlp-coverage check --source policy.md --text answer.md
    grep 'CONTRADICTED .*60' "$work/log"
    grep '  supported .*The refund' "$work/log"

    step pip install 'allennlp-coverage[train]' ${constraints:+-c "$constraints"}
    second="pip install --no-deps allennlp==2.10.1 allennlp-models==2.10.1"
    if ! pip show allennlp > /dev/null 2>&1; then
        allennlp-coverage init project 2>&1 | grep -F "$second"
    fi
    step $second
    step allennlp-coverage init project
    cd project
    diff -r -x '*.py' -x __pycache__ training_config "$work/source/training_config"
    data=training_config/demo/nli_test.tsv
    step allennlp train training_config/demo/esim.jsonnet -s run
    step allennlp evaluate run/model.tar.gz $data --output-file scores.json
    step allennlp predict run/model.tar.gz $data --use-dataset-reader --output-file answers.jsonl
    step allennlp-coverage explain run/model.tar.gz $data --output-file page.html
    grep '"accuracy"' scores.json
    grep -q '"coverage"' answers.jsonl
    grep -q 'Similarity matrix' page.html
    rm -rf "$work/try"
)

step git clone "$root" "$work/source"
step "$builder" -m build --outdir "$work/dist" "$work/source"
try "$work"/dist/*.whl
try "git+file://$root"
echo "Both installations work."
