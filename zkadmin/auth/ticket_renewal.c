#include "auth/ticket_renewal.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/thread.h"

#include <krb5.h>
#include <time.h>

enum { LONGEST_REST_SECONDS = 60, EXIT_WAIT_SECONDS = 2 };

static pthread_mutex_t renewing = PTHREAD_MUTEX_INITIALIZER;

/* So that the process does not end in the middle of a write to the user's cache. */
static void stop_renewing(void)
{
    pthread_mutex_timedlock(&renewing, &(struct timespec){.tv_sec = time(NULL) + EXIT_WAIT_SECONDS});
}

static bool find_ticket(krb5_context context, krb5_ccache cache, krb5_principal client, krb5_creds *ticket)
{
    const krb5_data *realm = &client->realm;
    krb5_creds wanted = {.client = client};
    bool found = !krb5_build_principal_ext(context, &wanted.server, realm->length, realm->data, KRB5_TGS_NAME_SIZE,
                                           KRB5_TGS_NAME, realm->length, realm->data, 0) &&
                 !krb5_cc_retrieve_cred(context, cache, 0, &wanted, ticket);
    krb5_free_principal(context, wanted.server);
    return found;
}

/* A failure shows at the next login, as a ticket that has expired. */
static void renew(krb5_context context, krb5_ccache cache, krb5_principal client)
{
    krb5_creds renewed = {0};
    krb5_ccache fresh = NULL;
    if (!krb5_get_renewed_creds(context, &renewed, client, cache, NULL) &&
        !krb5_cc_new_unique(context, "MEMORY", NULL, &fresh) &&
        (krb5_cc_initialize(context, fresh, client) || krb5_cc_store_cred(context, fresh, &renewed) ||
         krb5_cc_move(context, fresh, cache)))
        krb5_cc_destroy(context, fresh);
    krb5_free_cred_contents(context, &renewed);
}

/* Gives the seconds until it is worth looking again. */
static int64_t renew_if_due(const char *name)
{
    krb5_context context = NULL;
    krb5_ccache cache = NULL;
    krb5_principal client = NULL;
    krb5_creds ticket = {0};
    int64_t rest = LONGEST_REST_SECONDS;
    if (!krb5_init_context(&context) &&
        !(name ? krb5_cc_resolve(context, name, &cache) : krb5_cc_default(context, &cache)) &&
        !krb5_cc_get_principal(context, cache, &client) && find_ticket(context, cache, client, &ticket)) {
        const krb5_ticket_times *times = &ticket.times; /* Kerberos takes them as unsigned */
        int64_t start = (uint32_t)(times->starttime ? times->starttime : times->authtime), now = time(NULL);
        int64_t end = (uint32_t)times->endtime;
        if (now < end && end - now <= now - start && (uint32_t)times->renew_till > end)
            renew(context, cache, client);
        rest = (end - start) / 8 < rest ? (end - start) / 8 : rest;
        krb5_free_cred_contents(context, &ticket);
    }
    krb5_free_principal(context, client);
    if (cache)
        krb5_cc_close(context, cache);
    krb5_free_context(context);
    return rest > 1 ? rest : 1;
}

static void *keep_renewing(void *name)
{
    for (;;) {
        pthread_mutex_lock(&renewing);
        int64_t rest = renew_if_due(name);
        pthread_mutex_unlock(&renewing);
        clock_sleep(rest * SECOND_MS);
    }
    return NULL;
}

void keep_ticket_renewed(const char *cache)
{
    static struct arena *arena;
    static struct names kept;
    VEC_EACH (name, &kept)
        if (text_equal(*name, cache))
            return;
    if (!arena) {
        arena = arena_new();
        atexit(stop_renewing);
    }
    char *copy = arena_strdup(arena, cache);
    if (thread_start(keep_renewing, copy))
        VEC_PUSH(arena, &kept, copy);
}
