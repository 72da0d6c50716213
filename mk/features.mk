# Which libzookeeper_mt we link. Debian's has no SASL, TLS or multi-read, so `make secure` builds our own and leaves a
# link to it. From then on plain `make` uses that one, until `make clean`.
ifndef CLIENT_LINK
export CLIENT_LINK := $(abspath $(BUILD))/zookeeper-client
endif
OWN_CLIENT := $(realpath $(CLIENT_LINK))

.PHONY: secure own-client
secure: own-client
	@$(SUBMAKE) -s all

demo bench: own-client

own-client:
	@scripts/setup secure
	@mkdir -p $(dir $(CLIENT_LINK))
	@client=$$(scripts/dev/build-zookeeper-client) && \
	    { [ "$$(readlink $(CLIENT_LINK))" = "$$client" ] || ln -sfn "$$client" $(CLIENT_LINK); }

# The system's header declares SASL and TLS whether or not the library has them, so only linking tells.
links_with = $(shell echo 'int main(void) { return $(1); }' | \
    $(CC) -DTHREADED -D$(2) $(CPPFLAGS) -include zookeeper/zookeeper.h -x c - -o /dev/null \
    $(LDFLAGS) -lzookeeper_mt -lsasl2 -lssl -lcrypto $(LDLIBS) 2>/dev/null && echo -D$(2))

ifdef OWN_CLIENT
ZOOKEEPER_LIBRARY := $(OWN_CLIENT)/lib/libzookeeper_mt.a
FEATURE_FLAGS := -isystem $(OWN_CLIENT)/include -DOWN_ZOOKEEPER_CLIENT -DHAVE_CYRUS_SASL_H -DHAVE_OPENSSL_H
else
ZOOKEEPER_LIBRARY := -lzookeeper_mt
FEATURE_FLAGS := $(call links_with,!zookeeper_init_sasl(0, 0, 0, 0, 0, 0, 0, 0),HAVE_CYRUS_SASL_H) \
    $(call links_with,!zookeeper_init_ssl(0, 0, 0, 0, 0, 0, 0),HAVE_OPENSSL_H)
endif

# This file changes when the library does, and zk/ is then compiled again.
$(call objects,$(wildcard zkadmin/zk/*.c) scripts/dev/benchmark/bare_read.c): $(BUILD)/features
.PHONY: always
$(BUILD)/features: always
	@mkdir -p $(@D)
	@echo '$(FEATURE_FLAGS)' | cmp -s - $@ || echo '$(FEATURE_FLAGS)' >$@
