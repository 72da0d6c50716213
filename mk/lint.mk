# `make lint` judges; `make format` mends what a formatter can.
C_FILES := $(wildcard zkadmin/*/*.[ch] zkadmin/*/*/*.[ch] tests/*/*.[ch] scripts/dev/*/*.[ch])
with_shebang = $(shell grep -rlE -m1 '^#!.*$(1)' scripts compat .ci)
SHELL_FILES = $(sort $(call with_shebang,sh$$) $(wildcard scripts/*.bash))
PYTHON_PROGRAMS = $(filter-out %.py,$(call with_shebang,python3?$$))
# How many states the analyzer explores in one function. `make soak` goes deeper.
ANALYZER_NODES ?= 6000
TIDY_DIR := $(BUILD)/tidy-$(ANALYZER_NODES)
TIDY_MARKS := $(patsubst %.c,$(TIDY_DIR)/%.ok,$(filter %.c,$(C_FILES)))

.PHONY: lint lint-format lint-layers lint-shell lint-python lint-tidy lint-apaches-client format

lint: own-client
	@scripts/setup lint
	@$(SUBMAKE) lint-format lint-layers lint-shell lint-python lint-tidy lint-apaches-client

# No test links Apache's own library with SASL and TLS, so at least compile the code for it.
lint-apaches-client:
	@$(COMPILE) -UOWN_ZOOKEEPER_CLIENT -fsyntax-only zkadmin/zk/handle.c

lint-format:
	@clang-format --dry-run --Werror $(C_FILES)

lint-layers: all
	scripts/dev/check-layers $(BUILD)/obj/zkadmin

lint-shell:
	shellcheck $(SHELL_FILES)

lint-python:
	$(PYTHON) -m ruff check -q . $(PYTHON_PROGRAMS)
	$(PYTHON) -m ruff format -q --check . $(PYTHON_PROGRAMS)
	$(PYTHON) -m mypy --scripts-are-modules $(shell find scripts -name '*.py') $(PYTHON_PROGRAMS)

lint-tidy: $(TIDY_MARKS)

$(TIDY_DIR)/%.ok: %.c .clang-tidy $(filter %.h,$(C_FILES))
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- -std=c11 $(PROJECT_CPPFLAGS) -Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_NODES) \
	    >$@.log 2>&1 || { cat $@.log; exit 1; }
	@mv $@.log $@

format:
	@scripts/setup lint
	@clang-format -i $(C_FILES)
	$(PYTHON) -m ruff format -q . $(PYTHON_PROGRAMS)
