# SASL and TLS are compiled in if libzookeeper_mt has them. Its header declares them either way, so only linking tells.
links_with = $(shell echo 'int main(void) { return $(1); }' | \
    $(CC) -DTHREADED -D$(2) $(CPPFLAGS) -include zookeeper/zookeeper.h -x c - -o /dev/null \
    $(LDFLAGS) -lzookeeper_mt $(3) $(LDLIBS) 2>/dev/null && echo yes)

ifeq ($(call links_with,!zookeeper_init_sasl(0, 0, 0, 0, 0, 0, 0, 0),HAVE_CYRUS_SASL_H,-lsasl2),yes)
FEATURE_FLAGS += -DHAVE_CYRUS_SASL_H
FEATURE_LIBRARIES += -lsasl2
endif

ifeq ($(call links_with,!zookeeper_init_ssl(0, 0, 0, 0, 0, 0, 0),HAVE_OPENSSL_H,-lcrypto),yes)
FEATURE_FLAGS += -DHAVE_OPENSSL_H
FEATURE_LIBRARIES += -lcrypto
endif
