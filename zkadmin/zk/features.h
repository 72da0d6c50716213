/* What the ZooKeeper client library of this build can do. */
#pragma once
#include <stdbool.h>

/* What the client library that we were built with can do. Our own build of it has SASL and TLS, and also Kerberos,
 * both together, key stores and the check of host names. */
extern const bool zk_has_sasl, zk_has_tls, zk_has_own_client;
extern const bool zk_has_multi_read; /* only our own build */
extern const char zk_client_version[];
