PYTHON ?= python3
CLASSIC_PYTHON ?= python3.10
VENV ?= .venv
# Set it to nothing to take the newest libraries instead of the tested ones.
CONSTRAINTS ?= constraints.txt

BIN = $(VENV)/bin
PLUGIN = --include-package allennlp_coverage
DEMO = training_config/demo
DEMO_RUN = runs/demo

.PHONY: install demo pictures test lint test-classic test-slurm test-manual test-install

install: $(VENV)/installed

$(VENV)/installed: setup.cfg $(CONSTRAINTS)
	sh scripts/install.sh "$(PYTHON)" "$(VENV)" "$(CONSTRAINTS)"
	touch $@

# The model is tiny: more threads gain nothing, and on a busy machine they wait for each other.
demo: export OMP_NUM_THREADS = 1
demo: install
	@mkdir -p runs
	@echo "Training, evaluating and predicting. AllenNLP's log goes to $(DEMO_RUN).log."
	@( $(BIN)/allennlp train $(DEMO)/esim.jsonnet -s $(DEMO_RUN) --force $(PLUGIN) && \
	   $(BIN)/allennlp evaluate $(DEMO_RUN)/model.tar.gz $(DEMO)/nli_test.tsv \
	       --output-file $(DEMO_RUN)/test_metrics.json $(PLUGIN) && \
	   $(BIN)/allennlp predict $(DEMO_RUN)/model.tar.gz $(DEMO)/nli_test.tsv \
	       --use-dataset-reader --silent --output-file $(DEMO_RUN)/predictions.jsonl $(PLUGIN) \
	 ) > $(DEMO_RUN).log 2>&1 || { tail -n 20 $(DEMO_RUN).log; exit 1; }
	@$(BIN)/python $(DEMO)/show_results.py $(DEMO_RUN)

# It needs Chromium, and the default checker.
pictures: install
	$(BIN)/python benchmarks/screenshot.py

# The core's tests run apart, to show that they need no torch. A file's tests share what it trains,
# so one worker takes a whole file. Files go out by name, which starts the longest tests early.
IN_PARALLEL = --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

test: install
	$(BIN)/python -m pytest $(IN_PARALLEL) tests/core
	$(BIN)/python -m pytest $(IN_PARALLEL) --ignore tests/core

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy allennlp_coverage benchmarks $(DEMO)

test-slurm: install
	sh scripts/with_slurm.sh $(BIN)/python -m pytest tests/study/test_slurm.py

# Runs the manual's examples in a real shell. It downloads the pretrained models that they name.
test-manual: install
	$(BIN)/python -m pytest --numprocesses 2 -m installs tests/manual

# Installs an export's small environment, the frameworks of the manual, a wheel, and the last commit
# by its git URL, each from nothing. It also downloads and tries the checker `multilingual`.
test-install: install
	$(BIN)/python -m pytest -m installs tests/export tests/core/checking/test_frameworks.py \
		tests/core/runtime/test_multilingual_checker.py
	sh scripts/try_install.sh "$(PYTHON)" $(BIN)/python "$(CONSTRAINTS)"

test-classic:
	$(MAKE) test PYTHON="$(CLASSIC_PYTHON)" VENV=.venv-classic
