#include "ops/repair.h"

#include "check/preflight/preflight.h"
#include "model/paths.h"
#include "ops/repair_election.h"
#include "ops/task/brokers.h"
#include "ops/task/topics.h"
#include "report/table.h"
#include "rollback/repair_topics.h"
#include "safety/controller_trap.h"
#include "store/access_load.h"
#include "store/holds.h"
#include "store/lost_load.h"
#include "store/repair_write.h"

enum { BROKERS_COMPARED = 3 }; /* one may have missed the controller's last word; all would send megabytes each */

static const struct cluster_view *ask(const struct task *task, const struct cluster *cluster, unsigned parts,
                                      const struct plan *partitions)
{
    struct question question = {parts, task->asking.timeout_ms, .wait_for_all = true, .partitions = partitions};
    return asker_ask(task->arena, task->asker, cluster, question);
}

static void ask_brokers(const struct task *task, struct repair_input *in)
{
    const struct cluster *cluster = in->cluster;
    if (cluster->lost->topics.count > 0)
        in->served = ask_for_served_topics(task->arena, task->asker, cluster, BROKERS_COMPARED);
    if (path_is_lost(cluster->lost, PATH_BROKER_CONFIGS))
        in->settings = ask(task, cluster, VIEW_BROKER_CONFIGS, NULL);
    if (topics_to_create(task->arena, in).count > 0)
        in->disks = ask(task, cluster, VIEW_LOG_DIRS, NULL);
    struct plan partitions = partitions_to_repair(task->arena, in);
    if (partitions.count > 0)
        in->leaders = ask(task, cluster, VIEW_OFFSETS | VIEW_OLDEST_MESSAGES, &partitions);
    if (partitions.count > 0 && in->served)
        in->followers = ask(task, cluster, VIEW_FOLLOWER_OFFSETS, &partitions);
}

/* Also the configs that have outlived their topics, and those of all brokers. */
static bool load_configs(struct task *task, struct cluster *cluster, const struct repair_input *in)
{
    struct names topics = topics_to_create(task->arena, in);
    VEC_EACH (name, &cluster->lost->topics)
        VEC_PUSH(task->arena, &topics, *name);
    names_sort_unique(&topics);
    return task_load_more(task, cluster, (struct load){.parts = LOAD_CONFIGS_IF_ALLOWED, .topics = &topics});
}

/* With chosen topics only their states are read, unless an election may follow. */
static bool find_losses(struct task *task, const struct source *source, struct cluster *cluster,
                        const struct names *topics)
{
    struct plan chosen = {0};
    CLUSTER_EACH_PARTITION (topic, partition, cluster)
        if (topics && names_contain(topics, topic->name))
            plan_add(task->arena, &chosen, topic->name, partition->id);
    for (struct load load = {.parts = LOAD_STATES, .partitions = topics ? &chosen : NULL};; load.partitions = NULL) {
        if (!cluster_load_more(task->arena, source, cluster, load, task->err) ||
            !load_lost_znodes(task->arena, source, task->asker, cluster, task->err))
            return false;
        if (!load.partitions || (cluster->lost->topics.count == 0 && !cluster->lost->repair_is_open))
            return true;
    }
}

static bool look(struct task *task, const struct earlier *earlier, struct repair_input *in, struct repair *repair)
{
    struct arena *arena = task->arena;
    struct source source = *task->source;
    source.on_unreadable = NULL; /* the run says it */
    struct cluster *cluster = cluster_load(arena, &source, (struct load){0}, task->err);
    struct names known = {0};
    VEC_EACH (topic, &earlier->then.cluster->topics)
        VEC_PUSH(arena, &known, topic->name);
    if (!cluster || !require_zookeeper_controller(cluster, task->err) ||
        !earlier_require_same_cluster(task, earlier, cluster) || !task_choose_topics_among(task, &known, &in->topics))
        return false;
    struct znode signs[] = {{.path = PATH_REPAIR}, {.path = PATH_ACL_CHANGES}, {.path = PATH_PREFIXED_ACL_CHANGES}};
    struct holds *holds = ARENA_NEW(arena, struct holds, 1);
    in->cluster = cluster;
    in->holds = holds;
    source.tolerant = true;
    if (!find_losses(task, &source, cluster, in->topics) || !load_configs(task, cluster, in) ||
        !(in->access = load_access(arena, &source, task->err)) || !holds_load(arena, &source, holds, task->err) ||
        !source_read(arena, &source, &(struct read){.nodes = signs, .count = COUNT_OF(signs), .parts = READ_DATA},
                     task->err))
        return false;
    in->repairs = signs[0].status == ZNODE_FOUND ? signs[0].version + 1 + !cluster->lost->repair_is_open : 1;
    in->acl_notices = signs[1].status != ZNODE_MISSING;
    in->prefixed_acl_notices = signs[2].status != ZNODE_MISSING;
    in->served = in->settings = in->disks = in->leaders = in->followers = NULL;
    ask_brokers(task, in);
    *repair = plan_repair(arena, in);
    const struct unreadable *trap = repair->needs_election ? cluster_controller_trap(cluster) : NULL;
    return !trap || error_set(task->err, ERR_REFUSED, "%s", controller_trap_text(arena, trap));
}

static struct names lines_of(struct arena *arena, const struct repair *repair)
{
    struct names lines = {0};
    if (repair->renews_notices)
        VEC_PUSH(arena, &lines, PATH_CONFIG_CHANGES ": made anew");
    VEC_EACH (write, &repair->writes)
        VEC_PUSH(arena, &lines, write->reason);
    if (repair->needs_election)
        VEC_PUSH(arena, &lines, "a controller election makes the brokers take the states; clients keep working");
    return lines;
}

static void preview(const struct task *task, const struct names *lines)
{
    FILE *stream = task_preview_stream(task);
    for (size_t i = 0; i < lines->count && i < MOST_LISTED; i++)
        task_preview(task, "%s", lines->items[i]);
    if (lines->count > MOST_LISTED)
        task_preview(task, "and %zu more; --dry-run lists them all", lines->count - MOST_LISTED);
    if (stream)
        fflush(stream);
}

static bool was_shown(struct task *task, struct names shown, const struct repair *repair)
{
    struct names lines = lines_of(task->arena, repair);
    shown.items = arena_copy(task->arena, shown.items, shown.count, sizeof *shown.items);
    names_sort_unique(&shown);
    VEC_EACH (line, &lines) {
        if (!names_contain(&shown, *line)) {
            error_fill(task->err, ERR_BUSY, "the cluster has changed since the preview, which lacks this: %s", *line);
            return error_hint(task->err, "run the same command again");
        }
    }
    return true;
}

static enum commit write_all(struct task *task, const struct repair_input *in, const struct repair *repair)
{
    struct repair_writer writer = {task->arena, task->source->zk, in->saved, task->err};
    enum commit result = repair->renews_notices ? renew_config_notices(&writer) : COMMIT_APPLIED;
    if (result == COMMIT_APPLIED && repair->needs_election && !in->cluster->lost->repair_is_open)
        result = open_repair(&writer);
    return result == COMMIT_APPLIED ? commit_repairs(&writer, repair->writes.items, repair->writes.count) : result;
}

/* The operator may have taken minutes to answer, and an ISR is proven only for a moment. */
static bool carry_out(struct task *task, const struct earlier *earlier, struct repair_input *in,
                      const struct repaired *repaired)
{
    struct repair repair = repaired->repair;
    enum commit result;
    int setbacks = 0;
    do {
        if ((task->dialog.confirm || setbacks > 0) &&
            (!look(task, earlier, in, &repair) || !was_shown(task, repaired->done, &repair)))
            return false;
        if (repair.conflicts.count > repaired->repair.conflicts.count) {
            error_fill(task->err, ERR_BUSY, "the cluster has changed since the preview: %s",
                       remarks_text(task->arena, &repair.conflicts, 1));
            return error_hint(task->err, "run the same command again");
        }
        result = write_all(task, in, &repair);
    } while (commit_again(&setbacks, result, task->err));
    return result == COMMIT_APPLIED &&
           (!repair.needs_election || make_brokers_take_states(task, earlier->then.cluster, in->repairs));
}

static void warn_of_deaf_brokers(const struct task *task, const struct cluster *cluster)
{
    VEC_EACH (broker, &cluster->brokers) {
        if (broker_watches_notices_again(cluster, broker->id))
            continue;
        task_warn(task, "from Kafka 1.1 a running broker does not watch a new " PATH_CONFIG_CHANGES
                        ", and so ignores changes of configs; once `zkadmin check` finds nothing lost, restart them "
                        "with `zkadmin roll`");
        return;
    }
}

bool repair_from_snapshot(struct task *task, const struct earlier *earlier, unsigned only, struct repaired *repaired)
{
    struct repair_input in = {earlier->snapshot, &earlier->then, .only = only, .guards = &task->order.guards};
    struct repair *repair = &repaired->repair;
    if (!look(task, earlier, &in, repair))
        return false;
    const struct lost_znodes *lost = in.cluster->lost;
    repaired->config_is_lost = path_is_lost(lost, PATH_CONFIG_CHANGES) && !repair->renews_notices;
    repaired->done = lines_of(task->arena, repair);
    task_warn_grouped(task, &repair->conflicts);
    task_warn_grouped(task, &repair->remarks);
    if (repaired->done.count == 0)
        return true;
    if (anything_is_lost(lost))
        task_say(task, "%s", lost_text(task->arena, lost));
    preview(task, &repaired->done);
    if (repair->renews_notices)
        warn_of_deaf_brokers(task, in.cluster);
    if (!task->order.dry_run)
        return confirm_run(task, in.cluster, "Write these znodes", false) && carry_out(task, earlier, &in, repaired);
    VEC_EACH (write, &repair->writes)
        VEC_PUSH(task->arena, &repaired->dry_run, *write);
    return true;
}
