PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: install gensim run demo test lint bench translations

install: $(INSTALLED)

# PyPI's torch for Linux brings gigabytes of CUDA, so PyTorch's own CPU build is tried first.
# `make install TORCH_INDEX=` takes whatever pip finds, which is right for a computer with a GPU.
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu

$(INSTALLED): pyproject.toml recorder/pyproject.toml constraints.txt
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 15) and "homehum needs Python 3.15 or newer")'
	$(PYTHON) -m venv .venv
	$(if $(TORCH_INDEX),-$(BIN)/pip install -q --no-deps --retries 1 -r constraints.txt --index-url $(TORCH_INDEX))
	$(BIN)/pip install -q -c constraints.txt -e '.[agency,codecs,evaluate,dev]' -e recorder
	$(BIN)/python -m compileall -q app homehum migrations worker
	touch $@

# For the LDA baseline of `homehum evaluate`; needs a C++ compiler. gensim 4.4 has no wheel past Python 3.13,
# and the C files in its source are too old, so they are made anew. Its edit distance lacks the source for that.
gensim: .venv/gensim-built

.venv/gensim-built: $(INSTALLED)
	$(BIN)/pip download -q --no-deps --no-binary gensim -d .venv/source gensim==4.4.0
	tar -xzf .venv/source/gensim-4.4.0.tar.gz -C .venv/source --strip-components 1 --exclude '*.c' --exclude '*.cpp'
	sed -i '/fastss\|levenshtein/d' .venv/source/setup.py .venv/source/gensim/similarities/__init__.py
	CFLAGS='-O1 -g0' CXXFLAGS='-O0 -g0' $(BIN)/pip install -q .venv/source
	rm -r .venv/source
	touch $@

run: install
	$(BIN)/homehum serve $(ARGS)

demo: install
	$(BIN)/homehum demo $(ARGS)

test: install
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

translations: install
	$(BIN)/pybabel -q extract -F pyproject.toml --add-location=file --sort-by-file --no-wrap -o .venv/messages.pot .
	$(BIN)/pybabel -q update -i .venv/messages.pot -o translations/ja.po -l ja --no-wrap --no-fuzzy-matching \
		--ignore-obsolete --ignore-pot-creation-date

bench: install
	$(BIN)/python -m benchmarks.speed $(ARGS)
