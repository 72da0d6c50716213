#include "safety/verdict.h"

struct verdict verdict_safe(void)
{
    return (struct verdict){.kind = VERDICT_SAFE};
}

struct verdict verdict_harmful(enum harm harm, const char *why)
{
    return (struct verdict){.kind = VERDICT_HARMFUL, .harm = harm, .why = why};
}

struct verdict verdict_unknown(enum harm harm, enum fact missing, const char *why)
{
    return (struct verdict){VERDICT_UNKNOWN, harm, missing, why};
}

/* The graver harm counts even if it is unknown, since a flag for the lesser one must not let it through. */
struct verdict verdict_worse(struct verdict a, struct verdict b)
{
    if (a.kind == VERDICT_SAFE || b.kind == VERDICT_SAFE)
        return b.kind == VERDICT_SAFE ? a : b;
    if (a.harm != b.harm)
        return b.harm < a.harm ? b : a;
    return a.kind == VERDICT_UNKNOWN && b.kind == VERDICT_HARMFUL ? b : a;
}

bool verdict_permits(struct verdict verdict, const struct guards *guards, const char *topic)
{
    return verdict.kind == VERDICT_SAFE || (verdict.harm == HARM_DATA_LOSS && guards->allow_data_loss) ||
           (verdict.harm == HARM_DOWNTIME && guards_allow_downtime(guards, topic));
}

const char *fact_source_text(struct arena *arena, const struct cluster *cluster, enum fact missing)
{
    if (missing == FACT_ZNODE)
        return "repair that znode, or give the credentials that read it";
    const char *option = missing == FACT_MIN_ISR ? "--min-isr" : missing == FACT_CAPACITY ? "--capacity" : NULL;
    if (missing != FACT_RELEASE && facts_want_login(cluster->facts))
        return arena_printf(arena, "give --command-config with a login, so that the brokers tell it%s%s",
                            option ? ", or state it with " : "", option ? option : "");
    if (option)
        return arena_printf(arena, "state it with %s", option);
    return "let zkadmin ask the brokers (--ask-brokers yes says what stands in the way)";
}

const char *verdict_way_out(struct arena *arena, const struct cluster *cluster, struct verdict verdict)
{
    static const char *const acceptances[] = {[HARM_DATA_LOSS] = "accept the loss with --allow-data-loss",
                                              [HARM_DOWNTIME] = "accept the downtime with --allow-downtime"};
    const char *acceptance = acceptances[verdict.harm];
    if (verdict.kind != VERDICT_UNKNOWN)
        return acceptance;
    const char *source = fact_source_text(arena, cluster, verdict.missing);
    return acceptance ? arena_printf(arena, "%s, or %s", source, acceptance) : source;
}

const char *verdict_text(struct arena *arena, const struct cluster *cluster, struct verdict verdict)
{
    const char *way_out = verdict_way_out(arena, cluster, verdict);
    return way_out ? arena_printf(arena, "%s; %s", verdict.why, way_out) : verdict.why;
}
