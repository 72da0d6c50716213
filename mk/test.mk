# The demo and the tests. Set-up comes first and the rest in a second make, which then finds the compiler.
JOBS ?= $(shell nproc)
# The fast tests mostly wait, so more workers than cores pay off.
WORKERS ?= 8
SUBMAKE = $(MAKE) --no-print-directory -j$(JOBS)
IN_TURN = $(MAKE) --no-print-directory -j1
PYTEST = ZKADMIN=$(abspath $(BUILD))/zkadmin exec $(PYTHON) -m pytest -q

ASAN_BUILD = CFLAGS="-O1 -g1" SANITIZE=address,undefined BUILD=$(BUILD)/asan
TSAN_BUILD = CFLAGS="-O0 -g1" SANITIZE=thread BUILD=$(BUILD)/tsan CLIENT_LINK=none
# With SANITIZED=true, `make test` runs the unit tests and the fast tests under ASan and UBSan.
# With TOGETHER=true it runs them beside the tests on real Kafka, and prints the output of each part when that ends.
FAST_BUILD = $(if $(SANITIZED),$(ASAN_BUILD))

.PHONY: demo test test-unit test-fast test-kafka test-sanitized threads-build test-threads
.PHONY: soak soak-analyzer soak-guards soak-without-kafka soak-kafka matrix

demo:
	@scripts/setup demo
	@$(SUBMAKE) -s all
	@ZKADMIN=$(abspath $(BUILD))/zkadmin scripts/dev/demo

test: own-client
	@scripts/setup test
	@$(SUBMAKE) -s $(FAST_BUILD) test-programs
	@$(SUBMAKE) -s all
ifdef TOGETHER
	@$(MAKE) --no-print-directory -j3 --output-sync=recurse test-patient test-scripted-brokers test-kafka
else
	@$(IN_TURN) $(FAST_BUILD) test-unit test-fast
	@$(IN_TURN) test-kafka
endif

.PHONY: test-programs test-patient test-scripted-brokers
# Brokers, real or scripted, must answer in time. So the other tests get what they leave of the processor.
test-patient:
	@nice $(IN_TURN) $(FAST_BUILD) test-unit test-fast MARKS="not soak and not scripted_brokers" WORKERS=7

test-scripted-brokers:
	@$(IN_TURN) $(FAST_BUILD) test-fast MARKS="not soak and scripted_brokers" WORKERS=3

test-programs: all $(BUILD)/unit-tests

$(BUILD)/unit-tests: $(call objects,$(wildcard tests/unit/*.c)) $(LIBRARY)
	$(LINK) -o $@ $^ -lcunit $(LIBRARIES)

test-unit: $(BUILD)/unit-tests
	$(BUILD)/unit-tests $(ONLY)

test-fast: all
	$(PYTEST) -n $(WORKERS) --dist worksteal $(if $(MARKS),-m "$(MARKS)") tests/offline tests/zookeeper

test-kafka: all
	$(PYTEST) tests/kafka

test-sanitized: own-client
	@scripts/setup test
	@$(SUBMAKE) -s $(ASAN_BUILD) test-programs
	@$(IN_TURN) $(ASAN_BUILD) test-unit test-fast
	@$(IN_TURN) test-threads

threads-build:
	@$(SUBMAKE) -s $(TSAN_BUILD) all

# Whatever waits on the threads of the client library or of the brokers' connections, under TSan.
# This build is also the one with Debian's library.
test-threads: threads-build
	ZKADMIN=$(abspath $(BUILD))/tsan/zkadmin exec $(PYTHON) -m pytest -q -n $(WORKERS) --dist worksteal \
	    tests/zookeeper/test_watch.py tests/zookeeper/test_faults.py tests/zookeeper/with_debians_library.py \
	    tests/zookeeper/test_late_answers.py

soak: own-client
	@scripts/setup test
	@$(SUBMAKE) -s test-programs
	@$(IN_TURN) --keep-going soak-analyzer soak-simulation soak-coverage soak-guards soak-without-kafka soak-kafka

soak-analyzer:
	@scripts/setup lint
	@$(SUBMAKE) lint-tidy ANALYZER_NODES=20000

soak-guards:
	scripts/break-guards

soak-without-kafka: all
	$(PYTEST) -n 3 --dist worksteal -m soak tests/offline tests/zookeeper

soak-kafka: all
	$(PYTEST) -m soak tests/kafka

# The main jobs on each release that behaves in a way of its own.
matrix: secure
	@scripts/setup test
	$(PYTEST) -rfEp --show-capture=no -m matrix tests/kafka

# The tests fetch a release when they first need it. This fetches those of `make test` ahead.
.PHONY: kafka-jars
kafka-jars:
	@for release in 3.9.2 1.1.1 2.3.1; do scripts/kafka-classpath $$release >/dev/null || exit; done
