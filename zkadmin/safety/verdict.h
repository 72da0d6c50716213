/* The answer of every judge in safety/, and what follows from it. A step that cannot be taken back needs "safe". */
#pragma once
#include "base/error.h"
#include "model/cluster.h"
#include "model/guards.h"

/* A zeroed verdict is unknown, so a judge cannot say "safe" by having nothing to say. */
enum verdict_kind { VERDICT_UNKNOWN, VERDICT_HARMFUL, VERDICT_SAFE };

enum harm {
    HARM_FORBIDDEN, /* no flag allows it */
    HARM_DATA_LOSS, /* --allow-data-loss */
    HARM_DOWNTIME,  /* --allow-downtime, or --allow-downtime-for */
};

/* What would turn an unknown verdict into a known one. */
enum fact {
    FACT_SETTING, /* of server.properties, for which there is no option */
    FACT_MIN_ISR,
    FACT_RELEASE,
    FACT_CAPACITY,
    FACT_ZNODE, /* that cannot be read */
};

struct verdict {
    enum verdict_kind kind;
    enum harm harm; /* that it does, or may do */
    enum fact missing;
    const char *why; /* a clause that can follow "orders-0: "; NULL if it is safe */
};

struct verdict verdict_safe(void);
struct verdict verdict_harmful(enum harm harm, const char *why);
struct verdict verdict_unknown(enum harm harm, enum fact missing, const char *why);
struct verdict verdict_worse(struct verdict a, struct verdict b); /* `a` if they are equally bad */

/* It is safe, or the operator has allowed the harm that it does or may do. `topic` may be NULL. */
bool verdict_permits(struct verdict verdict, const struct guards *guards, const char *topic);
/* "give --command-config so that the brokers tell it, or state it with --min-isr" */
const char *fact_source_text(struct arena *arena, const struct cluster *cluster, enum fact missing);
/* How to learn the missing fact, and the flag that accepts the harm. NULL if there is neither. */
const char *verdict_way_out(struct arena *arena, const struct cluster *cluster, struct verdict verdict);
const char *verdict_text(struct arena *arena, const struct cluster *cluster, struct verdict verdict); /* why; way out */
