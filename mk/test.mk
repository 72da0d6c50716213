# The demo and the tests. Set-up comes first and the rest in a second make, which then finds the compiler.
JOBS ?= $(shell nproc)
SUBMAKE = $(MAKE) --no-print-directory -j$(JOBS)
PYTEST = ZKADMIN=$(abspath $(BUILD))/zkadmin $(PYTHON) -m pytest -q

.PHONY: demo test test-unit test-fast test-kafka soak

demo:
	@scripts/setup demo
	@$(SUBMAKE) -s all
	@ZKADMIN=$(abspath $(BUILD))/zkadmin scripts/demo

test:
	@scripts/setup test
	@$(SUBMAKE) -s all $(BUILD)/unit-tests
	@$(MAKE) --no-print-directory -j1 test-unit test-fast test-kafka

$(BUILD)/unit-tests: $(call objects,$(wildcard tests/unit/*.c)) $(LIBRARY)
	$(LINK) -o $@ $^ -lcunit $(LIBRARIES)

test-unit: $(BUILD)/unit-tests
	$(BUILD)/unit-tests $(ONLY)

# These mostly wait, so more workers than cores pay off.
test-fast: all
	$(PYTEST) -n 4 tests/offline tests/zookeeper

test-kafka: all
	$(PYTEST) tests/kafka

soak:
	@scripts/setup test
	@$(SUBMAKE) -s all
	$(PYTEST) -m soak tests/kafka

# The fast suites under ASan and UBSan, and whatever waits on the client library's threads under TSan.
.PHONY: test-sanitized test-threads
test-sanitized:
	@scripts/setup test
	@$(SUBMAKE) -s CFLAGS="-O1 -g" SANITIZE=address,undefined BUILD=$(BUILD)/asan all $(BUILD)/asan/unit-tests
	@$(MAKE) --no-print-directory -j1 SANITIZE=address,undefined BUILD=$(BUILD)/asan test-unit test-fast
	@$(SUBMAKE) -s CFLAGS="-O1 -g" SANITIZE=thread BUILD=$(BUILD)/tsan test-threads

test-threads: all
	$(PYTEST) -n 4 tests/zookeeper/test_watch.py tests/zookeeper/test_faults.py
