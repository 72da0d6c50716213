# In the unit tests, the linker diverts these calls to tests/unit/sim_zkadmin.c: the simulation has its own time,
# signals, randomness and files.
SIMULATED := clock_wall_ms clock_steady_ms clock_sleep clock_minute_of_day interrupt_catch interrupt_requested \
	crypto_random_number file_read snapshot_save_in
$(BUILD)/unit-tests: override LDFLAGS += $(SIMULATED:%=-Wl,--wrap=%)
