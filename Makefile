PYTHON ?= python3
VENV ?= .venv
MODEL ?= examples/tiny_cnn.onnx
OUT ?= out
SEEDS ?= 0:10000
VARIANTS ?= 0:10
BIN := $(VENV)/bin

export OPENVINO_TELEMETRY_OPTOUT := 1

.PHONY: convert test test-genai lint test-constants test-random test-lookalikes test-devices test-detectors test-install test-population bench

convert: $(VENV)/.convert
	$(BIN)/python mo.py --input_model "$(MODEL)" --output_dir "$(OUT)" $(FLAGS)

test: $(VENV)/.develop
	$(BIN)/python -m pytest -q -n auto

lint: $(VENV)/.develop
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-random: $(VENV)/.develop
	MO_SEEDS=$(SEEDS) $(BIN)/python -m pytest -q -n auto unit_tests/random_graphs

test-lookalikes: $(VENV)/.develop
	MO_VARIANTS=$(VARIANTS) $(BIN)/python -m pytest -q -n auto unit_tests/lookalikes

test-constants: $(VENV)/.develop
	$(BIN)/python -m pytest -q -n auto unit_tests/check_constant_inputs.py

test-devices: $(VENV)/.develop
	$(BIN)/python -m pytest -q -rs unit_tests/devices/check_*.py $(FLAGS)

test-detectors: $(VENV)/.develop
	$(BIN)/python -m pytest -q -rs unit_tests/detectors/check_*.py $(FLAGS)

test-genai: $(VENV)-genai/.installed
	$(VENV)-genai/bin/python -m pytest -q unit_tests/language/check_*.py $(FLAGS)

test-install: $(VENV)/.develop
	$(BIN)/python -m pytest -q -rs unit_tests/packaging/check_*.py

test-population: $(VENV)/.develop
	$(BIN)/python -m benchmarks.population $(FLAGS)

bench: $(VENV)/.develop
	$(BIN)/python -m benchmarks.zoo
	$(BIN)/python -m compileall -q mo extensions  # as pip has done for ovc
	$(BIN)/python -m benchmarks.compare --latency $(FLAGS)
	$(BIN)/python -m benchmarks.compare --fp16 $(FLAGS)
	$(BIN)/python -m benchmarks.compression
	$(BIN)/python -m benchmarks.generation

$(VENV)/.convert: requirements_onnx.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --requirement requirements_onnx.txt
	$(BIN)/python -m compileall -q mo extensions
	touch $@

$(VENV)/.develop: $(VENV)/.convert pyproject.toml
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@

# GenAI pins its own release of OpenVINO.
$(VENV)-genai/.installed: requirements_onnx.txt pyproject.toml
	$(PYTHON) -m venv $(VENV)-genai
	$(VENV)-genai/bin/python -m pip install --quiet --editable '.[genai,verify]' pytest
	touch $@
