# Plain `make` only compiles. `make demo`, `make test` and `make lint` install what they need first.
VERSION := 2.0.0
BUILD ?= build
CFLAGS ?= -O2 -g
PYTHON := scripts/python

# `make SANITIZE=address,undefined BUILD=build/asan` and the like.
SANITIZER_FLAGS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer -DCHECK_LOADS)
# gcc and clang announce ASan differently, and its headers may be missing from a machine that does not use it.
SANITIZER_FLAGS += $(if $(findstring address,$(SANITIZE)),-DADDRESS_SANITIZER)
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes $(if $(CI),-Werror)
PROJECT_CPPFLAGS = -Izkadmin -D_GNU_SOURCE -DTHREADED -DZKADMIN_VERSION='"$(VERSION)"' $(FEATURE_FLAGS)
COMPILE = $(CC) -std=c11 -pthread $(WARNINGS) $(PROJECT_CPPFLAGS) $(CPPFLAGS) $(CFLAGS) $(SANITIZER_FLAGS)
LINK = $(CC) -pthread $(CFLAGS) $(SANITIZER_FLAGS) $(LDFLAGS)
LIBRARIES = $(ZOOKEEPER_LIBRARY) -ljson-c -lpopt -lunistring -lz -lm $(LDLIBS)

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
sources_in = $(wildcard $(1:%=zkadmin/%/*.c) $(1:%=zkadmin/%/*/*.c))
LIBRARY_SOURCES := $(filter-out %/main.c,$(call sources_in,*))
LIBRARY := $(BUILD)/libzkadmin.a

.PHONY: all clean
.DELETE_ON_ERROR:
all: $(BUILD)/zkadmin

$(BUILD)/zkadmin: $(call objects,zkadmin/cli/main.c) $(LIBRARY)
	$(LINK) -o $@ $^ $(LIBRARIES)

$(LIBRARY): $(call objects,$(LIBRARY_SOURCES))
	@$(RM) $@
	@$(AR) rcs $@ $^

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(if $(findstring s,$(firstword -$(MAKEFLAGS))),,@echo "compiling $<")
	@$(COMPILE) -MMD -MP -c -o $@ $<

clean:
	$(RM) -r $(BUILD)

include $(sort $(wildcard mk/*.mk))
-include $(wildcard $(BUILD)/obj/*/*/*.d $(BUILD)/obj/*/*/*/*.d)
