# make install, uninstall, deb, portable, rpm and dist. PREFIX and DESTDIR work as usual.
PREFIX ?= /usr/local
PACKAGE_DIR ?= $(BUILD)
MAINTAINER ?= Local build <$(shell id -un)@localhost>

# These go into $(PREFIX)/lib/zkadmin, and those of DROP_INS_ON_PATH also into bin, unless another file has the name.
DROP_INS := $(foreach tool,kafka-reassign-partitions kafka-preferred-replica-election,$(tool) $(tool).sh)
DROP_INS_ON_PATH ?= $(DROP_INS)

INSTALLED = $(DESTDIR)$(PREFIX)
DOC_DIR = $(INSTALLED)/share/doc/zkadmin
MAN_PAGE = $(INSTALLED)/share/man/man1/zkadmin.1
COMPLETION = $(INSTALLED)/share/bash-completion/completions/zkadmin
link_is_ours = [ "$$(readlink "$(INSTALLED)/bin/$$name")" = ../lib/zkadmin/$$name ]

.PHONY: install uninstall deb portable rpm dist

install: all
	install -D $(BUILD)/zkadmin "$(INSTALLED)/bin/zkadmin"
	install -D $(BUILD)/zkadmin-compat "$(INSTALLED)/lib/zkadmin/zkadmin-compat"
	for name in $(DROP_INS); do ln -sf zkadmin-compat "$(INSTALLED)/lib/zkadmin/$$name" || exit; done
	@for name in $(DROP_INS_ON_PATH); do \
	    $(link_is_ours) || ln -s ../lib/zkadmin/$$name "$(INSTALLED)/bin/" 2>/dev/null || \
	        echo "kept the $$name that is in $(PREFIX)/bin; ours is in $(PREFIX)/lib/zkadmin"; \
	done
	page=$$(scripts/dev/man-page $(BUILD)/zkadmin) && printf '%s\n' "$$page" | install -D -m 644 /dev/stdin "$(MAN_PAGE)"
	install -D -m 644 scripts/completion.bash "$(COMPLETION)"
	install -D -m 644 -t "$(DOC_DIR)" README.md CHANGELOG.md LICENSE
	install -D -m 644 -t "$(DOC_DIR)/docs" docs/*.md
	install -D -m 644 -t "$(DOC_DIR)/docs/reference" docs/reference/*.md
	install -D -m 644 -t "$(DOC_DIR)/plans" plans/*
	install -D -m 644 -t "$(DOC_DIR)/scripts/monitoring" scripts/monitoring/*
	$(if $(OWN_CLIENT),install -D -m 644 -t "$(DOC_DIR)/licenses/zookeeper" $(OWN_CLIENT)/licenses/*)

uninstall:
	@for name in $(DROP_INS); do if $(link_is_ours); then $(RM) "$(INSTALLED)/bin/$$name"; fi; done
	$(RM) "$(INSTALLED)/bin/zkadmin" "$(MAN_PAGE)" "$(COMPLETION)"
	$(RM) -r "$(INSTALLED)/lib/zkadmin" "$(DOC_DIR)"

# Confluent's packages own the names without .sh in /usr/bin, so the package links those only where they are free.
deb: secure
	$(RM) -r $(PACKAGE_DIR)/zkadmin-deb
	$(MAKE) --no-print-directory --assume-old=all install DESTDIR=$(PACKAGE_DIR)/zkadmin-deb/debian/zkadmin PREFIX=/usr \
	    DROP_INS_ON_PATH='$(filter %.sh,$(DROP_INS))'
	scripts/dev/package/make-deb $(PACKAGE_DIR)/zkadmin-deb $(VERSION) '$(MAINTAINER)' $(PACKAGE_DIR)

portable:
	@scripts/dev/package/make-portable $(BUILD)/portable $(VERSION) $(PACKAGE_DIR)

rpm: portable
	@scripts/setup package
	scripts/dev/package/make-rpm $(BUILD)/portable $(VERSION) $(PACKAGE_DIR)

dist:
	@mkdir -p $(PACKAGE_DIR)
	git archive --prefix=zkadmin-$(VERSION)/ -o $(PACKAGE_DIR)/zkadmin-$(VERSION).tar.gz HEAD
