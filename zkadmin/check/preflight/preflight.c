#include "check/preflight/preflight.h"

#include "check/rules.h"

struct findings preflight_findings(struct arena *arena, const struct preflight *preflight)
{
    struct inspection in = {
        .arena = arena, .cluster = preflight->cluster, .run = preflight->run, .preflight = preflight};
    for (const struct rule *rule = rules; rule < rules + rule_total; rule++)
        if (rule->scopes & preflight->scope)
            inspect_with(&in, rule);
    return in.findings;
}

struct findings plan_file_findings(struct arena *arena, const struct plan *plan)
{
    return preflight_findings(arena, &(struct preflight){.scope = IN_FILE, .plan = plan});
}

bool require_no_refusal(const struct findings *findings, struct error *err)
{
    const struct finding *refusal = gravest_refusal(findings);
    return !refusal || error_set(err, refusal->refusal, "%s", refusal->message) ||
           error_hint(err, "%s", refusal->remedy);
}

bool require_rules(const struct preflight *preflight, struct error *err)
{
    struct arena *scratch = arena_new();
    struct findings findings = preflight_findings(scratch, preflight);
    bool passes = require_no_refusal(&findings, err);
    arena_free(scratch);
    return passes;
}

bool require_zookeeper_controller(const struct cluster *cluster, struct error *err)
{
    return require_rules(&(struct preflight){.scope = IN_EACH_WRITE, .cluster = cluster}, err);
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
