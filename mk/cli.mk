# A weak reference does not pull a command out of the library.
$(BUILD)/zkadmin: LDFLAGS += $(patsubst zkadmin/cli/%.c,-u %,$(wildcard zkadmin/cli/cmd_*.c))
# Until every layer is there, a command that lacks one shall not keep the others from linking.
$(BUILD)/zkadmin: LDFLAGS += -no-pie -Wl,--warn-unresolved-symbols
