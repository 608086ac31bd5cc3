# Each target sets up what it needs in .venv. Choose the interpreter with PYTHON=python3.13.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready
# The tests start hundreds of processes, which would each compile the source anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-cloud simulate kills failover corpus benchmark types store-fixture fuzz lint format lock

demo: $(READY) ## Deploy the example to the sandbox, with its state in .demo
	HOTPLATE_HOME=.demo $(BIN)/hotplate up web -t examples/web.yaml --cloud sandbox --yes
	@echo
	@echo "Next: HOTPLATE_HOME=.demo $(BIN)/hotplate show web   (or events web, or down web)"

test: $(READY) ## Run the tests, on the sandbox
	$(BIN)/pytest -n auto --dist worksteal $(ARGS)

test-cloud: $(READY) ## Run the suites that call a cloud on the real one that OS_CLOUD names
	@test -n "$$OS_CLOUD" || { echo "Set OS_CLOUD to a project that nothing else is using."; exit 2; }
	$(BIN)/pytest --real-cloud tests/contract tests/catalogue tests/cloud tests/tenancy tests/software tests/changes \
		tests/manual/test_operations.py $(ARGS)

simulate: $(READY) ## Run the simulator: SEEDS=0-9999, one seed for its trace, or crash-points
	$(BIN)/python -m tests.simulation $(or $(SEEDS),0-9999) $(ARGS)

kills: $(READY) ## SIGKILL real processes at work on the cloud that OS_CLOUD names: KILLS=50 SEED=1
	$(BIN)/python -m tests.kills $(if $(KILLS),--kills $(KILLS)) $(if $(SEED),--seed $(SEED))

failover: $(READY) ## Kill, freeze and restart three servers and their PostgreSQL, and time a takeover
	$(BIN)/python -m tests.failover $(ARGS)

corpus: $(READY) ## Validate and deploy the real templates in the folder CORPUS
	$(BIN)/python -m tests.corpus validate $(CORPUS)
	$(BIN)/python -m tests.corpus deploy $(CORPUS)

benchmark: $(READY) ## Time Hotplate beside Heat and OpenTofu. See docs/performance.md
	$(BIN)/python -m benchmarks $(ARGS)

types: $(READY) ## Write docs/types.md
	$(BIN)/python -m tests.catalogue.reference

fuzz: $(READY) ## Fuzz the HTTP API for SECONDS=60 on each store and auth. SEED repeats a run
	HOTPLATE_TEST_FUZZ_SECONDS=$(or $(SECONDS),60) HOTPLATE_TEST_FUZZ_SEED=$(SEED) \
		$(BIN)/pytest tests/fuzz -s $(ARGS)

store-fixture: $(READY) ## Write the home that later versions must open, after a new migration
	$(BIN)/python -m tests.store.formats $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(READY)
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

lock: $(READY) ## Pin the newest versions of all dependencies for development
	$(BIN)/uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 \
		--upgrade --no-header --no-annotate --quiet --output-file constraints.txt

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[dev]'
	touch $@
