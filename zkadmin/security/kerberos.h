/* Kerberos credentials from the key tab or ticket cache that the JAAS config names. Cyrus SASL by itself would take
 * only those that the environment names. */
#pragma once
#include "base/error.h"
#include "model/identity.h"

/* A gss_cred_id_t, or NULL. It may wait for the KDC. With a key tab it gets a new ticket when the last has aged, and
 * keeps it in memory under `user`, a name that no other thread may be using. */
void *kerberos_acquire(struct arena *arena, const struct sasl_login *login, const char *user, struct error *err);
void kerberos_release(void *credentials); /* may be NULL */
