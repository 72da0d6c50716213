#include "ops/ticket.h"

#include "base/file.h"
#include "cost/hand_over.h"
#include "executor/begin.h"
#include "executor/executor.h"
#include "ops/run/plan_checks.h"
#include "ops/task/brokers.h"

#include <inttypes.h>

static const char *rate_word(struct arena *arena, int64_t rate)
{
    enum { MEGA = 1000 * 1000 };
    if (rate == THROTTLE_OFF)
        return "off";
    return rate % MEGA ? arena_printf(arena, "%" PRId64, rate) : arena_printf(arena, "%" PRId64 "M", rate / MEGA);
}

/* Whoever runs the command may have another config file, so it names all that the estimate rests on. The default
 * throttle is left out, since a typed one would replace a lower rate that a broker has. So are default limits,
 * since typed ones would hold for small partitions too. */
static const char *pacing_words(struct arena *arena, const struct pacing *pacing)
{
    struct text words = {0};
    if (!pacing->throttle_is_default)
        text_printf(arena, &words, " --throttle %s", rate_word(arena, pacing->throttle));
    if (pacing->throttle_high > 0)
        text_printf(arena, &words, "-%s", rate_word(arena, pacing->throttle_high));
    if (!pacing->limits_are_default)
        text_printf(arena, &words, " --batch %d --per-broker %d", pacing->batch, pacing->per_broker);
    if (pacing->pause_ms > 0)
        text_printf(arena, &words, " --pause %" PRId64 "%s",
                    pacing->pause_ms % 1000 ? pacing->pause_ms : pacing->pause_ms / 1000,
                    pacing->pause_ms % 1000 ? "ms" : "s");
    if (pacing->window.start != pacing->window.end)
        text_printf(arena, &words, " --window %02d:%02d-%02d:%02d", pacing->window.start / 60,
                    pacing->window.start % 60, pacing->window.end / 60, pacing->window.end % 60);
    return text_string(&words);
}

/* All that the checks of this ticket rest on. */
static const char *guard_words(struct task *task)
{
    struct arena *arena = task->arena;
    const struct job_order *order = &task->order;
    const struct guards *guards = &order->guards;
    struct text words = {0};
    if (guards->phases != PHASES_BOTH)
        text_printf(arena, &words, " --phase %s", guards->phases == PHASE_DATA ? "data" : "leaders");
    if (guards->min_isr > 0)
        text_printf(arena, &words, " --min-isr %d", guards->min_isr);
    if (capacities_are_stated(&guards->capacities))
        text_printf(arena, &words, " --capacity %s", capacities_option_text(arena, &guards->capacities));
    if (guards->copy_within_racks)
        text_printf(arena, &words, " --copy-within-racks");
    if (guards->allow_downtime)
        text_printf(arena, &words, " --allow-downtime");
    VEC_EACH (topic, &guards->downtime_topics)
        text_printf(arena, &words, "%s%s", topic == guards->downtime_topics.items ? " --allow-downtime-for " : ",",
                    text_shell_word(arena, *topic));
    if (order->sizes_file && !text_equal(order->sizes_file, "-"))
        text_printf(arena, &words, " --sizes %s", text_shell_word(arena, order->sizes_file));
    return text_string(&words);
}

static void add_commands(struct task *task, const char *command, struct ticket *ticket)
{
    const char *id = ticket->cluster->id;
    const char *guard = id ? arena_printf(task->arena, " --cluster-id %s", text_shell_word(task->arena, id)) : "";
    if (command)
        ticket->command = task_suggest(task, "%s%s%s%s", command, pacing_words(task->arena, &ticket->pacing),
                                       guard_words(task), guard);
    ticket->cancel_command = task_suggest(task, "cancel%s", guard);
    ticket->rollback_command = task_suggest(task, "rollback --run last%s", guard);
}

static bool add_dry_run(struct task *task, const struct plan *plan, const struct sizes *sizes, struct ticket *ticket)
{
    struct run_body body = {.plan = *plan, .records = ARENA_NEW(task->arena, struct move_record, plan->count)};
    for (size_t i = 0; i < plan->count; i++)
        body.records[i] = move_record_of(ticket->cluster, &plan->items[i], sizes);
    struct job job = {.me = holder_for_this_process(task->arena)};
    struct run run = {.head = run_new_head(task->arena, &job, RUN_EXECUTE, &ticket->pacing, &ticket->guards),
                      .body = &body};
    record_hand_overs(task->arena, &body, ticket->cluster, sizes, &ticket->pacing, &ticket->guards);
    struct dry_run *dry_run = ARENA_NEW(task->arena, struct dry_run, 1);
    ticket->dry_run = dry_run;
    return dry_run_from(task->arena, task->source, run, dry_run, task->err);
}

const struct ticket *make_ticket(struct task *task, const struct diff_report *report, const struct plan *plan,
                                 const struct sizes *sizes, const char *command)
{
    const struct job_order *order = &task->order;
    if (!task_meet_brokers(task))
        return NULL;
    const struct run *run;
    struct load load = {LOAD_ALL_TOPICS | LOAD_STATES | LOAD_CONFIGS, .partitions = plan, .run = &run};
    struct cluster *cluster = task_load(task, load);
    struct ticket ticket = {.diff = report,
                            .cluster = cluster,
                            .zookeeper = task->source->snapshot ? NULL : task->zookeeper,
                            .sizes_source = order->sizes_file ? file_display_name(order->sizes_file)
                                            : sizes           ? "the brokers"
                                                              : NULL,
                            .pacing = order->pacing,
                            .guards = order->guards};
    if (!ticket.cluster)
        return NULL;
    ticket.review = plan_review_of(task->arena, cluster, &report->diff, sizes);
    struct plan_checks checks = {IN_EXECUTE | IN_BATCHES, cluster, plan, run, .sizes = sizes};
    if (!plan_checks_find(task, &checks, &ticket.findings))
        return NULL;
    sizes = checks.sizes;
    /* That the brokers were not asked for their directories speaks against this snapshot, not against the run. */
    if (task->source->snapshot)
        VEC_KEEP_IF(finding, &ticket.findings, !text_equal(finding->id, "log-dirs") || finding->refusal != ERR_INPUT);
    if (plan->count > 0 && !gravest_refusal(&ticket.findings) && !add_dry_run(task, plan, sizes, &ticket))
        return NULL;
    add_commands(task, command, &ticket);
    return arena_copy(task->arena, &ticket, 1, sizeof ticket);
}
