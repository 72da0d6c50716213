#include "check/health/health.h"

#include "check/audit/audit.h"
#include "check/kraft/rules.h"
#include "model/activity.h"
#include "model/lost.h"

/* The usual remedies restart brokers, force elections or move partitions, and none of that is safe then. */
#define AFTER_THE_REPAIR "put back the lost znodes first, and then check again"

/* What is known to be broken outranks what could not be read, and that outranks a warning. */
static const enum severity worst_first[] = {SEVERITY_CRITICAL, SEVERITY_UNKNOWN, SEVERITY_WARNING};

static bool is_in_mid_move(struct arena *arena, const struct checkup *checkup)
{
    return run_is_open(checkup->run) || cluster_moves_in_flight(arena, checkup->cluster).count > 0;
}

static bool any_broker_answered(const struct cluster *cluster)
{
    return cluster->facts && cluster->facts->any_answered;
}

static bool any_broker_told(const struct cluster *cluster)
{
    for (size_t i = 0; cluster->view && i < cluster->view->brokers.count; i++) {
        const struct broker_view *broker = &cluster->view->brokers.items[i];
        if (broker->log_dirs_answer.status == ANSWER_OK || broker->config_answer.status == ANSWER_OK)
            return true;
    }
    return false;
}

static bool all_timed_out(const struct cluster_view *view)
{
    VEC_EACH (broker, &view->brokers)
        if (broker->answer.status != ANSWER_TIMED_OUT)
            return false;
    return true;
}

static const char *note_on_answers(struct arena *arena, const struct checkup *checkup)
{
    const struct cluster *cluster = checkup->cluster;
    if (!cluster->view)
        return checkup->zookeeper ? "the brokers were not asked, so their life, disks and settings are not judged"
                                  : NULL;
    struct error cause = {0};
    if (checkup->needs_answers || view_is_complete(arena, cluster->view, cluster->view->parts, &cause))
        return NULL;
    if (!any_broker_answered(cluster) && all_timed_out(cluster->view))
        return arena_printf(arena, "no broker answers, so their life, disks and settings are not judged: %s; %s",
                            cause.message, cause.hint);
    if (!any_broker_answered(cluster))
        return arena_printf(arena, "no broker can be reached, so their life, disks and settings are not judged: %s",
                            cause.message);
    return arena_printf(arena, "disks and settings are not judged for %s%s", cause.message,
                        facts_want_login(cluster->facts) ? "; give --command-config with a login that may ask" : "");
}

static struct broker_list brokers_of_unknown_size(const struct inspection *in)
{
    const struct capacities *stated = &in->checkup->guards->capacities;
    struct suspects untold = {0};
    VEC_EACH (broker, &in->cluster->brokers) {
        const struct broker_view *disks = disks_of(in, broker->id);
        if (disks && disks->dirs.count > 0 && !view_failed_dir(disks) && disk_space_of(disks).total == 0 &&
            capacity_of(stated, NULL, broker->id) == 0 && !capacity_is_waived(stated, broker->id))
            VEC_PUSH(in->arena, &untold, broker->id);
    }
    return names_contain(&in->checkup->skip, "disk-full") ? (struct broker_list){0} : suspects_distinct(in, &untold);
}

static const char *note_on_disk_sizes(const struct inspection *in)
{
    struct broker_list untold = brokers_of_unknown_size(in);
    if (untold.count == 0)
        return NULL;
    return arena_printf(in->arena,
                        "disk space is not judged for %s: Kafka tells it only from 3.3; state it with --capacity",
                        brokers_named(in, untold));
}

/* "OK" covers only what was compared. */
static const char *note_on_rates(const struct checkup *checkup)
{
    const struct weighing *weighing = checkup->load ? &checkup->load->now.bands->weighing : NULL;
    bool leaves_out = weighing && ((weighing->gap_in.partitions > 0 && !weighing->bytes_in) ||
                                   (weighing->gap_out.partitions > 0 && !weighing->bytes_out));
    return leaves_out ? "skew of traffic is not measured in full: some partitions have no rate" : NULL;
}

static struct names notes_on(const struct inspection *in)
{
    struct arena *arena = in->arena;
    const struct checkup *checkup = in->checkup;
    struct names notes = maintenance_notes(in), constrained = {0};
    const char *gaps[] = {note_on_answers(arena, checkup), unjudged_min_isr_note(in), note_on_disk_sizes(in),
                          note_on_rates(checkup),          note_on_late_metadata(in), note_on_compared_topics(in)};
    for (size_t i = 0; i < COUNT_OF(gaps); i++)
        if (gaps[i])
            VEC_PUSH(arena, &notes, gaps[i]);
    if (checkup->access_drift.denied.count > 0)
        VEC_PUSH(arena, &notes,
                 arena_printf(arena, "not compared with the baseline, because access is or was denied: %s",
                              names_text(arena, &checkup->access_drift.denied, MOST_EXAMPLES)));
    if (checkup->plan_refusal)
        VEC_PUSH(arena, &notes, arena_printf(arena, "skew is not measured: %s", checkup->plan_refusal));
    else if (is_in_mid_move(arena, checkup))
        VEC_PUSH(arena, &notes, "skew is not measured during a reassignment");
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
    if (checkup->audit)
        add_audit_notes(in, &notes);
    return notes;
}

/* A rule that has nothing to look at is left out, so that its metric is missing and not zero. */
static unsigned scopes_of(const struct checkup *checkup)
{
    if (checkup->kraft)
        return migration_phase_of(checkup->cluster, checkup->kraft, checkup->cluster->view) > MIGRATION_COPYING
                   ? IN_MIGRATION
                   : IN_KRAFT;
    bool told = any_broker_told(checkup->cluster);
    unsigned audit = checkup->audit ? IN_AUDIT | (told ? IN_AUDIT_BROKERS : 0) : 0;
    return IN_CHECK | audit | (checkup->by_load ? IN_CHECK_LOAD : 0) |
           (checkup->needs_answers || any_broker_answered(checkup->cluster) ? IN_CHECK_ANSWERS : 0) |
           (told ? IN_CHECK_BROKERS : 0) | (told || checkup->sizes ? IN_CHECK_DISKS : 0) |
           (checkup->metadata.brokers > 0 ? IN_CHECK_METADATA : 0) | (checkup->zookeeper ? IN_CHECK_LIVE : 0) |
           (checkup->servers.count > 0 ? IN_CHECK_SERVERS : 0);
}

/* What is unknown cannot be skipped on the way to calling a cluster ready. */
static bool is_skipped(const struct checkup *checkup, const struct rule *rule)
{
    return names_contain(&checkup->skip, rule->id) && !(checkup->kraft && rule->severity == SEVERITY_UNKNOWN);
}

static const char *remedy_in_turn(const struct checkup *checkup, const struct rule *rule, const char *remedy)
{
    if (rule->scopes & IN_CHECK_SERVERS)
        return remedy;
    if (checkup->servers.ensembles > 1)
        return "this may be seen in the wrong ZooKeeper: put the address right first, and then check again";
    return anything_is_lost(checkup->cluster->lost) && rule->find != find_lost_znodes ? AFTER_THE_REPAIR : remedy;
}

static void judge_readiness(const struct checkup *checkup, struct health *health)
{
    enum migration_phase phase = migration_phase_of(checkup->cluster, checkup->kraft, checkup->cluster->view);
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
    struct inspection in = {.arena = arena, .cluster = checkup->cluster, .run = checkup->run, .checkup = checkup};
    struct health health = {.status = SEVERITY_OK,
                            .notes = checkup->kraft ? kraft_notes(arena, checkup) : notes_on(&in),
                            .view = checkup->kraft ? NULL : checkup->cluster->view,
                            .strays = checkup->strays,
                            .servers = checkup->servers,
                            .notices = checkup->notices,
                            .unknown_disk_sizes = brokers_of_unknown_size(&in)};
    const struct rule *table = checkup->kraft ? kraft_rules : rules;
    size_t total = checkup->kraft ? kraft_rule_total : rule_total;
    for (const struct rule *rule = table; rule < table + total; rule++) {
        if (!(rule->scopes & scopes_of(checkup)) || is_skipped(checkup, rule))
            continue;
        size_t first = in.findings.count, count = 0;
        inspect_with(&in, rule);
        for (size_t i = first; i < in.findings.count; i++) {
            count += in.findings.items[i].count;
            in.findings.items[i].remedy = remedy_in_turn(checkup, rule, in.findings.items[i].remedy);
        }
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

struct health health_of_servers(struct arena *arena, const struct checkup *checkup)
{
    struct inspection in = {.arena = arena, .checkup = checkup};
    struct health health = {.status = SEVERITY_OK};
    for (const struct rule *rule = rules; rule < rules + rule_total; rule++)
        if (rule->find == find_separate_ensembles && !is_skipped(checkup, rule))
            inspect_with(&in, rule);
    VEC_EACH (finding, &in.findings) {
        VEC_PUSH(arena, &health.counts, (struct rule_count){finding->id, finding->severity, finding->count});
        health.status = finding->severity;
    }
    health.findings = in.findings;
    return health;
}

struct names health_rule_ids(struct arena *arena)
{
    struct names ids = {0};
    for (const struct rule *rule = rules; rule < rules + rule_total; rule++)
        if (rule->scopes & (IN_CHECK | IN_AUDIT | IN_AUDIT_BROKERS | IN_CHECK_LOAD | IN_CHECK_ANSWERS |
                            IN_CHECK_BROKERS | IN_CHECK_DISKS | IN_CHECK_METADATA | IN_CHECK_LIVE | IN_CHECK_SERVERS))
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
    return !skipped && !checkup->kraft && !is_in_mid_move(arena, checkup) &&
           !activity_is_rolling(checkup->cluster->activity);
}
