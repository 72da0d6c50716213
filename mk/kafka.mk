# The client of Kafka's protocol: OpenSSL for TLS and key stores, Cyrus SASL for logins, and MIT Kerberos for key tabs.
LIBRARIES += -lssl -lcrypto -lsasl2 -lgssapi_krb5

# The fuzzers link all of format/, and so the reader of key stores.
$(BUILD)/fuzz_%: LINK += -lcrypto
$(BUILD)/fuzz_answers: $(call objects,zkadmin/kafka/wire.c zkadmin/kafka/answers.c)
