PYTHON ?= python3
BIN := .venv/bin
REGRESS ?= $(BIN)/regress

.PHONY: run test lint docs bench accuracy test-cluster clean
.DELETE_ON_ERROR:

run: .venv/installed
	@$(BIN)/regress < testdata/data.txt

test: .venv/dev
	$(BIN)/pytest

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict regress

docs: .venv/installed
	$(BIN)/python -m regress.cli.manpage > regress/docs/regress.1

# A table to its coefficients, as in `make testdata/data.coef`. Bad data leaves no target behind.
%.coef: %.txt | .venv/installed
	$(REGRESS) < $< > $@

# Needs a C++ compiler and 7 GB of disk. CASES chooses some by a word of their names. RSCRIPT is an R with fixest.
bench: .bench/installed
	.bench/bin/pip install -q --no-deps --force-reinstall .
	.bench/bin/python tests/bench/run.py .bench .bench/bin/regress $(CASES)
	$(if $(CASES),,.bench/bin/python tests/bench/pairs.py .bench .bench/bin/regress)
	$(if $(CASES),,.bench/bin/python tests/bench/serial.py .bench)
	$(if $(CASES),,.bench/bin/python tests/bench/api.py)

accuracy: .venv/installed
	@test -d "$(NIST)" || { echo "give the folder of NIST's .dat files: make accuracy NIST=FOLDER" >&2; exit 2; }
	@$(BIN)/python tests/bench/accuracy.py "$(NIST)"

test-cluster: .venv/dev
	@command -v parallel > /dev/null || { echo "test-cluster needs GNU parallel (Debian: parallel)" >&2; exit 2; }
	@command -v java > /dev/null || { echo "test-cluster needs Java 17 or 21 (Debian: default-jre-headless)" >&2; exit 2; }
	$(MAKE) .cluster/installed
	$(BIN)/pytest -m cluster

clean:
	rm -rf .venv .bench .cluster dist testdata/*.coef

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e .
	$(BIN)/python -m compileall -q regress
	@touch $@

.venv/dev: .venv/installed
	$(BIN)/pip install -q -e '.[dev]'
	@touch $@

.bench/installed: pyproject.toml
	$(PYTHON) -m venv .bench
	.bench/bin/pip install -q . polars duckdb pandas pyarrow statsmodels polars-ds
	@touch $@

.cluster/installed:
	$(PYTHON) -m venv .cluster
	.cluster/bin/pip install -q pyspark
	@touch $@
