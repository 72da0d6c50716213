# A weak reference does not pull a command out of the library.
$(BUILD)/zkadmin: LDFLAGS += $(patsubst zkadmin/cli/%.c,-u %,$(wildcard zkadmin/cli/cmd_*.c))
