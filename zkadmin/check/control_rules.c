#include "check/advice.h"

void find_unwritable_znodes(struct inspection *in)
{
    struct examples paths = {0};
    VEC_EACH (path, &in->preflight->unwritable)
        ADD_EXAMPLE(in, &paths, "%s", *path);
    add_examples(in, &paths, "znode", "with write access denied",
                 "put credentials that may write there into the file of --config");
}

void find_missing_controller(struct inspection *in)
{
    const struct cluster *cluster = in->cluster;
    if (cluster->controller.id != NO_BROKER || cluster->controller.kraft ||
        cluster_unreadable(cluster, PATH_CONTROLLER))
        return;
    const struct unreadable *trap = cluster_controller_trap(cluster);
    const char *remedy = "an election takes seconds; if none comes, read the brokers' controller logs";
    if (cluster->brokers.count == 0)
        remedy = "start the brokers that have their data; one that comes back empty before them can erase the other "
                 "replicas";
    else if (trap)
        remedy = arena_printf(in->arena, "repair or remove the malformed znode %s, which stops each new controller",
                              trap->path);
    add_finding(in, 1, remedy, "the cluster has no controller");
}

/* A cancel that was killed half-way leaves an election going on, and the next one waits for it. */
void find_no_broker_to_elect(struct inspection *in)
{
    if (in->cluster->brokers.count == 0)
        find_missing_controller(in);
}

void find_kraft_controller(struct inspection *in)
{
    if (in->cluster->controller.kraft)
        add_finding(in, 1, "use Kafka's own tools, with --bootstrap-server",
                    "a KRaft controller is in charge, and it takes no requests through ZooKeeper");
}

void find_garbled_request(struct inspection *in)
{
    const struct request *request = &in->cluster->reassignment;
    if (request->exists && request->moves.count == 0)
        add_finding(in, 1, arena_printf(in->arena, "remove it with `%s`", suggest(in, "cancel")),
                    "an %s reassignment request blocks all others", request->garbled ? "unreadable" : "empty");
}

/* Before Kafka 2.0 the controller takes such a request, and then its moves show in the topics. */
bool request_is_ignored(const struct cluster *cluster)
{
    if (!cluster->reassignment.has_log_dirs)
        return false;
    VEC_EACH (move, &cluster->reassignment.moves) {
        const struct partition *partition = cluster_partition(cluster, move->topic, move->partition);
        if (partition && !cluster_topic(cluster, move->topic)->marks_moves &&
            brokers_contain_all(partition->replicas, move->target) &&
            !partition_all_in_sync(cluster, partition, move->target))
            return false;
    }
    return cluster->reassignment.moves.count > 0;
}

void find_ignored_request(struct inspection *in)
{
    if (request_is_ignored(in->cluster))
        add_finding(in, 1, arena_printf(in->arena, "remove it with `%s`", suggest(in, "cancel")),
                    "the reassignment request has log_dirs, so the controller ignores it, and it blocks all others");
}

void find_other_moves(struct inspection *in)
{
    if (request_is_ignored(in->cluster))
        return;
    const char *remedy =
        arena_printf(in->arena, "wait with `%s`, or stop it with `%s`", suggest(in, "watch"), suggest(in, "cancel"));
    struct plan in_flight = cluster_moves_in_flight(in->arena, in->cluster);
    bool continues = in->preflight->continues_run;
    struct examples others = {0};
    VEC_EACH (move, &in_flight)
        if (!continues || !plan_find(&in->run->body->plan, move->topic, move->partition))
            ADD_EXAMPLE(in, &others, "%s-%d", move->topic, move->partition);
    add_examples(in, &others, "partition", "in another reassignment", remedy);
}

void find_other_run(struct inspection *in)
{
    if (!run_is_open(in->run) || in->preflight->continues_run)
        return;
    const struct run_head *head = &in->run->head;
    const char *remedy = arena_printf(in->arena, "%s `%s`, stop it with `%s`, or undo it with `%s`",
                                      in->run->lock.token ? "wait with" : "finish it with",
                                      suggest(in, in->run->lock.token ? "watch" : "resume"), suggest(in, "cancel"),
                                      suggest(in, "rollback --run %s", text_shell_word(in->arena, head->id)));
    add_finding(in, 1, remedy, "run %s of another plan, started by %s, is %s%s", head->id,
                head->started_by ? head->started_by : "someone",
                in->run->lock.token ? "under way, held by " : run_condition(in->run),
                in->run->lock.token ? holder_text(in->arena, &in->run->lock) : "");
}

void find_held_lock(struct inspection *in)
{
    if (in->run && in->run->lock.token)
        add_finding(
            in, 1,
            run_is_open(in->run)
                ? arena_printf(in->arena,
                               "follow it with `%s`; if that process is dead, the lock goes when its session expires",
                               suggest(in, "watch"))
                : "wait until that process has ended, since it may be restarting brokers; if it is dead, the lock goes "
                  "when its session expires",
            "the lock is held by %s", holder_text(in->arena, &in->run->lock));
}
