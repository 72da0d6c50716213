/* Kerberos credentials from the key tab or ticket cache that the JAAS config names. Cyrus SASL by itself would take
 * only those that the environment names. */
#pragma once
#include "base/error.h"
#include "model/identity.h"

/* Before any thread uses Kerberos. A server's principal then has the host name as it is given, as in Java, and the name
 * that DNS has for that host only if the KDC knows no such principal. krb5.conf can say otherwise. */
void kerberos_set_up(const struct sasl_login *login);
/* A gss_cred_id_t, or NULL. It may wait for the KDC. With a key tab it gets a new ticket when the last has aged, and
 * keeps it in memory under `user`. Threads that share that name should take turns. */
void *kerberos_acquire(struct arena *arena, const struct sasl_login *login, const char *user, struct error *err);
void kerberos_release(void *credentials); /* may be NULL */
