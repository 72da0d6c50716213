# In the unit tests, the linker diverts these calls to tests/unit/sim_*.c: the simulation has its own time, signals,
# randomness, files, brokers and restart commands.
SIMULATED := clock_wall_ms clock_steady_ms clock_sleep clock_minute_of_day interrupt_catch interrupt_requested \
	crypto_random_number file_read snapshot_save_in \
	kafka_open kafka_close kafka_ask kafka_probe_listeners kafka_move_to_dirs kafka_find_log_tips \
	roll_command_digest process_start process_has_ended kill
$(BUILD)/unit-tests: override LDFLAGS += $(SIMULATED:%=-Wl,--wrap=%)
