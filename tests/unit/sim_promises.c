#include "sim.h"
#include "sim_scan.h"

void promise_broken(struct trial *t, const char *text)
{
    if (t->broken)
        return;
    trial_trace(t, "BROKEN: %s", text);
    t->broken = text;
}

/* No write can be made conditional on a topic being the one that was read. */
static bool was_raced(struct trial *t, const struct world_topic *topic)
{
    return t->raced[topic - t->world.topics];
}

static void note_races(struct trial *t)
{
    for (int i = 0; i < WORLD_TOPICS; i++) {
        int64_t read = t->process->topics_read[i];
        const struct world_topic *topic = &t->world.topics[i];
        t->raced[i] = read && read != topic->created_zxid && topic->created_zxid > t->process->last_write_zxid;
    }
}

static void see_body(struct trial *t, const char *body)
{
    struct world *world = &t->world;
    int64_t topic_zxid = 0;
    SCAN_EACH(row, scan_member(body, "moves"))
    {
        struct world_partition *partition = world_find_partition(world, row);
        struct replicas target = replicas_from_json(scan_member(row, "target"));
        struct replicas original = replicas_from_json(scan_member(row, "original"));
        topic_zxid = scan_number(scan_member(row, "topic_zxid"), topic_zxid);
        *GOAL_OF(t, &t->run.targets, partition) = (struct goal_of_partition){
            target, (int)scan_number(scan_member(row, "leader"), target.at[0]), .topic_zxid = topic_zxid};
        GOAL_OF(t, &t->run.copies, partition)->replicas = replicas_in_order(target.set & ~original.set);
        GOAL_OF(t, &t->run.sources, partition)->leader = (int)scan_number(scan_member(row, "source"), NOBODY);
        if (t->first_run)
            continue;
        int leader = (int)scan_number(scan_member(row, "original_leader"), original.at[0]);
        *GOAL_OF(t, &t->originals, partition) = (struct goal_of_partition){original, leader, .topic_zxid = topic_zxid};
        PROMISE(t,
                topic_zxid != partition->topic->created_zxid || !partition->topic->exists ||
                    replicas_equal(original, partition->replicas),
                "the way back is recorded first");
    }
    settings_see_edits(t, scan_member(body, "edits"));
}

/* A retry goes on under a new id, and a run whose disk would fill cancels itself. Both keep what was allowed. */
static struct order order_of_new_run(struct trial *t, bool cancels)
{
    struct process *process = t->process;
    if (cancels && process->order.verb == DO_CANCEL && process->wrote &&
        t->run.order.given_zxid == process->order.given_zxid)
        trial_count(t, "a cancel that waits sees a disk fill, and begins again");
    if (process->order.verb >= DO_CANCEL || !t->run.id || text_equal(t->run.state, "done"))
        return process->order;
    struct order order = t->run.order;
    trial_count(t, cancels ? "a run cancels itself" : "a retry begins with fresh originals");
    if (cancels) {
        order.verb = DO_CANCEL;
        order.phase = process->order.phase = BOTH_PHASES;
        process->keeps_leaders = false;
    }
    return order;
}

static void see_run_begin(struct trial *t, const char *id, bool cancels)
{
    EACH_PARTITION (&t->world, partition)
        if ((!t->run.id || text_equal(t->run.state, "done")) && !partition->target.count &&
            !partition->entry.target.count && !partition->adding)
            partition->given_replicas = partition->replicas.count;
    t->run = (struct recorded_run){.id = id, .order = order_of_new_run(t, cancels)};
    const struct node *folder = tree_node(&t->world.tree, arena_printf(t->arena, "/zkadmin/runs/%s", id));
    for (const struct node *chunk = folder->children; chunk; chunk = chunk->sibling)
        see_body(t, chunk->data);
    t->first_run = t->first_run ? t->first_run : id;
}

/* What a partition has is the truth. What it is left with may count a broker whose silence nobody could know. */
static void judge_harm(struct trial *t, struct world_partition *partition, struct replicas target)
{
    struct world *world = &t->world;
    broker_set in_sync = world_in_sync(world, partition), kept = world_kept_at_once(world, partition, target);
    broker_set seeming = brokers_seemingly_in_sync(t, partition);
    /* The controller waits for each replica of the target that the ISR lacks, and for no other. */
    broker_set in_the_end = target.set & ~(world_listed_in_sync(world, partition) & ~seeming);
    if (kept != partition->replicas.set) {
        trial_count(t, "a request drops replicas at once");
        PROMISE(t, seeming & kept, "no write deletes the last copy");
    }
    PROMISE(t, in_the_end || !in_sync, "no write leaves a partition to silent brokers");
    int minimum = world_min_isr(world, partition->topic), meanwhile = SIZE_OF(kept | target.set);
    /* Whether more replicas make the minimum count is known only from the release. */
    if (meanwhile > partition->replicas.count && !t->process->heard && !brokers_could_be_probed(t))
        meanwhile = partition->replicas.count;
    bool stays_writable = world_takes_writes(world, minimum, meanwhile, SIZE_OF(seeming & kept)) &&
                          world_takes_writes(world, minimum, target.count, SIZE_OF(in_the_end));
    if (stays_writable || !world_takes_writes(world, minimum, partition->replicas.count, SIZE_OF(in_sync)))
        return;
    if (!world_takes_writes(world, minimum, partition->given_replicas, partition->given_replicas)) {
        trial_count(t, "a partition that took writes only through our copies loses them again");
        return;
    }
    trial_trace(t, "%s-%d has [%s] in sync and a minimum of %d", partition->topic->name, partition->id,
                replicas_text(t->arena, replicas_in_order(in_sync)), minimum);
    trial_count(t, "--allow-downtime takes a partition below its minimum ISR");
    PROMISE(t, t->run.order.allows_downtime, "no request takes a writable partition below its minimum ISR");
}

static void judge_phase(struct trial *t, struct world_partition *partition, struct replicas target, bool elects)
{
    PROMISE(t,
            !t->process->keeps_leaders || (!elects && target.set & ONLY(partition->leader)) ||
                partition->leader == NOBODY,
            "--phase data moves no leader until its copies are made");
    PROMISE(t, t->process->order.phase != LEADERS || !(target.set & ~partition->replicas.set),
            "--phase leaders copies nothing");
}

/* A new order or an election of a partition that has yet to be copied. */
static void judge_hand_over(struct trial *t, struct world_partition *partition, struct replicas target, bool elects)
{
    int heir = elects ? partition->replicas.at[0] : target.at[0];
    bool is_fresh =
        partition->disturbed_zxid <= t->process->awake_zxid && partition->reordered_zxid <= t->process->awake_zxid;
    trial_count(t, "a leadership is handed over before its copy");
    PROMISE(t, t->run.order.verb < DO_CANCEL, "going back hands nothing over");
    PROMISE(t, !t->run.order.copies_within_racks, "--copy-within-racks hands nothing over");
    PROMISE(t, !t->process->keeps_leaders && t->process->order.phase != LEADERS, "a single phase hands nothing over");
    PROMISE(t, elects || target.set == partition->replicas.set, "a hand-over keeps the replicas");
    PROMISE(t,
            !is_fresh || GOAL_OF(t, &t->run.targets, partition)->replicas.set &
                             brokers_seemingly_in_sync(t, partition) & ONLY(heir),
            "a leadership is handed to a replica that stays, and is in sync");
    PROMISE(t, elects || t->world.marks_moves || partition->isr == partition->replicas.set,
            "before Kafka 2.4, a hand-over needs all replicas in sync");
}

struct traffic {
    int into[WORLD_BROKERS + 1], out_of[WORLD_BROKERS + 1], led[WORLD_BROKERS + 1];
};

static void judge_copy(struct trial *t, struct world_partition *partition, struct replicas target, int per_broker,
                       struct traffic *traffic)
{
    int leader = target.at[0];
    struct node *leader_config = tree_node(&t->world.tree, arena_printf(t->arena, "/config/brokers/%d", leader));
    PROMISE(t, leader == partition->leader, "a copy keeps the present leader first");
    PROMISE(t,
            world_config(leader_config, "leader.replication.throttled.rate") &&
                world_config(partition->topic->config, "follower.replication.throttled.replicas"),
            "the throttle is on before the copy");
    int source = GOAL_OF(t, &t->run.sources, partition)->leader;
    if (source != NOBODY)
        trial_count(t, source == leader ? "a copy is sent by the replica that took over"
                                        : "a copy goes without its hand-over");
    traffic->led[leader]++;
    for (int id = 1; id <= WORLD_BROKERS; id++) {
        if (!(target.set & ~partition->replicas.set & ONLY(id)))
            continue;
        disks_see_copy(t, id);
        traffic->into[id]++;
        traffic->out_of[leader]++;
        PROMISE(t,
                traffic->into[id] <= per_broker && (traffic->out_of[leader] <= per_broker || traffic->led[leader] == 1),
                "a batch keeps to --per-broker");
    }
    *GOAL_OF(t, &t->run.copying, partition) =
        (struct goal_of_partition){target, leader, .topic_zxid = partition->topic->created_zxid};
}

static void judge_request(struct trial *t, const char *head, const struct node *request)
{
    const char *batch = scan_member(head, "batch"), *kind = scan_member(batch, "kind");
    const char *pacing = scan_member(head, "pacing");
    bool hands_back = !scan_first(scan_member(batch, "entries")), elects = request == t->world.election;
    struct traffic traffic = {0};
    int64_t count = 0;
    t->run.copying = (struct placement){0};
    t->run.copying_since_zxid = t->world.tree.zxid;
    SCAN_EACH(row, scan_member(request->data, "partitions"))
    {
        struct world_partition *partition = world_find_partition(&t->world, row);
        struct replicas target = replicas_from_json(scan_member(row, "replicas"));
        count++;
        PROMISE(t, partition && (elects || target.count > 0), "a request names real partitions and legal replicas");
        if (t->broken)
            return;
        if (elects)
            restarts_judge_election(t, partition);
        if (t->process->order.verb < DO_EXECUTE) {
            PROMISE(t, elects, "only a run moves replicas");
            continue;
        }
        if (hands_back) {
            if (world_kept_at_once(&t->world, partition, target) != partition->replicas.set)
                judge_harm(t, partition, target);
            continue;
        }
        if (was_raced(t, partition->topic)) {
            trial_count(t, "race: a topic is created again between our read and our write");
            continue;
        }
        const struct goal_of_partition *goal = GOAL_OF(t, &t->run.targets, partition);
        PROMISE(t,
                goal->replicas.count > 0 && partition->topic->exists &&
                    goal->topic_zxid == partition->topic->created_zxid,
                "a request names only partitions of the run");
        if (!scan_is(kind, "revert"))
            judge_phase(t, partition, target, elects);
        if ((elects || scan_is(kind, "order")) && goal->replicas.set & ~partition->replicas.set &&
            (!elects || partition->reordered_zxid <= t->process->awake_zxid))
            judge_hand_over(t, partition, target, elects);
        if (elects)
            continue;
        judge_harm(t, partition, target);
        if (scan_is(kind, "data"))
            judge_copy(t, partition, target, (int)scan_number(scan_member(pacing, "per_broker"), 0), &traffic);
        else
            PROMISE(t, !(target.set & ~partition->replicas.set), "only a batch of copies adds replicas");
    }
    PROMISE(t, count > 0, "a request is not empty");
    if (t->process->order.verb < DO_EXECUTE)
        return;
    PROMISE(t, hands_back || scan_is(kind, "revert") || count <= scan_number(scan_member(pacing, "batch"), 0),
            "a batch keeps to --batch");
    if (hands_back)
        trial_count(t, "a move is handed back");
    if (scan_is(kind, "revert"))
        trial_count(t, "a move is turned back");
    if (scan_number(scan_member(batch, "attempts"), 0) > 1)
        trial_count(t, "a batch is tried again");
}

struct topic_limits {
    struct retention retention;
    int min_isr;
    bool shortened; /* by --retention */
};

static struct topic_limits limits_of(const struct world *world, const struct world_topic *topic)
{
    return (struct topic_limits){world_retention(world, topic), world_min_isr(world, topic),
                                 scan_is(world_config(topic->config, "retention.ms"), SHORT_RETENTION)};
}

static void judge_configs(struct trial *t, const struct world_topic *topic, struct topic_limits before)
{
    struct topic_limits now = limits_of(&t->world, topic);
    /* When --retention ends, the operator's own value is in force again, whatever it has become. */
    if ((now.retention.ms < before.retention.ms && !before.shortened) || now.retention.bytes < before.retention.bytes ||
        now.retention.compacts > before.retention.compacts) {
        trial_count(t, now.shortened ? "--retention deletes messages"
                                     : "--allow-data-loss lets a rollback delete messages");
        PROMISE(t, t->run.order.allows_data_loss, "no config change deletes messages");
    }
    PROMISE(t, now.min_isr >= before.min_isr || t->run.order.allows_data_loss, "no config change lowers a minimum ISR");
    for (int i = 0; i < topic->count; i++) {
        const struct world_partition *partition = &topic->partitions[i];
        int count = partition->replicas.count, in_sync = SIZE_OF(world_in_sync(&t->world, partition));
        PROMISE(
            t,
            !world_takes_writes(&t->world, before.min_isr, count, in_sync) ||
                world_takes_writes(&t->world, now.min_isr, count, SIZE_OF(brokers_seemingly_in_sync(t, partition))) ||
                t->run.order.allows_downtime,
            "no config change takes a writable partition below its minimum ISR");
    }
}

static void judge_head(struct trial *t, const char *head)
{
    const char *id = scan_member(head, "id"), *state = scan_member(head, "state");
    if (!scan_is(id, t->run.id))
        see_run_begin(t, scan_string(t->arena, id), scan_is(scan_member(head, "kind"), "cancel"));
    if (t->process->order.verb == DO_RESUME || t->process->order.verb == DO_EXECUTE) {
        t->run.order.allows_downtime |= t->process->order.allows_downtime;
        t->run.order.copies_within_racks |= t->process->order.copies_within_racks;
        t->run.order.allows_data_loss |= t->process->order.allows_data_loss;
        t->run.order.capacity = t->process->order.capacity ? t->process->order.capacity : t->run.order.capacity;
        t->run.order.phase = t->process->order.phase ? t->process->order.phase : t->run.order.phase;
    }
    t->run.copies_are_made |= !goals_lack_copies(t);
    if (scan_is(state, t->run.state))
        return;
    t->run.state = scan_string(t->arena, state);
    if (scan_is(state, "done"))
        goals_judge_done(t);
    /* The one config that may stay short is one that we cannot write, or could not when we last looked. */
    const struct node *config = t->world.topics[STEADY_TOPIC].config;
    PROMISE(t,
            scan_is(state, "running") || config->denied || config->last_read_denied ||
                !scan_is(world_config(config, "retention.ms"), SHORT_RETENTION),
            "retention is short only while the run is at work");
}

static bool touches_configs(const struct txn *txn)
{
    VEC_EACH (op, txn)
        if (op->kind != OP_CHECK && text_starts_with(op->path, "/config/"))
            return true;
    return false;
}

/* Topics and states are Kafka's. All that a run may do there is to raise a leader epoch. */
static void judge_write_to_topic(struct trial *t, const struct node *node)
{
    bool harmless = false;
    EACH_PARTITION (&t->world, partition) {
        if (node != partition->state || !node->exists)
            continue;
        int epoch = (int)scan_number(scan_member(node->data, "leader_epoch"), 0);
        if (t->process->order.verb == DO_ELECT_UNCLEAN && !was_raced(t, partition->topic)) {
            restarts_judge_unclean(t, partition);
            partition->leader_epoch = epoch;
            return;
        }
        harmless = was_raced(t, partition->topic) ||
                   (epoch > partition->leader_epoch &&
                    scan_number(scan_member(node->data, "leader"), 0) == partition->leader &&
                    replicas_from_json(scan_member(node->data, "isr")).set == partition->isr);
        partition->leader_epoch = epoch;
    }
    trial_count(t, "a leader epoch is raised");
    PROMISE(t, harmless, "no write changes a topic, a leader or an ISR behind the controller's back");
}

static void judge_op(struct trial *t, const struct op *op, const char *head)
{
    struct world *world = &t->world;
    const struct node *node = tree_node(&world->tree, op->path);
    if (op->kind != OP_CHECK && op->kind != OP_CREATE_SEQUENTIAL)
        trial_trace(t, "  %s %s %s", op->kind == OP_DELETE ? "deletes" : "writes", op->path, op->data ? op->data : "");
    if (op->kind == OP_CREATE && (node == world->request || node == world->election))
        judge_request(t, head, node);
    if (op->kind != OP_CHECK && text_starts_with(op->path, "/brokers/"))
        judge_write_to_topic(t, node);
    if (op->kind == OP_DELETE && text_equal(op->path, "/controller")) {
        trial_count(t, "the controller is deposed");
        PROMISE(t, !world_has_unreadable_topic(world), "we never depose the controller beside an unreadable topic");
    }
}

static void count_conflicts(struct trial *t, const struct txn *txn)
{
    VEC_EACH (op, txn) {
        const struct node *node = tree_node(&t->world.tree, op->path);
        if (op->kind > OP_DELETE || (node->exists && node->version == op->version))
            continue;
        if (text_equal(op->path, "/zkadmin/run"))
            trial_count(t, "the fence refuses a write");
        else if (text_starts_with(op->path, "/config/"))
            trial_count(t, "a changed config refuses a write");
        else if (text_starts_with(op->path, "/brokers/topics/"))
            trial_count(t, strstr(op->path, "/state") ? "a changed state refuses a write"
                                                      : "a changed topic refuses a write");
    }
}

const struct op *promises_commit(struct trial *t, const struct txn *txn)
{
    struct world *world = &t->world;
    struct process *process = t->process;
    bool configures = touches_configs(txn);
    struct topic_limits before[WORLD_TOPICS] = {0};
    for (int i = 0; configures && i < WORLD_TOPICS; i++)
        before[i] = limits_of(world, &world->topics[i]);
    const struct node *head = tree_node(&world->tree, "/zkadmin/run");
    const char *holder = scan_string(t->arena, scan_member(scan_member(head->data, "holder"), "token"));

    const struct op *obstacle = tree_commit(&world->tree, txn, process->session);
    if (obstacle) {
        trial_trace(t, "  conflict on %s", obstacle->path);
        count_conflicts(t, txn);
        return obstacle;
    }
    PROMISE(t, !process->order.dry_run, "a dry run changes nothing");
    note_races(t);
    process->write_before_zxid = process->last_write_zxid;
    process->last_write_zxid = world->tree.zxid;
    bool same_holder = scan_is(scan_member(scan_member(head->data, "holder"), "token"), holder);
    bool drives = process->wrote && process->session == t->holder_session;
    bool takes_over = !process->wrote || process->order.verb >= DO_CANCEL;
    /* With no run open, `resume` takes the throttle off copies that have ended. That sets the head only as a fence. */
    bool tidies = process->order.verb == DO_RESUME && !process->wrote && text_equal(t->run.state, "done") &&
                  scan_is(scan_member(head->data, "state"), "done");
    PROMISE(t, drives || tidies || (takes_over && !same_holder) || head->changed_zxid != world->tree.zxid,
            "a process that lost the run writes nothing more");
    if (head->changed_zxid == world->tree.zxid && !tidies) {
        process->wrote = true;
        t->holder_session = process->session;
        judge_head(t, head->data);
    }
    VEC_EACH (op, txn)
        judge_op(t, op, head->data);
    for (int i = 0; configures && i < WORLD_TOPICS; i++)
        if (world->topics[i].exists && !t->raced[i])
            judge_configs(t, &world->topics[i], before[i]);
    if (configures)
        settings_judge(t);

    world_see_writes(world, txn);
    if (world->request_unread && world_roll(world, 2))
        world_read_request(world);
    return NULL;
}

void promises_after_tick(struct trial *t)
{
    PROMISE(t, t->world.last_copies_lost == 0, "the controller never deletes the last copy for us");
    EACH_PARTITION (&t->world, partition) {
        const struct goal_of_partition *copy = GOAL_OF(t, &t->run.copying, partition);
        PROMISE(t,
                copy->replicas.count == 0 || partition->disturbed_zxid > t->run.copying_since_zxid ||
                    partition->leader == copy->leader,
                "copying moves no leader");
    }
}
