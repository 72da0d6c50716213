/* What the brokers have told of themselves since this command began: life, release and server.properties.
 * store/asker.c keeps the one value, and each cluster that is loaded points to it. */
#pragma once
#include "model/brokers.h"
#include "model/config.h"

#define RELEASE(major, minor) (100 * (major) + (minor))

enum life {
    LIFE_UNTESTED, /* so its registration counts */
    LIFE_SHOWN,
    LIFE_SILENT,  /* while another broker answers, or after it has answered. It may have crashed a moment ago */
    LIFE_OVERDUE, /* and its session would have ended by now, so it is we who cannot reach it */
};

struct broker_fact {
    broker_id id;
    int64_t registered_zxid; /* of the registration that `life` and `release` are about */
    enum life life;
    int64_t silent_since_ms; /* on the steady clock */
    const char *silence;     /* host:port and the cause */
    int32_t release;         /* the oldest that it can be; 0 if it has not told */
    bool wants_login;        /* it would tell more with another --command-config */
    struct config settings;  /* of static_setting_keys, less those that a dynamic config hides */
    bool settings_are_current;
    int64_t refused_dirs_ms; /* when it last denied its log directories, or was too old to tell them; or 0 */
};

struct broker_facts {
    VEC_FIELDS(struct broker_fact); /* sorted by id */
    bool any_answered;
    bool out_of_reach; /* all were given the whole --timeout, and none has ever answered */
};

/* Each takes NULL, for brokers that are not asked. */
const struct broker_fact *broker_fact(const struct broker_facts *facts, broker_id id);       /* or NULL */
const char *static_setting(const struct broker_facts *facts, broker_id id, const char *key); /* NULL for a NULL key */
bool facts_want_login(const struct broker_facts *facts);
