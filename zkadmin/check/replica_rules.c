#include "check/rules.h"
#include "model/paths.h"

/* States are read after the topics, so in a move they can name replicas that the topic did not have yet. */
static bool may_be_changing(const struct inspection *in, const char *topic, const struct partition *partition)
{
    return partition_is_moving(in->cluster, topic, partition) ||
           (open_run_record(in->run, topic, partition->id) &&
            (in->run->head.state == RUN_RUNNING || in->run->head.batch.submitted));
}

static size_t count_in_sync(const struct inspection *in, const char *topic, const struct partition *partition)
{
    size_t members = partition_count_in_sync(in->cluster, partition, partition->replicas);
    if (members == partition->replicas.count || !may_be_changing(in, topic, partition))
        return members;
    return partition_count_in_sync(in->cluster, partition, partition->state->isr);
}

static bool has_leader(const struct inspection *in, const struct partition *partition)
{
    return partition_leader(in->cluster, partition) != NO_BROKER;
}

static bool is_offline(struct inspection *in, const char *topic, const struct partition *partition)
{
    return !has_leader(in, partition) &&
           !names_contain(&in->unreadable, arena_printf(in->arena, STATE_PATH, topic, partition->id));
}

void find_offline_partitions(struct inspection *in)
{
    struct examples offline = partitions_where(in, is_offline);
    add_examples(in, &offline, "partition", "with no leader",
                 arena_printf(in->arena, "start a broker that was last in sync; `%s` names them",
                              suggest(in, "describe --topics TOPIC")));
}

void find_under_min_isr(struct inspection *in)
{
    struct examples under = {0};
    VEC_EACH (topic, &in->cluster->topics) {
        int32_t minimum = cluster_min_isr(in->cluster, topic->name, in->checkup->thresholds.min_isr);
        if (topic->deleting || minimum <= 1)
            continue;
        VEC_EACH (partition, &topic->partitions) {
            size_t in_sync = has_leader(in, partition) ? count_in_sync(in, topic->name, partition) : SIZE_MAX;
            if (in_sync < (size_t)minimum)
                ADD_EXAMPLE(in, &under, "%s-%d (%zu of %d)", topic->name, partition->id, in_sync, minimum);
        }
    }
    add_examples(in, &under, "partition", "below " KEY_MIN_ISR ", refusing producers with acks=all",
                 arena_printf(in->arena, "bring the missing replicas back, or add some with `%s`",
                              suggest(in, "rebalance --topics TOPIC --rf N")));
}

/* A move adds replicas that are behind by nature, so what counts is that as many are in sync as it set out with. */
static size_t count_expected(struct inspection *in, const char *topic, const struct partition *partition)
{
    if (!may_be_changing(in, topic, partition))
        return partition->replicas.count;
    const struct move_record *record = open_run_record(in->run, topic, partition->id);
    if (!record)
        return settled_replicas(in->arena, in->cluster, in->run, topic, partition).count;
    size_t target = plan_find(&in->run->body->plan, topic, partition->id)->target.count;
    return record->original.count < target ? record->original.count : target;
}

static bool is_under_replicated(struct inspection *in, const char *topic, const struct partition *partition)
{
    if (!has_leader(in, partition))
        return false;
    size_t in_sync = count_in_sync(in, topic, partition);
    return in_sync < partition->replicas.count && in_sync < count_expected(in, topic, partition);
}

void find_under_replicated(struct inspection *in)
{
    struct examples under = partitions_where(in, is_under_replicated);
    add_examples(in, &under, "partition", "with a replica out of sync",
                 arena_printf(in->arena, "start the broker or let it catch up; `%s` shows which",
                              suggest(in, "describe --topics TOPIC")));
}

void find_missing_brokers(struct inspection *in)
{
    VEC(broker_id) all = {0};
    VEC_EACH (topic, &in->cluster->topics)
        VEC_EACH (partition, &topic->partitions)
            VEC_EACH (id, &partition->replicas)
                if (!cluster_broker(in->cluster, *id))
                    VEC_PUSH(in->arena, &all, *id);
    struct broker_list missing = brokers_sorted_unique(in->arena, (struct broker_list){all.items, all.count});
    if (missing.count == 0)
        return;
    struct examples brokers = {0};
    VEC_EACH (id, &missing)
        ADD_EXAMPLE(in, &brokers, "%d", *id);
    const char *drained = missing.count <= MOST_EXAMPLES ? brokers_text(in->arena, missing) : "LIST";
    add_examples(in, &brokers, "broker",
                 arena_printf(in->arena, "not registered, with %zu replica%s", all.count, text_plural(all.count)),
                 arena_printf(in->arena, "start what is down; for what is gone for good, `%s`",
                              suggest(in, "rebalance --drain %s", drained)));
}

static bool has_stranger_in_sync(struct inspection *in, const char *topic, const struct partition *partition)
{
    return partition->state && !brokers_contain_all(partition->replicas, partition->state->isr) &&
           !may_be_changing(in, topic, partition);
}

void find_strangers_in_sync(struct inspection *in)
{
    struct examples strange = partitions_where(in, has_stranger_in_sync);
    add_examples(in, &strange, "partition", "with an ISR member that is no replica",
                 arena_printf(in->arena, "with `%s`, add that broker to the replicas and then take it out again",
                              suggest(in, "execute PLAN")));
}

void find_mixed_factors(struct inspection *in)
{
    struct examples mixed = {0};
    VEC_EACH (topic, &in->cluster->topics) {
        struct factors factors = topic_factors(in->cluster, in->run, topic);
        if (factors.least < factors.most && !topic->deleting)
            ADD_EXAMPLE(in, &mixed, "%s (%zu to %zu)", topic->name, factors.least, factors.most);
    }
    add_examples(in, &mixed, "topic", "with mixed replication factors", suggest(in, "rebalance --topics TOPIC --rf N"));
}

void find_unreadable_znodes(struct inspection *in)
{
    struct examples denied = {0}, malformed = {0};
    VEC_EACH (znode, &in->cluster->unreadable) {
        if (znode->denied)
            ADD_EXAMPLE(in, &denied, "%s", znode->path);
        else
            ADD_EXAMPLE(in, &malformed, "%s (%s)", znode->path, znode->cause);
    }
    add_examples(in, &denied, "znode", "with access denied",
                 "give credentials that may read there in the file of --config");
    add_examples(in, &malformed, "znode", "that cannot be understood",
                 "put back what a snapshot shows: with ZooKeeper's shell, or with the brokers stopped, with "
                 "`zkadmin restore SNAPSHOT --overwrite`");
}
