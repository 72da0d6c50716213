/* Kerberos credentials from the key tab or ticket cache that the JAAS config names. Cyrus SASL by itself would take
 * only those that the environment names. */
#pragma once
#include "kafka/channel.h"

#define HINT_KERBEROS                                                                                                  \
    "check sasl.kerberos.service.name, the principal and key tab of the JAAS config, and this machine's clock; "       \
    "with a ticket cache, run kinit"

/* A gss_cred_id_t, or NULL with the channel failed. It may wait for the KDC. */
void *kerberos_acquire(struct channel *channel, const struct sasl_login *login, broker_id broker);
void kerberos_release(void *credentials); /* may be NULL */
