# In the unit tests, the linker diverts these calls to tests/unit/sim_*.c: the simulation has its own time, signals,
# randomness, files, brokers and restart commands.
SIMULATED := clock_wall_ms clock_steady_ms clock_sleep clock_minute_of_day interrupt_catch interrupt_requested \
	crypto_random_number file_read snapshot_save_in \
	kafka_open kafka_close kafka_ask kafka_probe_listeners kafka_move_to_dirs kafka_find_log_tips \
	roll_command_digest process_start process_has_ended kill
$(BUILD)/unit-tests $(BUILD)/coverage/unit-tests: override LDFLAGS += $(SIMULATED:%=-Wl,--wrap=%)

# SOAK_SCHEDULES seeds from FIRST_SEED on, shared among JOBS processes.
SOAK_SCHEDULES ?= 100000
FIRST_SEED ?= 1
COVERED_SCHEDULES ?= 5000

.PHONY: soak-simulation soak-coverage
soak-simulation: $(BUILD)/unit-tests
	share=$$((($(SOAK_SCHEDULES) + $(JOBS) - 1) / $(JOBS))); \
	seq $(FIRST_SEED) $$share $$(($(FIRST_SEED) + $(SOAK_SCHEDULES) - 1)) | \
	    xargs -P $(JOBS) -I FIRST env ZKADMIN_SCHEDULES=$$share@FIRST $(BUILD)/unit-tests simulation

# Only the steps are compiled for gcov. Any more schedules can only add to what these run.
COVERAGE := $(BUILD)/coverage
COVERED_STEPS := $(patsubst %.c,$(COVERAGE)/%.o,$(wildcard zkadmin/steps/*.c))

$(COVERAGE)/%.o: %.c $(BUILD)/obj/%.o
	@mkdir -p $(@D)
	@$(COMPILE) -O0 --coverage -c -o $@ $<

$(COVERAGE)/unit-tests: $(call objects,$(wildcard tests/unit/*.c)) $(COVERED_STEPS) $(LIBRARY)
	$(LINK) --coverage -o $@ $^ -lcunit $(LIBRARIES)

soak-coverage: $(COVERAGE)/unit-tests
	@$(RM) $(COVERED_STEPS:.o=.gcda)
	ZKADMIN_SCHEDULES=$(COVERED_SCHEDULES) $< simulation >$(COVERAGE)/tally || { cat $(COVERAGE)/tally; exit 1; }
	scripts/dev/check-coverage $(COVERED_STEPS)
