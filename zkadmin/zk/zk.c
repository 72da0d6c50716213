#include "zk/zk.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "zk/handle.h"
#include "zk/link.h"

enum { CLOSE_WAIT_MS = 1000 };

struct zk *zk_connect(const struct connection *connection, struct error *err)
{
    if (!handle_is_possible(connection, err))
        return NULL;
    handle_set_up_library();
    struct arena *arena = arena_new();
    struct zk *zk = ARENA_NEW(arena, struct zk, 1);
    *zk = (struct zk){.arena = arena, .connection = *connection};
    if (!link_ready(zk, err)) {
        zk_close(zk);
        return NULL;
    }
    zk_wait(zk, 0); /* the first session is no change */
    return zk;
}

void zk_close(struct zk *zk)
{
    if (!zk)
        return;
    if (zk->session)
        session_end(zk->session, zk->in_step ? CLOSE_WAIT_MS : 0);
    watches_free(&zk->watches);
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
