#include "planner/disks/disks.h"

#include "balance/bands.h"
#include "base/units.h"
#include "cost/disk_relief.h"
#include "logs/offline.h"
#include "model/bounds.h"
#include "model/choice.h"
#include "model/disks.h"
#include "model/replica_sizes.h"
#include "planner/disks/search.h"
#include "planner/disks/shares.h"
#include "planner/off_disks.h"

struct planner {
    struct arena *arena, *scratch;
    const struct cluster *cluster;
    const struct goal *goal;
    const struct plan *plan;
    struct plan left_out;
};

/* One broker that has several log directories. The bins are those that work and are not drained. */
struct broker_disks {
    const struct broker_view *broker;
    bool is_evened; /* else only its new replicas are placed */
    int *bin_of;    /* for each directory; or NO_DISK */
    VEC(const struct log_dir *) dirs;
    struct disk_problem problem;
    VEC(struct partition_ref) partitions; /* by the tags of the items */
    int64_t *fixed;                       /* the bins' loads before a search */
    struct disk_moves first;              /* those of the goal's `off_disks` that stay on this broker */
    int64_t cost;
    struct partition_ref largest;
    int64_t largest_bytes;
    bool has_unchosen;
};

static bool is_chosen(const struct planner *p, const struct topic *topic, const struct partition *partition)
{
    return goal_covers(p->goal, topic) && partition_is_chosen(p->goal->only_partitions, topic->name, partition->id);
}

static bool evens_disks_of(const struct goal *goal, broker_id id)
{
    return goal->disks_of.count > 0 ? brokers_contain(goal->disks_of, id) : goal->disks;
}

/* A partition in the plan must be able to end under its preferred leader. Its other replicas have to be in sync too,
 * unless the move is urgent. */
static bool may_join_plan(const struct planner *p, const char *topic, const struct partition *partition, bool urgent)
{
    const struct cluster *cluster = p->cluster;
    if (plan_find(p->plan, topic, partition->id))
        return true;
    if (!brokers_are_legal_replicas(partition->replicas) || partition_is_moving(cluster, topic, partition))
        return false;
    broker_id first = brokers_first(partition->replicas);
    if (urgent && partition->state)
        return first == partition_leader(cluster, partition) ||
               (replica_is_in_sync(cluster, partition, first) && !brokers_contain(p->goal->demote, first));
    return !plan_find(&p->left_out, topic, partition->id) && !brokers_contain(p->goal->demote, first) &&
           !partition_has_offline_replica(cluster, p->goal->view, topic, partition) &&
           (!partition->state || partition_all_in_sync(cluster, partition, partition->replicas));
}

static void add_item(const struct planner *p, struct broker_disks *s, struct partition_ref partition, int64_t bytes,
                     int home)
{
    VEC_PUSH(p->scratch, &s->problem.items, (struct disk_item){bytes, home, .tag = s->partitions.count});
    VEC_PUSH(p->scratch, &s->partitions, partition);
}

static void note_size(struct broker_disks *s, struct partition_ref partition, int64_t bytes)
{
    if (bytes > s->largest_bytes) {
        s->largest = partition;
        s->largest_bytes = bytes;
    }
}

/* A replica that is between two disks counts as arrived, and a stray one as staying. */
static void add_present(const struct planner *p, struct broker_disks *s, const struct replica_view *replica)
{
    const struct replica_view *future = view_future_replica(s->broker, replica->topic, replica->partition);
    const struct log_dir *dir = &s->broker->dirs.items[(future ? future : replica)->dir];
    int bin = s->bin_of[dir - s->broker->dirs.items];
    const struct topic *topic = cluster_topic(p->cluster, replica->topic);
    const struct partition *partition = topic ? topic_partition(topic, replica->partition) : NULL;
    const struct move *move = plan_find(p->plan, replica->topic, replica->partition);
    bool assigned = partition && brokers_contain(partition->replicas, s->broker->id);
    if (assigned && move && !brokers_contain(move->target, s->broker->id)) {
        if (bin != NO_DISK)
            s->problem.bins.items[bin].freed += replica->bytes;
        return;
    }
    const struct disk_move *first = goal_off_disk(p->goal, replica->topic, replica->partition, s->broker->id);
    if (assigned && first && first->to && may_join_plan(p, topic->name, partition, true)) {
        struct disk_bin *target =
            &s->problem.bins.items[s->bin_of[dir_find(s->broker, first->to) - s->broker->dirs.items]];
        target->load += replica->bytes;
        target->room -= replica->bytes;
        VEC_PUSH(p->scratch, &s->first, *first);
        return;
    }
    if (bin == NO_DISK)
        return;
    struct partition_ref ref = {topic ? topic->name : replica->topic, replica->partition};
    bool chosen = assigned && is_chosen(p, topic, partition);
    note_size(s, ref, replica->bytes);
    s->has_unchosen |= assigned && !chosen && !topic->deleting;
    if (chosen && s->is_evened && !future && replica->bytes > 0 && broker_moves_between_disks(s->broker) &&
        may_join_plan(p, topic->name, partition, dir_is_nearly_full(&p->goal->guards.capacities, s->broker, dir)))
        add_item(p, s, ref, replica->bytes, bin);
    else if (!topic || !topic->deleting)
        s->problem.bins.items[bin].load += replica->bytes;
}

/* Directories on one file system divide it. */
static void set_bands(const struct planner *p, struct broker_disks *s)
{
    struct disk_size *sizes = ARENA_NEW(p->scratch, struct disk_size, s->dirs.count);
    for (size_t i = 0; i < s->dirs.count; i++) {
        const struct log_dir *dir = s->dirs.items[i];
        struct dir_space space = dir_space_of(&p->goal->guards.capacities, s->broker, dir);
        int64_t sharers = 0, other_files = space.used;
        VEC_EACH (other, &s->broker->dirs) {
            if (other != dir && !dirs_share_file_system(dir, other))
                continue;
            sharers += s->bin_of[other - s->broker->dirs.items] != NO_DISK;
            other_files -= other->replica_bytes;
        }
        sharers = most(sharers, 1);
        sizes[i] =
            (struct disk_size){(double)space.total / (double)sharers, (double)most(other_files, 0) / (double)sharers};
        struct disk_bin *bin = &s->problem.bins.items[i];
        bin->room =
            most(0, bin->room + (space.total > 0 ? room_below_limit(space.used, space.total) : ROOM_UNKNOWN) / sharers);
        s->fixed[i] = bin->load;
    }
    set_disk_bands(p->scratch, &s->problem, sizes, measure_percent(MEASURE_BYTES, p->goal->tolerance));
}

static struct broker_disks disks_of(const struct planner *p, const struct broker_view *broker)
{
    struct broker_disks s = {.broker = broker,
                             .is_evened = evens_disks_of(p->goal, broker->id),
                             .bin_of = ARENA_NEW(p->scratch, int, broker->dirs.count),
                             .fixed = ARENA_NEW(p->scratch, int64_t, broker->dirs.count)};
    VEC_EACH (dir, &broker->dirs) {
        bool is_bin = !dir->failed && !goal_drains_dir(p->goal, broker->id, dir->path);
        s.bin_of[dir - broker->dirs.items] = is_bin ? (int)s.dirs.count : NO_DISK;
        if (is_bin)
            VEC_PUSH(p->scratch, &s.dirs, dir);
    }
    s.problem.bins.items = ARENA_NEW(p->scratch, struct disk_bin, s.dirs.count);
    s.problem.bins.count = s.dirs.count;
    VEC_EACH (replica, &broker->replicas)
        if (!replica->future && replica->dir >= 0)
            add_present(p, &s, replica);
    return s;
}

struct all_disks {
    VEC_FIELDS(struct broker_disks);
};

static int compare_id_with_broker(const void *id, const void *disks)
{
    return COMPARE(*(const broker_id *)id, ((const struct broker_disks *)disks)->broker->id);
}

/* A stray becomes the new replica where it lies, and the run spreads empty ones by their number. Neither will do where
 * that could be in a drained directory. */
static bool needs_disk_named(const struct planner *p, const struct broker_view *broker, const struct move *move,
                             int64_t bytes)
{
    const struct replica_view *stray = view_replica(broker, move->topic, move->partition);
    if (stray)
        return goal_drains_dir(p->goal, broker->id, replica_path(broker, stray));
    return bytes > 0 || dirs_path(&p->goal->drain_dirs, broker->id);
}

/* Gives the bytes that the plan copies. */
static int64_t add_new_replicas(const struct planner *p, const struct all_disks *brokers)
{
    int64_t copied = 0;
    VEC_EACH (move, p->plan) {
        const struct partition *partition = cluster_partition(p->cluster, move->topic, move->partition);
        int64_t bytes = most(0, new_replica_bytes(p->goal->sizes, move->topic, partition));
        VEC_EACH (id, &move->target) {
            if (brokers_contain(partition->replicas, *id))
                continue;
            copied = bytes_sum(copied, bytes);
            struct broker_disks *s = VEC_SEARCH(brokers, id, compare_id_with_broker);
            if (!s || !needs_disk_named(p, s->broker, move, bytes))
                continue;
            note_size(s, (struct partition_ref){move->topic, move->partition}, bytes);
            add_item(p, s, (struct partition_ref){move->topic, move->partition}, most(bytes, 1), NO_DISK);
        }
    }
    return copied;
}

static void solve(const struct planner *p, struct broker_disks *s, int64_t budget)
{
    for (size_t i = 0; i < s->dirs.count; i++)
        s->problem.bins.items[i].load = s->fixed[i];
    s->problem.budget = budget;
    s->cost = disk_search(p->scratch, &s->problem);
}

/* Each broker gets a part of what --max-bytes leaves, by what it needs; what one cannot use passes to the next. */
static bool keep_to_budget(const struct planner *p, const struct all_disks *brokers, int64_t copied)
{
    double needed = 0;
    VEC_EACH (s, brokers) {
        needed += (double)s->cost;
        VEC_EACH (move, &s->first)
            copied = bytes_sum(copied, move->bytes);
    }
    int64_t left = p->goal->max_bytes > copied ? p->goal->max_bytes - copied : 0;
    if (p->goal->max_bytes == 0 || needed <= (double)left)
        return false;
    VEC_EACH (s, brokers) {
        double own = (double)s->cost;
        if (s->cost > 0)
            solve(p, s, own >= needed ? left : (int64_t)((double)left * own / needed));
        left -= s->cost;
        needed -= own;
    }
    return true;
}

static const char *cause_of_skew(const struct planner *p, const struct broker_disks *s, bool budget_used)
{
    struct arena *arena = p->arena;
    int64_t highest = 0;
    const struct log_dir *failed = view_failed_dir(s->broker), *full = NULL;
    for (size_t i = 0; i < s->dirs.count; i++) {
        const struct disk_bin *bin = &s->problem.bins.items[i];
        highest = bin->high > highest ? bin->high : highest;
        if (bin->low - s->dirs.items[i]->replica_bytes > bin->room && bin->load < bin->low)
            full = s->dirs.items[i];
    }
    const char *largest = arena_printf(arena, "%s-%d (%s)", s->largest.topic ? s->largest.topic : "",
                                       s->largest.partition, bytes_text(arena, s->largest_bytes));
    if (failed)
        return arena_printf(arena, "Kafka moves nothing between them while %s has failed", failed->path);
    if (!broker_moves_between_disks(s->broker))
        return "a move between disks takes Kafka 1.1";
    if (s->largest_bytes > highest)
        return arena_printf(arena, "%s alone is more than a disk's share", largest);
    if (full)
        return arena_printf(arena, "%s has no room for its share", full->path);
    if (budget_used)
        return "--max-bytes is used up";
    if (s->has_unchosen)
        return "only the chosen partitions may move";
    return arena_printf(arena, "the replicas that can move are too few or too large, such as %s", largest);
}

static bool is_even(const struct broker_disks *s)
{
    VEC_EACH (bin, &s->problem.bins)
        if (bin->load < bin->low || bin->load > bin->high)
            return false;
    return true;
}

static void write_dirs(const struct planner *p, const struct all_disks *brokers, struct plan *plan)
{
    struct disk_moves chosen = {0};
    VEC_EACH (s, brokers) {
        VEC_EACH (move, &s->first)
            VEC_PUSH(p->scratch, &chosen, *move);
        VEC_EACH (item, &s->problem.items) {
            const struct partition_ref *ref = &s->partitions.items[item->tag];
            if (item->disk != item->home)
                VEC_PUSH(p->scratch, &chosen,
                         (struct disk_move){ref->topic, ref->partition, s->broker->id,
                                            .to = s->dirs.items[item->disk]->path});
        }
    }
    VEC_SORT(&chosen, disk_move_compare);
    size_t between_brokers = plan->count;
    struct move *move = NULL;
    VEC_EACH (each, &chosen) {
        if (!move || move_compare(move, &(struct move){.topic = each->topic, .partition = each->partition}) != 0)
            move = (struct move *)plan_find(&(struct plan){.items = plan->items, .count = between_brokers}, each->topic,
                                            each->partition);
        if (!move) {
            plan_add(p->arena, plan, each->topic, each->partition);
            move = &plan->items[plan->count - 1];
            move->target = cluster_partition(p->cluster, each->topic, each->partition)->replicas;
        }
        dirs_add(p->arena, &move->dirs, each->broker, each->to);
    }
    plan_sort(plan);
}

/* Each partition of a drained directory is in the plan, or is named. */
static void leave_out_unsettled(const struct planner *p, struct planned *planned)
{
    const struct disk_move *last = NULL;
    VEC_EACH (move, &p->goal->off_disks) {
        if (!goal_drains_dir(p->goal, move->broker, move->from) || (last && move_compare(last, move) == 0) ||
            plan_find(p->plan, move->topic, move->partition) || plan_find(&p->left_out, move->topic, move->partition))
            continue;
        last = move;
        const struct partition *partition = cluster_partition(p->cluster, move->topic, move->partition);
        bool has_leader = !partition->state || partition_leader(p->cluster, partition) != NO_BROKER;
        enum obstacle obstacle = !brokers_are_legal_replicas(partition->replicas) ? OBSTACLE_ILLEGAL_REPLICAS
                                 : has_leader                                     ? OBSTACLE_UNSETTLED
                                                                                  : OBSTACLE_NO_LEADER;
        VEC_PUSH(p->arena, &planned->left_out, (struct left_out){move->topic, partition, obstacle, true});
    }
}

struct names plan_disks(struct arena *arena, const struct cluster *cluster, const struct goal *goal,
                        struct planned *planned)
{
    struct planner p = {arena, arena_new(), cluster, goal, &planned->plan, {0}};
    VEC_EACH (left, &planned->left_out)
        plan_add(p.scratch, &p.left_out, left->topic, left->partition->id);
    plan_sort(&p.left_out);
    struct all_disks brokers = {0};
    VEC_EACH (broker, &cluster->brokers) {
        const struct broker_view *told = view_disks(goal->view, broker->id);
        bool is_drained = dirs_path(&goal->drain_dirs, broker->id) != NULL;
        if (!told || told->dirs.count < 2 || !(is_drained || evens_disks_of(goal, broker->id)))
            continue;
        struct broker_disks s = disks_of(&p, told);
        if (s.dirs.count > (is_drained ? 0 : 1))
            VEC_PUSH(p.scratch, &brokers, s);
    }
    int64_t copied = add_new_replicas(&p, &brokers);
    VEC_EACH (s, &brokers) {
        set_bands(&p, s);
        solve(&p, s, INT64_MAX);
    }
    bool budget_used = keep_to_budget(&p, &brokers, copied);
    struct names uneven = {0};
    VEC_EACH (s, &brokers)
        if (s->is_evened && !is_even(s) && s->largest_bytes > 0)
            VEC_PUSH(arena, &uneven,
                     arena_printf(arena, "the disks of broker %d stay uneven: %s", s->broker->id,
                                  cause_of_skew(&p, s, budget_used)));
    write_dirs(&p, &brokers, &planned->plan);
    leave_out_unsettled(&p, planned);
    arena_free(p.scratch);
    return uneven;
}

/* As if nothing moved between brokers. It has no bins unless a disk is nearly full and there is another. */
static struct broker_disks evened_alone(const struct planner *p, broker_id id)
{
    const struct broker_view *broker = view_disks(p->goal->view, id);
    bool has_full_disk = false;
    for (size_t i = 0; broker && i < broker->dirs.count; i++)
        has_full_disk |= dir_is_nearly_full(&p->goal->guards.capacities, broker, &broker->dirs.items[i]);
    struct broker_disks s = has_full_disk ? disks_of(p, broker) : (struct broker_disks){0};
    if (s.dirs.count < 2)
        return (struct broker_disks){0};
    set_bands(p, &s);
    solve(p, &s, INT64_MAX);
    return s;
}

/* Of the moves that would even the broker, the largest, until the disk is down to RELIEVED_PERCENT. */
static void relieve(const struct planner *p, const struct broker_disks *s, int bin, struct disk_moves *moves,
                    int64_t *budget)
{
    const struct capacities *given = &p->goal->guards.capacities;
    const struct log_dir *dir = s->dirs.items[bin];
    struct dir_space space = dir_space_of(given, s->broker, dir);
    int64_t too_much = space.used - space.total / 100 * RELIEVED_PERCENT;
    VEC_EACH (item, &s->problem.items) {
        const struct partition_ref *ref = &s->partitions.items[item->tag];
        struct disk_move move = {
            ref->topic,          ref->partition, s->broker->id, dir->path, s->dirs.items[item->disk]->path,
            .bytes = item->bytes};
        if (too_much <= 0 || item->home != bin || item->bytes > *budget || !move_relieves_disk(given, s->broker, &move))
            continue;
        too_much -= item->bytes;
        *budget -= item->bytes;
        VEC_PUSH(p->arena, moves, move);
    }
}

int64_t plan_relief(struct arena *arena, const struct cluster *cluster, struct goal *goal)
{
    struct planner p = {arena, arena_new(), cluster, goal, &(struct plan){0}, {0}};
    int64_t allowed = goal->max_bytes > 0 ? goal->max_bytes : INT64_MAX, budget = allowed;
    struct disk_moves moves = {0};
    VEC_EACH (broker, &cluster->brokers) {
        if (!evens_disks_of(goal, broker->id) || goal_retires(goal, broker->id) ||
            (goal_confines_replicas(goal) && !brokers_contain(goal->brokers, broker->id)))
            continue;
        struct broker_disks s = evened_alone(&p, broker->id);
        for (size_t bin = 0; bin < s.dirs.count; bin++)
            if (dir_is_nearly_full(&goal->guards.capacities, s.broker, s.dirs.items[bin]))
                relieve(&p, &s, (int)bin, &moves, &budget);
    }
    VEC_EACH (move, &moves)
        VEC_PUSH(arena, &goal->off_disks, *move);
    VEC_SORT(&goal->off_disks, disk_move_compare);
    arena_free(p.scratch);
    return allowed - budget;
}

bool evening_relieves_broker(const struct cluster *cluster, const struct goal *goal, broker_id id)
{
    struct arena *scratch = arena_new();
    struct planner p = {scratch, scratch, cluster, goal, &(struct plan){0}, {0}};
    struct broker_disks s = evened_alone(&p, id);
    bool relieves = s.dirs.count > 0;
    for (size_t i = 0; i < s.dirs.count; i++) {
        const struct log_dir *dir = s.dirs.items[i];
        struct dir_space space = dir_space_of(&goal->guards.capacities, s.broker, dir);
        int64_t gained = dir->shared_as ? 0 : s.problem.bins.items[i].load - dir->replica_bytes;
        relieves &= (double)(space.used + gained) * 100 < (double)space.total * NEARLY_FULL_DISK_PERCENT;
    }
    arena_free(scratch);
    return relieves;
}
