/* The settings that all brokers should share, and who has which value. */
#pragma once
#include "check/advice.h"

#define KEY_PROTOCOL_VERSION "inter.broker.protocol.version"

extern const char *const compared_setting_keys[]; /* ends with NULL */

struct setting_groups {
    VEC_FIELDS(struct setting_group {
        const char *value;
        struct suspects brokers;
    });
};

/* Leaves out the brokers that did not tell, or whose release lacks the key. */
struct setting_groups setting_groups_of(struct arena *arena, const struct cluster_view *view, const char *key);
const char *setting_groups_text(const struct inspection *in, const struct setting_groups *groups); /* 2 on broker 1; */
/* The value that the other brokers can take without losing messages or offsets; NULL if no value is safer. */
const struct setting_group *safest_setting_group(const char *key, const struct setting_groups *groups);
