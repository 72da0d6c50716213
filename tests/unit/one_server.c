/* The simulation stands in for zk/, and its ZooKeeper is one server. */
#include "zk/servers.h"

void zk_greet_servers(struct zk *zk)
{
    (void)zk;
}

struct zookeeper_servers zk_ask_servers(struct zk *zk, struct arena *arena, int64_t patience_ms)
{
    (void)zk, (void)arena, (void)patience_ms;
    return (struct zookeeper_servers){0};
}
