#include "zk/zk.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "zk/handle.h"
#include "zk/link.h"

#include <openssl/ssl.h>

enum { CLOSE_WAIT_MS = 1000 }; /* for the server to drop our lock; a frozen one must not hold up the exit */

static struct zk *try_to_connect(const struct connection *connection, bool *login_failed, struct error *err)
{
    struct arena *arena = arena_new();
    struct zk *zk = ARENA_NEW(arena, struct zk, 1);
    *zk = (struct zk){.arena = arena, .connection = *connection, .changes_arena = arena_child(arena)};
    handle_set_up_library();
    if (handle_set_up_tls(connection, &zk->tls, err) && !(zk->login_refused = !handle_set_up_login(connection, err)) &&
        link_ready(zk, err)) {
        zk_wait(zk, 0); /* the first session is no change */
        return zk;
    }
    *login_failed = zk->login_refused;
    zk_close(zk);
    return NULL;
}

struct zk *zk_connect(const struct connection *connection, struct error *err)
{
    bool login_failed = false;
    struct zk *zk = try_to_connect(connection, &login_failed, err);
    if (zk || !login_failed || !connection->sasl_is_optional)
        return zk;
    error_fill_place(err, "going on without the login of KAFKA_OPTS");
    connection->warn(connection->context, err->message);
    *err = (struct error){0};
    struct connection anonymous = *connection;
    anonymous.sasl = (struct sasl_login){0};
    return try_to_connect(&anonymous, &login_failed, err);
}

void zk_close(struct zk *zk)
{
    if (!zk)
        return;
    if (zk->session)
        session_end(zk->session, zk->in_step ? CLOSE_WAIT_MS : 0);
    VEC_EACH (visit, &zk->visits)
        session_end(visit->session, 0);
    watches_free(&zk->watches);
    SSL_CTX_free(zk->tls);
    arena_free(zk->arena);
}

void zk_change_root(struct zk *zk, const char *chroot)
{
    zk->connection.chroot = arena_strdup(zk->arena, chroot);
}

bool zk_wait(struct zk *zk, int64_t ms)
{
    for (int64_t until = clock_steady_ms() + ms;;) {
        bool changed = !zk->session || session_take_change(zk->session) || zk->renewed;
        zk->renewed = false;
        int64_t left = until - clock_steady_ms();
        if (changed || left <= 0 || interrupt_requested())
            return changed;
        sessions_await_event(left < WAIT_SLICE_MS ? left : WAIT_SLICE_MS);
    }
}

int64_t zk_session_timeout_ms(const struct zk *zk)
{
    return zk->in_step ? session_timeout_ms(zk->session) : zk->connection.timeout_ms;
}
