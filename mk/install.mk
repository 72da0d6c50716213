# make install, uninstall, deb and dist. PREFIX and DESTDIR work as usual.
PREFIX ?= /usr/local
MAINTAINER ?= Local build <$(shell id -un)@localhost>

# These go into $(PREFIX)/lib/zkadmin, and those of DROP_INS_ON_PATH also into bin, unless another file has the name.
DROP_INS := $(foreach tool,kafka-reassign-partitions kafka-preferred-replica-election,$(tool) $(tool).sh)
DROP_INS_ON_PATH ?= $(DROP_INS)

INSTALLED = $(DESTDIR)$(PREFIX)
DOC_DIR = $(INSTALLED)/share/doc/zkadmin
MAN_PAGE = $(INSTALLED)/share/man/man1/zkadmin.1
COMPLETION = $(INSTALLED)/share/bash-completion/completions/zkadmin
link_is_ours = [ "$$(readlink "$(INSTALLED)/bin/$$name")" = ../lib/zkadmin/$$name ]

.PHONY: install uninstall deb dist

$(BUILD)/zkadmin.1: $(BUILD)/zkadmin scripts/man-page
	scripts/man-page $< > $@

install: all $(BUILD)/zkadmin.1
	install -D $(BUILD)/zkadmin "$(INSTALLED)/bin/zkadmin"
	install -D $(BUILD)/zkadmin-compat "$(INSTALLED)/lib/zkadmin/zkadmin-compat"
	for name in $(DROP_INS); do ln -sf zkadmin-compat "$(INSTALLED)/lib/zkadmin/$$name" || exit; done
	@for name in $(DROP_INS_ON_PATH); do \
	    $(link_is_ours) || ln -s ../lib/zkadmin/$$name "$(INSTALLED)/bin/" 2>/dev/null || \
	        echo "kept the $$name that is in $(PREFIX)/bin; ours is in $(PREFIX)/lib/zkadmin"; \
	done
	install -D -m 644 $(BUILD)/zkadmin.1 "$(MAN_PAGE)"
	install -D -m 644 scripts/completion.bash "$(COMPLETION)"
	install -D -m 644 -t "$(DOC_DIR)" README.md LICENSE
	install -D -m 644 -t "$(DOC_DIR)/docs" docs/*.md
	install -D -m 644 -t "$(DOC_DIR)/plans" plans/*
	install -D -m 644 -t "$(DOC_DIR)/scripts/monitoring" scripts/monitoring/*

uninstall:
	@for name in $(DROP_INS); do if $(link_is_ours); then $(RM) "$(INSTALLED)/bin/$$name"; fi; done
	$(RM) "$(INSTALLED)/bin/zkadmin" "$(MAN_PAGE)" "$(COMPLETION)"
	$(RM) -r "$(INSTALLED)/lib/zkadmin" "$(DOC_DIR)"

# Confluent's packages own the names without .sh in /usr/bin, so the package links those only where they are free.
deb: all
	$(RM) -r $(BUILD)/deb
	$(MAKE) --no-print-directory install DESTDIR=$(BUILD)/deb/debian/zkadmin PREFIX=/usr \
	    DROP_INS_ON_PATH='$(filter %.sh,$(DROP_INS))'
	scripts/package/make-deb $(BUILD)/deb $(VERSION) '$(MAINTAINER)' $(BUILD)

dist:
	@mkdir -p $(BUILD)
	git archive --prefix=zkadmin-$(VERSION)/ -o $(BUILD)/zkadmin-$(VERSION).tar.gz HEAD
