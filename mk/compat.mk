# The program behind the drop-in scripts of compat/.
all: $(BUILD)/zkadmin-compat

$(BUILD)/zkadmin-compat: $(call objects,zkadmin/compat/main.c) $(LIBRARY)
	$(LINK) -o $@ $^ $(LIBRARIES)
