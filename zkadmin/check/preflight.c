#include "check/rules.h"

/* A rollback deals with whatever is moving, and the placement that it brings back is not its choice. */
static bool applies_to_takeover(const struct rule *rule)
{
    return rule->refusal == ERR_NONE ? rule->scopes & IN_TAKEOVER : rule->refusal != ERR_BUSY;
}

static struct findings findings_in(struct arena *arena, const struct preflight *preflight, enum rule_scope scope)
{
    struct inspection in = {
        .arena = arena, .cluster = preflight->cluster, .run = preflight->run, .preflight = preflight};
    for (const struct rule *rule = rules; rule < rules + rule_total; rule++)
        if ((rule->scopes & scope) && (!preflight->takes_over || applies_to_takeover(rule)))
            inspect_with(&in, rule);
    return in.findings;
}

struct findings preflight_findings(struct arena *arena, const struct preflight *preflight)
{
    return findings_in(arena, preflight, IN_PREFLIGHT);
}

struct findings plan_file_findings(struct arena *arena, const struct plan *plan)
{
    return findings_in(arena, &(struct preflight){.plan = plan}, IN_FILE);
}

struct findings capacity_findings(struct arena *arena, const struct preflight *preflight)
{
    return findings_in(arena, preflight, IN_CAPACITY);
}

const struct finding *gravest_refusal(const struct findings *findings)
{
    static const enum error_kind ranking[] = {ERR_INPUT, ERR_UNREACHABLE, ERR_REFUSED, ERR_BUSY};
    for (size_t i = 0; i < COUNT_OF(ranking); i++)
        VEC_EACH (finding, findings)
            if (finding->refusal == ranking[i])
                return finding;
    return NULL;
}
