PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test check test-agents test-semantic test-team bench soak fuzz limits wheels lock tmux sandbox

demo: tmux sandbox $(BIN)/cockpit
	$(BIN)/cockpit demo

test: tmux sandbox $(BIN)/cockpit
	$(BIN)/pytest -n 4 --dist worksteal $(ARGS)

check: $(BIN)/cockpit
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-agents: tmux sandbox $(BIN)/cockpit
	$(BIN)/python -m tests.real_agents.rig $(ARGS)

# The extra goes in a folder of its own: installed in the environment, it would make every test embed.
test-semantic: $(BIN)/cockpit
	$(BIN)/uv pip install --quiet --python $(BIN)/python --target .venv/semantic --extra semantic -r pyproject.toml \
		--constraint requirements.lock
	PYTHONPATH=.venv/semantic $(BIN)/pytest -s tests/semantic $(ARGS)

test-team: tmux $(BIN)/cockpit
	@sh .ci/need-postgres
	$(BIN)/pytest -n 2 tests/team $(ARGS)

bench: tmux sandbox $(BIN)/cockpit
	$(BIN)/python -m tests.bench $(ARGS)

soak: tmux $(BIN)/cockpit
	$(BIN)/python -m tests.soak $(ARGS)

fuzz: $(BIN)/cockpit
	$(BIN)/python -m tests.fuzz $(ARGS)

limits: $(BIN)/cockpit
	$(BIN)/pytest tests/limits $(ARGS)

wheels: $(BIN)/cockpit
	$(BIN)/python -m tests.wheels

lock: $(BIN)/cockpit
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --extra dev --no-header --no-annotate \
		pyproject.toml --output-file requirements.lock

tmux:
	@sh .ci/need tmux

# macOS has its own sandbox. Without one, the cockpit asks before each command, and the tests that need it are skipped.
sandbox:
	@[ "$$(uname)" != Linux ] || sh .ci/need bwrap bubblewrap || echo "Going on without a sandbox." >&2

$(BIN)/cockpit: requirements.lock pyproject.toml
	@sh .ci/make-venv $(PYTHON)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --requirement requirements.lock
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --no-deps --editable .
	@touch $@
