#include "check/rules.h"

struct findings preflight_findings(struct arena *arena, const struct preflight *preflight)
{
    struct inspection in = {
        .arena = arena, .cluster = preflight->cluster, .run = preflight->run, .preflight = preflight};
    for (const struct rule *rule = rules; rule < rules + rule_count; rule++)
        if ((rule->scopes & IN_PREFLIGHT) && !(preflight->takes_over && rule->refusal == ERR_BUSY))
            inspect_with(&in, rule);
    return in.findings;
}

struct findings plan_file_findings(struct arena *arena, const struct plan *plan)
{
    struct inspection in = {.arena = arena, .preflight = &(struct preflight){.plan = plan}};
    for (const struct rule *rule = rules; rule < rules + rule_count; rule++)
        if (rule->refusal == ERR_INPUT)
            inspect_with(&in, rule);
    return in.findings;
}

enum error_kind preflight_verdict(const struct findings *findings)
{
    static const enum error_kind ranking[] = {ERR_INPUT, ERR_UNREACHABLE, ERR_REFUSED, ERR_BUSY};
    for (size_t i = 0; i < COUNT_OF(ranking); i++)
        VEC_EACH (finding, findings)
            if (finding->refusal == ranking[i])
                return ranking[i];
    return ERR_NONE;
}
