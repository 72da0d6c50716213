# OpenSSL for TLS and key stores, Cyrus SASL for logins, and MIT Kerberos for tickets.
LIBRARIES += -lssl -lcrypto -lsasl2 -lgssapi_krb5 -lkrb5 -ldl
