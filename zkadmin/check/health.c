#include "check/health.h"

#include "check/kraft_rules.h"

/* What is known to be broken outranks what could not be read, and that outranks a warning. */
static const enum severity worst_first[] = {SEVERITY_CRITICAL, SEVERITY_UNKNOWN, SEVERITY_WARNING};

static struct names notes_on(struct arena *arena, const struct checkup *checkup)
{
    struct names notes = {0}, constrained = {0};
    if (checkup->not_evened)
        VEC_PUSH(arena, &notes, arena_printf(arena, "skew is not measured: %s", checkup->not_evened));
    struct error cause = {0};
    if (checkup->view && !checkup->needs_answers &&
        !view_is_complete(arena, checkup->view, checkup->view->parts, &cause))
        VEC_PUSH(arena, &notes, arena_printf(arena, "disks and settings are not judged for %s", cause.message));
    VEC_EACH (topic, &checkup->cluster->topics)
        if (topic_has_placement_constraints(checkup->cluster, topic->name))
            VEC_PUSH(arena, &constrained, topic->name);
    if (constrained.count > 0)
        VEC_PUSH(arena, &notes,
                 arena_printf(arena,
                              "racks, balance and under-replication are not judged for %zu topic%s with "
                              "confluent.placement.constraints: %s",
                              constrained.count, text_plural(constrained.count),
                              names_text(arena, &constrained, MOST_EXAMPLES)));
    return notes;
}

/* A rule that has nothing to look at is left out, so that its metric is missing and not zero. */
static unsigned scopes_of(const struct checkup *checkup)
{
    if (checkup->kraft)
        return migration_phase_of(checkup->cluster, checkup->kraft, checkup->view) > MIGRATION_COPYING ? IN_MIGRATION
                                                                                                       : IN_KRAFT;
    return IN_CHECK | (checkup->by_load ? IN_CHECK_LOAD : 0) | (checkup->view ? IN_CHECK_BROKERS : 0) |
           (checkup->view || checkup->sizes ? IN_CHECK_DISKS : 0);
}

/* What is unknown cannot be skipped on the way to calling a cluster ready. */
static bool is_skipped(const struct checkup *checkup, const struct rule *rule)
{
    return names_contain(&checkup->skip, rule->id) && !(checkup->kraft && rule->severity == SEVERITY_UNKNOWN);
}

static void judge_readiness(const struct checkup *checkup, struct health *health)
{
    enum migration_phase phase = migration_phase_of(checkup->cluster, checkup->kraft, checkup->view);
    health->kraft_phase = migration_phase_name(phase);
    if (health->status == SEVERITY_CRITICAL)
        health->kraft_verdict = "blocked";
    else if (phase >= MIGRATION_COPYING)
        health->kraft_verdict = "under-way";
    else
        health->kraft_verdict = health->status == SEVERITY_UNKNOWN ? "unknown" : "ready";
}

struct health health_of(struct arena *arena, const struct checkup *checkup)
{
    struct health health = {.status = SEVERITY_OK,
                            .notes = checkup->kraft ? kraft_notes(arena, checkup) : notes_on(arena, checkup),
                            .view = checkup->kraft ? NULL : checkup->view,
                            .strays = checkup->strays};
    const struct rule *table = checkup->kraft ? kraft_rules : rules;
    size_t total = checkup->kraft ? kraft_rule_total : rule_total;
    struct inspection in = {.arena = arena, .cluster = checkup->cluster, .run = checkup->run, .checkup = checkup};
    for (const struct rule *rule = table; rule < table + total; rule++) {
        if (!(rule->scopes & scopes_of(checkup)) || is_skipped(checkup, rule))
            continue;
        size_t first = in.findings.count, count = 0;
        inspect_with(&in, rule);
        for (size_t i = first; i < in.findings.count; i++)
            count += in.findings.items[i].count;
        VEC_PUSH(arena, &health.counts, (struct rule_count){rule->id, rule->severity, count});
    }
    for (size_t i = 0; i < COUNT_OF(worst_first); i++)
        VEC_EACH (finding, &in.findings)
            if (finding->severity == worst_first[i])
                VEC_PUSH(arena, &health.findings, *finding);
    if (health.findings.count > 0)
        health.status = health.findings.items[0].severity;
    if (checkup->kraft)
        judge_readiness(checkup, &health);
    return health;
}

struct names health_rule_ids(struct arena *arena)
{
    struct names ids = {0};
    for (const struct rule *rule = rules; rule < rules + rule_total; rule++)
        if (rule->scopes & (IN_CHECK | IN_CHECK_LOAD | IN_CHECK_BROKERS | IN_CHECK_DISKS))
            VEC_PUSH(arena, &ids, rule->id);
    for (size_t i = 0; i < kraft_rule_total; i++)
        VEC_PUSH(arena, &ids, kraft_rules[i].id);
    names_sort_unique(&ids);
    return ids;
}

bool checkup_measures_skew(struct arena *arena, const struct checkup *checkup)
{
    bool skipped = names_contain(&checkup->skip, "replica-skew") && names_contain(&checkup->skip, "leader-skew") &&
                   (!checkup->by_load || names_contain(&checkup->skip, "load-skew"));
    return !skipped && !checkup->kraft && !run_is_open(checkup->run) &&
           cluster_moves_in_flight(arena, checkup->cluster).count == 0;
}
