/* Who may write Kafka's znodes, and ours. */
#pragma once
#include "model/znode.h"

struct znode_access {
    struct names open;       /* Kafka's, that anyone may change. What is below one of them was not looked at */
    bool any_locked;         /* one of Kafka's is not open */
    bool unknown;            /* some may be open too: a snapshot has few ACLs, or none */
    bool ours_are_open;      /* /zkadmin */
    const struct acl *admin; /* of /admin, which ours should have, if that is locked; or NULL */
};

/* ZooKeeper's bits. */
enum { MAY_READ = 1, MAY_WRITE = 2, MAY_CREATE = 4, MAY_DELETE = 8, MAY_SET_ACL = 16 };
