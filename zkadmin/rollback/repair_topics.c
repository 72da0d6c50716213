/* Topics that brokers still serve come back as they serve them. Those that Kafka has deleted come back empty. */
#include "rollback/repair_topics.h"

#include "format/znodes/epochs.h"
#include "format/znodes/znodes.h"
#include "model/paths.h"
#include "model/transit.h"
#include "model/view.h"

static bool same_placement(const struct served_topic *a, const struct served_topic *b)
{
    bool same = a->partitions.count == b->partitions.count && text_equal(a->id, b->id);
    for (size_t i = 0; same && i < a->partitions.count; i++)
        same = a->partitions.items[i].leader == b->partitions.items[i].leader &&
               brokers_same_set(a->partitions.items[i].replicas, b->partitions.items[i].replicas);
    return same;
}

static bool topics_have_ids(const struct repair_input *in)
{
    const struct cluster *sides[] = {in->cluster, in->then->cluster};
    for (size_t side = 0; side < COUNT_OF(sides); side++)
        if (sides[side]->topics.count > 0 && sides[side]->topics.items[0].id)
            return true;
    return false;
}

static bool lacks_state(const struct topic *live, const struct served_partition *served)
{
    const struct partition *partition = live ? topic_partition(live, served->id) : NULL;
    return !live || (partition && !partition->state);
}

/* A broker ignores a state whose leader epoch is not above its own. Before Kafka 2.1 it does not tell that. */
static int64_t new_leader_epoch(const struct repair_input *in, const char *topic, const struct served_partition *served)
{
    const struct partition *old = cluster_partition(in->then->cluster, topic, served->id);
    if (served->leader_epoch >= 0)
        return (int64_t)served->leader_epoch + EPOCH_MARGIN;
    return (old && old->state ? old->state->leader_epoch : 0) + (int64_t)in->repairs * EPOCH_MARGIN;
}

static const char *obstacle_of_partition(const struct repairer *r, const char *topic,
                                         const struct served_partition *served)
{
    const struct broker_view *leader = view_broker(r->in->leaders, served->leader);
    const struct replica_view *replica = view_replica(leader, topic, served->id);
    if (!brokers_are_legal_replicas(served->replicas) || new_leader_epoch(r->in, topic, served) >= INT32_MAX)
        return arena_printf(r->arena, "what the brokers tell of partition %d makes no sense", served->id);
    if (replica && replica->leader)
        return NULL;
    if (leader && leader->offsets_answer.status != ANSWER_OK)
        return arena_printf(r->arena, "broker %d does not tell whether it leads partition %d: %s", served->leader,
                            served->id, leader->offsets_answer.cause);
    return arena_printf(r->arena,
                        "no broker leads partition %d, so only the disks tell which log is whole; stop all brokers, "
                        "and use `zkadmin inventory` and `zkadmin restore`",
                        served->id);
}

static const char *obstacle_of_topic(const struct repairer *r, const char *name, const struct served_topic *served)
{
    if (!served)
        return "the brokers no longer tell of it; try again";
    VEC_EACH (broker, &r->in->served->brokers) {
        const struct served_topic *other = VEC_SEARCH(&broker->served, &name, compare_by_name);
        if (other && !same_placement(served, other))
            return "the brokers disagree on its replicas or leaders; try again";
    }
    VEC_EACH (deletion, &r->in->cluster->deletions)
        if (text_equal(deletion->topic, name))
            return "it is marked in " PATH_DELETIONS ", so the controller would delete it; delete that znode first";
    const struct topic *live = cluster_topic(r->in->cluster, name);
    if (!live && !served->id && topics_have_ids(r->in))
        return "the brokers do not tell its topic id, and would refuse another";
    VEC_EACH (partition, &served->partitions) {
        if (partition->id != partition - served->partitions.items)
            return "the brokers do not tell of all its partitions";
        const char *obstacle = lacks_state(live, partition) ? obstacle_of_partition(r, name, partition) : NULL;
        if (obstacle)
            return obstacle;
    }
    return NULL;
}

/* The ISR that brokers tell may be stale, so a follower must also show that it has all that is acknowledged. The
 * others join as they fetch. */
static struct broker_list proven_isr(const struct repairer *r, const char *topic, const struct served_partition *served)
{
    int64_t acknowledged = view_replica(view_broker(r->in->leaders, served->leader), topic, served->id)->end_offset;
    VEC(broker_id) isr = {0};
    VEC_PUSH(r->arena, &isr, served->leader);
    VEC_EACH (id, &served->isr) {
        const struct replica_view *replica = view_replica(view_broker(r->in->followers, *id), topic, served->id);
        if (*id != served->leader && brokers_contain(served->replicas, *id) && replica &&
            replica->end_offset >= acknowledged)
            VEC_PUSH(r->arena, &isr, *id);
    }
    return (struct broker_list){isr.items, isr.count};
}

/* Before Kafka 1.0 brokers do not tell the order. With today's leader first, no preferred election moves it. */
static struct broker_list replicas_in_order(const struct repairer *r, const struct served_partition *served)
{
    return broker_release(r->in->cluster, served->leader) < RELEASE(1, 0)
               ? brokers_led_by(r->arena, served->leader, served->replicas)
               : served->replicas;
}

static void add_topic_znode(const struct repairer *r, struct txn *txn, const struct served_topic *served)
{
    const struct topic *old = cluster_topic(r->in->then->cluster, served->name);
    struct topic topic = {.name = served->name, .id = served->id, .marks_moves = old && old->marks_moves};
    VEC_EACH (partition, &served->partitions)
        VEC_PUSH(r->arena, &topic.partitions,
                 (struct partition){.id = partition->id, .replicas = replicas_in_order(r, partition)});
    txn_create(r->arena, txn, OP_CREATE, arena_printf(r->arena, TOPIC_PATH, topic.name),
               encode_topic(r->arena, &topic));
}

/* With all its states at once: for a partition without one, a controller makes the first replica the leader. */
static const char *put_topic_back(struct repairer *r, const struct served_topic *served)
{
    struct arena *arena = r->arena;
    const struct topic *live = cluster_topic(r->in->cluster, served->name);
    struct txn txn = {0};
    size_t states = 0;
    if (live)
        txn_check(arena, &txn, arena_printf(arena, TOPIC_PATH, live->name), live->version);
    else
        add_topic_znode(r, &txn, served);
    VEC_EACH (partition, &served->partitions) {
        if (!lacks_state(live, partition))
            continue;
        struct partition_state state = {.leader = partition->leader,
                                        .leader_epoch = (int32_t)new_leader_epoch(r->in, served->name, partition),
                                        .controller_epoch = r->in->cluster->controller.epoch,
                                        .isr = proven_isr(r, served->name, partition)};
        txn_create(arena, &txn, OP_CREATE, arena_printf(arena, STATE_PATH, served->name, partition->id),
                   encode_new_state(arena, &state));
        states++;
    }
    if (txn.bytes > TXN_BYTE_LIMIT)
        return "it has too many partitions for one transaction; stop all brokers, and use `zkadmin restore`";
    *begin_write(r, "topic %s: %zu partition%s put back, with the replicas and leaders that the brokers tell",
                 served->name, states, text_plural(states)) = txn;
    r->out.needs_election = true;
    return NULL;
}

/* The election at the end would make the new controller invent its missing states. */
static const char *topic_left_without_states(const struct repairer *r)
{
    VEC_EACH (name, &r->in->cluster->lost->topics)
        if (cluster_topic(r->in->cluster, *name) &&
            (!repair_chooses(r->in, *name) || obstacle_of_topic(r, *name, served_topic(r->in, *name))))
            return *name;
    return NULL;
}

void repair_topics(struct repairer *r)
{
    const char *stateless = topic_left_without_states(r);
    r->out.needs_election = r->in->cluster->lost->repair_is_open && !stateless;
    VEC_EACH (name, &r->in->cluster->lost->topics) {
        if (!repair_chooses(r->in, *name))
            continue;
        const struct served_topic *served = served_topic(r->in, *name);
        const char *obstacle = obstacle_of_topic(r, *name, served);
        if (!obstacle && stateless)
            obstacle = arena_printf(r->arena, "no controller may be elected while topic %s lacks states", stateless);
        obstacle = obstacle ? obstacle : put_topic_back(r, served);
        if (obstacle)
            remark_add(r->arena, &r->out.conflicts, arena_printf(r->arena, "topic %s", *name),
                       "not put back, because %s", obstacle);
    }
}

struct names topics_to_create(struct arena *arena, const struct repair_input *in)
{
    struct names names = {0};
    VEC_EACH (old, &in->then->cluster->topics)
        if (in->only & ONLY_TOPICS && !old->deleting && repair_chooses(in, old->name) &&
            !cluster_topic(in->cluster, old->name) && !cluster_unreadable(in->cluster, TOPIC_PATH, old->name) &&
            !topic_is_lost(in->cluster->lost, old->name))
            VEC_PUSH(arena, &names, old->name);
    return names;
}

/* Why a broker's word cannot rule out that it holds logs, or NULL. */
static const char *doubt_about_disks(const struct repairer *r)
{
    const struct cluster *cluster = r->in->cluster;
    CLUSTER_EACH_PARTITION (topic, partition, cluster) {
        broker_id dead = cluster_first_dead(cluster, partition->replicas);
        if (dead != NO_BROKER)
            return broker_absence_text(r->arena, cluster, dead);
    }
    if (!r->in->disks)
        return "the brokers were not asked";
    VEC_EACH (broker, &r->in->disks->brokers) {
        if (broker->log_dirs_answer.status != ANSWER_OK)
            return arena_printf(r->arena, "broker %d does not list its logs: %s", broker->id,
                                broker->log_dirs_answer.cause);
        if (view_failed_dir(broker))
            return arena_printf(r->arena, "a disk of broker %d has failed", broker->id);
    }
    return NULL;
}

/* A new topic would take over such a log, or cut it to match an empty leader. */
static const char *obstacle_to_creating(const struct repairer *r, const struct topic *old, const char *doubt)
{
    const struct repair_input *in = r->in;
    VEC_EACH (deletion, &in->cluster->deletions)
        if (text_equal(deletion->topic, old->name))
            return "it is still marked in " PATH_DELETIONS;
    for (size_t i = 0; in->disks && i < in->disks->brokers.count; i++)
        VEC_EACH (replica, &in->disks->brokers.items[i].replicas)
            if (text_equal(replica->topic, old->name))
                return arena_printf(r->arena,
                                    "broker %d still holds its logs; `zkadmin restore` brings back their messages, or "
                                    "delete those directories while the broker is stopped",
                                    in->disks->brokers.items[i].id);
    VEC_EACH (partition, &old->partitions) {
        broker_id dead = cluster_first_dead(in->cluster, partition->replicas);
        if (dead != NO_BROKER)
            return arena_printf(r->arena, "%s, and may still hold its logs",
                                broker_absence_text(r->arena, in->cluster, dead));
        if (!brokers_are_legal_replicas(partition->replicas))
            return "its saved replicas are not a valid list";
    }
    const char *entity = topic_entity(r->arena, old->name);
    if (cluster_unreadable_config(in->then->cluster, entity))
        return "its config could not be read when the snapshot was taken";
    if (doubt && !in->guards->allow_data_loss)
        return arena_printf(r->arena, "a broker may still hold its logs (%s); if none does, add --allow-data-loss",
                            doubt);
    return NULL;
}

/* As Kafka's own tool does it. The controller writes the states, and a new topic id. */
static void create_topic(struct repairer *r, const struct topic *old)
{
    struct arena *arena = r->arena;
    struct config config = saved_config(r, topic_entity(arena, old->name));
    const char *path = arena_printf(arena, CONFIG_PATH, config.entity);
    const struct config *left = cluster_loaded_config(r->in->cluster, config.entity);
    struct topic topic = {.name = old->name};
    VEC_EACH (partition, &old->partitions) {
        struct broker_list replicas =
            settled_replicas(arena, r->in->then->cluster, r->in->then->run, old->name, partition);
        VEC_PUSH(arena, &topic.partitions, (struct partition){.id = partition->id, .replicas = replicas});
    }
    struct txn *txn = begin_write(r, "topic %s: created again, empty, with %zu partition%s and its config", old->name,
                                  old->partitions.count, text_plural(old->partitions.count));
    if (left)
        txn_set(arena, txn, path, left->version, encode_config(arena, &config));
    else
        txn_create(arena, txn, OP_CREATE, path, encode_config(arena, &config));
    txn_create(arena, txn, OP_CREATE, arena_printf(arena, TOPIC_PATH, old->name), encode_topic(arena, &topic));
}

void create_deleted_topics(struct repairer *r)
{
    struct names names = topics_to_create(r->arena, r->in);
    const char *doubt = names.count > 0 ? doubt_about_disks(r) : NULL;
    VEC_EACH (name, &names) {
        const struct topic *old = cluster_topic(r->in->then->cluster, *name);
        const char *obstacle = obstacle_to_creating(r, old, doubt);
        VEC_PUSH(r->arena, &r->out.topics, *name);
        if (obstacle)
            remark_add(r->arena, &r->out.conflicts, arena_printf(r->arena, "topic %s", *name),
                       "not created again, because %s", obstacle);
        else
            create_topic(r, old);
    }
}
