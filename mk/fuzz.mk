# libFuzzer under ASan and UBSan, one target for each tests/fuzz/fuzz_*.c. `make fuzz FUZZ=plan FUZZ_SECONDS=60`
# narrows a long run; what it learns stays in build/fuzz/corpus. A finding is saved in build/fuzz/findings.
FUZZ ?= $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_SECONDS ?= 600
FUZZ_SHORT_RUNS := 20000
FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_FLAGS = -dict=tests/fuzz/words.dict -max_len=4096 -timeout=20 -artifact_prefix=$(FUZZ_BUILD)/findings/$*-

.PHONY: fuzz fuzz-short fuzz-build
fuzz: $(FUZZ:%=fuzz-long-%)
fuzz-short: $(FUZZ:%=fuzz-short-%)

fuzz-build:
	@scripts/setup test
	@mkdir -p $(FUZZ_BUILD)/findings
	@$(SUBMAKE) -s CC=clang CFLAGS="-O1 -g1" SANITIZE=fuzzer-no-link,address,undefined BUILD=$(FUZZ_BUILD) \
		$(FUZZ:%=$(FUZZ_BUILD)/fuzz_%)

# In the second make, where BUILD is the fuzzers' own directory.
.PRECIOUS: $(BUILD)/obj/%.o
FUZZED := $(call sources_in,base model logs format auth/files) zkadmin/auth/crypto.c
$(BUILD)/fuzz_%: $(call objects,tests/fuzz/fuzz_%.c tests/fuzz/harness.c $(FUZZED))
	$(LINK) -fsanitize=fuzzer -o $@ $^ -ljson-c -lunistring -lz -lm -lcrypto -ldl
$(BUILD)/fuzz_answers: $(call objects,zkadmin/kafka/wire.c zkadmin/kafka/answers.c zkadmin/kafka/group_answers.c)
$(BUILD)/fuzz_segment: $(call objects,zkadmin/inventory/segment.c)
$(BUILD)/fuzz_checkpoints: $(call objects,zkadmin/inventory/checkpoints.c)
$(BUILD)/fuzz_zookeeper_log $(BUILD)/fuzz_zookeeper_snapshot: $(call objects,$(call sources_in,zkfiles))

# $(1): what to run. The log is shown only after a finding.
fuzz_logged = $(1) >$(FUZZ_BUILD)/$*.log 2>&1 || { tail -n 40 $(FUZZ_BUILD)/$*.log; exit 1; }
fuzz_search = mkdir -p $(1) && $(call fuzz_logged,$(FUZZ_BUILD)/fuzz_$* $(FUZZ_FLAGS) $(2) $(1) tests/fuzz/seeds/$*); \
	echo "fuzz $*: $$(grep '^Done' $(FUZZ_BUILD)/$*.log)"

fuzz-long-%: fuzz-build
	@$(call fuzz_search,$(FUZZ_BUILD)/corpus/$*,-max_total_time=$(FUZZ_SECONDS))

fuzz-short-%: fuzz-build
	@$(call fuzz_logged,FUZZ_SEEDS_ONLY=1 $(FUZZ_BUILD)/fuzz_$* $(FUZZ_FLAGS) tests/fuzz/seeds/$*/*)
	@$(RM) -r $(FUZZ_BUILD)/short/$*
	@$(call fuzz_search,$(FUZZ_BUILD)/short/$*,-seed=1 -runs=$(FUZZ_SHORT_RUNS))
