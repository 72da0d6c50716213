/* How the ACLs, quotas and SCRAM users of two states of a cluster differ. It holds no credential. */
#pragma once
#include "model/change.h"

struct access_change {
    enum change_subject subject; /* SUBJECT_ACL, SUBJECT_QUOTA or SUBJECT_USER */
    const char *name;            /* Topic:foo, Topic:foo* for a prefix, or users/ana */
    const char *path;
    struct change_details details;
};

struct access_changes {
    VEC_FIELDS(struct access_change); /* in tree order */
    struct names denied;              /* paths that one side could not read, and that are not compared */
};

/* The word of --only. */
static inline const char *access_word(enum change_subject subject)
{
    return subject == SUBJECT_ACL ? "acls" : subject == SUBJECT_QUOTA ? "quotas" : "users";
}
