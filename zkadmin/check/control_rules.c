#include "check/rules.h"

void find_unwritable_znodes(struct inspection *in)
{
    struct examples paths = {0};
    VEC_EACH (path, &in->preflight->unwritable)
        ADD_EXAMPLE(in, &paths, "%s", *path);
    add_examples(in, &paths, "znode", "with write access denied",
                 "give credentials that may write there in the file of --config");
}

void find_missing_controller(struct inspection *in)
{
    if (in->cluster->controller.id == NO_BROKER && !in->cluster->controller.kraft)
        add_finding(in, 1, "an election takes seconds; if none comes, start the brokers or read their logs",
                    "the cluster has no controller");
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
        add_finding(in, 1, suggest(in, "cancel"), "a reassignment request that is %s blocks all others",
                    request->garbled ? "garbled" : "empty");
}

static bool continues_open_run(const struct inspection *in)
{
    return run_is_open(in->run) && in->run->body && plan_equal(&in->run->body->plan, in->preflight->plan);
}

void find_other_moves(struct inspection *in)
{
    static const char remedy[] = "wait with `zkadmin watch`, or stop it with `zkadmin cancel`";
    struct plan in_flight = cluster_moves_in_flight(in->arena, in->cluster);
    bool continues = continues_open_run(in);
    struct examples others = {0};
    VEC_EACH (move, &in_flight)
        if (!continues || !plan_find(in->preflight->plan, move->topic, move->partition))
            ADD_EXAMPLE(in, &others, "%s-%d", move->topic, move->partition);
    add_examples(in, &others, "partition", "in flight in another move", remedy);
}

void find_other_run(struct inspection *in)
{
    if (!run_is_open(in->run) || continues_open_run(in))
        return;
    const struct run_head *head = &in->run->head;
    const char *remedy =
        arena_printf(in->arena, "%s, stop it with `zkadmin cancel`, or undo it with `zkadmin rollback --run %s`",
                     in->run->lock.token ? "wait with `zkadmin watch`" : "finish it with `zkadmin resume`",
                     text_shell_word(in->arena, head->id));
    add_finding(in, 1, remedy, "run %s of another plan, started by %s, is %s", head->id,
                head->started_by ? head->started_by : "someone", run_condition(in->run));
}

void find_held_lock(struct inspection *in)
{
    if (in->run && in->run->lock.token)
        add_finding(in, 1,
                    "follow it with `zkadmin watch`; if that process is dead, the lock goes when its session expires",
                    "the lock is held by %s", holder_text(in->arena, &in->run->lock));
}
