#include "safety/controller_trap.h"

#include "model/throttles.h"

const char *controller_trap_text(struct arena *arena, const struct unreadable *trap)
{
    const char *removal = trap->topic
                              ? "or, if that topic is not needed, remove it with `deleteall` in zookeeper-shell.sh "
                                "(`rmr` before Kafka 2.4)"
                              : "with `set` in zookeeper-shell.sh";
    return arena_printf(arena,
                        "the request can be stopped only by a controller election, and no new controller can start "
                        "while %s. Put its content back from a snapshot, %s",
                        unreadable_znode_text(arena, trap), removal);
}
