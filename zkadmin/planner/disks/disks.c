#include "planner/disks/disks.h"

#include "balance/bands.h"
#include "base/units.h"
#include "logs/offline.h"
#include "model/choice.h"
#include "model/disks.h"
#include "planner/disks/search.h"
#include "planner/targets.h"

struct planner {
    struct arena *arena, *scratch;
    const struct cluster *cluster;
    const struct cluster_view *view;
    const struct goal *goal;
    const struct plan *plan;
    struct plan left_out;
};

/* One broker that has several log directories. The bins are those that work. */
struct broker_disks {
    const struct broker_view *broker;
    int *bin_of; /* for each directory; NO_DISK if it has failed */
    VEC(const struct log_dir *) dirs;
    struct disk_problem problem;
    VEC(struct partition_ref) partitions; /* by the tags of the items */
    int64_t *fixed;                       /* the bins' loads before a search */
    int64_t cost;
    struct partition_ref largest;
    int64_t largest_bytes;
    bool has_unchosen;
};

static bool is_chosen(const struct planner *p, const struct topic *topic, const struct partition *partition)
{
    return goal_covers(p->goal, topic) && partition_is_chosen(p->goal->only_partitions, topic->name, partition->id);
}

/* A partition in the plan must be able to end in sync under its preferred leader. */
static bool may_join_plan(const struct planner *p, const struct topic *topic, const struct partition *partition)
{
    const struct cluster *cluster = p->cluster;
    if (plan_find(p->plan, topic->name, partition->id))
        return true;
    return !plan_find(&p->left_out, topic->name, partition->id) && brokers_are_legal_replicas(partition->replicas) &&
           !brokers_contain(p->goal->demote, brokers_first(partition->replicas)) &&
           !partition_is_moving(cluster, topic->name, partition) &&
           !partition_has_offline_replica(cluster, p->view, topic->name, partition) &&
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
    int bin = s->bin_of[(future ? future : replica)->dir];
    if (bin == NO_DISK)
        return;
    const struct topic *topic = cluster_topic(p->cluster, replica->topic);
    const struct partition *partition = topic ? topic_partition(topic, replica->partition) : NULL;
    const struct move *move = plan_find(p->plan, replica->topic, replica->partition);
    bool assigned = partition && brokers_contain(partition->replicas, s->broker->id);
    if (assigned && move && !brokers_contain(move->target, s->broker->id)) {
        s->problem.bins.items[bin].freed += replica->bytes;
        return;
    }
    struct partition_ref ref = {topic ? topic->name : replica->topic, replica->partition};
    bool chosen = assigned && is_chosen(p, topic, partition);
    note_size(s, ref, replica->bytes);
    s->has_unchosen |= assigned && !chosen && !topic->deleting;
    if (chosen && !future && replica->bytes > 0 && !view_failed_dir(s->broker) && may_join_plan(p, topic, partition))
        add_item(p, s, ref, replica->bytes, bin);
    else if (!topic || !topic->deleting)
        s->problem.bins.items[bin].load += replica->bytes;
}

static int sharers_of(const struct broker_disks *s, const struct log_dir *dir)
{
    int count = 1;
    VEC_EACH (other, &s->dirs)
        count += *other != dir && dirs_share_file_system(dir, *other);
    return count;
}

/* Shares follow the sizes of the disks if the broker tells them all. Directories on one file system divide it. */
static void set_bands(const struct planner *p, struct broker_disks *s)
{
    double bytes = 0, weights = 0, *weight = ARENA_NEW(p->scratch, double, s->dirs.count);
    bool sizes_known = true;
    VEC_EACH (dir, &s->dirs)
        sizes_known &= (*dir)->total_bytes > 0;
    VEC_EACH (item, &s->problem.items)
        bytes += (double)item->bytes;
    int64_t given = capacity_of(&p->goal->guards.capacities, NULL, s->broker->id) / (int64_t)s->broker->dirs.count;
    for (size_t i = 0; i < s->dirs.count; i++) {
        const struct log_dir *dir = s->dirs.items[i];
        struct disk_bin *bin = &s->problem.bins.items[i];
        int sharers = sharers_of(s, dir);
        weights += weight[i] = sizes_known ? (double)dir->total_bytes / sharers : 1;
        bytes += (double)(s->fixed[i] = bin->load);
        bin->room = dir_room(dir) / sharers;
        if (dir_room(dir) == ROOM_UNKNOWN && given > 0 && given < ROOM_UNKNOWN)
            bin->room = room_below_limit(dir->replica_bytes, given);
    }
    for (size_t i = 0; i < s->dirs.count; i++) {
        double share = bytes * weight[i] / weights;
        double width = share * measure_percent(MEASURE_BYTES, p->goal->tolerance) / 100;
        struct disk_bin *bin = &s->problem.bins.items[i];
        bin->share = (int64_t)share;
        bin->high = (int64_t)(share + width);
        bin->low = (int64_t)(share - width);
        bin->low += (double)bin->low < share - width && bin->low < bin->share;
    }
}

static struct broker_disks disks_of(const struct planner *p, const struct broker_view *broker)
{
    struct broker_disks s = {.broker = broker,
                             .bin_of = ARENA_NEW(p->scratch, int, broker->dirs.count),
                             .fixed = ARENA_NEW(p->scratch, int64_t, broker->dirs.count)};
    VEC_EACH (dir, &broker->dirs) {
        s.bin_of[dir - broker->dirs.items] = dir->failed ? NO_DISK : (int)s.dirs.count;
        if (!dir->failed)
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

/* An empty one is left to the run, which spreads those by their number. Gives the bytes that the plan copies. */
static int64_t add_new_replicas(const struct planner *p, const struct all_disks *brokers)
{
    int64_t copied = 0;
    VEC_EACH (move, p->plan) {
        const struct partition *partition = cluster_partition(p->cluster, move->topic, move->partition);
        int64_t bytes = sizes_find(p->goal->sizes, move->topic, move->partition);
        VEC_EACH (id, &move->target) {
            if (bytes <= 0 || brokers_contain(partition->replicas, *id))
                continue;
            copied = bytes_sum(copied, bytes);
            struct broker_disks *s = VEC_SEARCH(brokers, id, compare_id_with_broker);
            if (!s || view_replica(s->broker, move->topic, move->partition))
                continue;
            note_size(s, (struct partition_ref){move->topic, move->partition}, bytes);
            add_item(p, s, (struct partition_ref){move->topic, move->partition}, bytes, NO_DISK);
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
    VEC_EACH (s, brokers)
        needed += (double)s->cost;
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

struct names plan_disks(struct arena *arena, const struct cluster *cluster, const struct cluster_view *view,
                        const struct goal *goal, struct planned *planned)
{
    struct planner p = {arena, arena_new(), cluster, view, goal, &planned->plan, {0}};
    VEC_EACH (left, &planned->left_out)
        plan_add(p.scratch, &p.left_out, left->topic, left->partition->id);
    plan_sort(&p.left_out);
    struct all_disks brokers = {0};
    VEC_EACH (broker, &cluster->brokers) {
        const struct broker_view *told = view_disks(view, broker->id);
        struct broker_disks s = told && told->dirs.count > 1 ? disks_of(&p, told) : (struct broker_disks){0};
        if (s.dirs.count > 1)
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
        if (!is_even(s) && s->largest_bytes > 0)
            VEC_PUSH(arena, &uneven,
                     arena_printf(arena, "the disks of broker %d stay uneven: %s", s->broker->id,
                                  cause_of_skew(&p, s, budget_used)));
    write_dirs(&p, &brokers, &planned->plan);
    arena_free(p.scratch);
    return uneven;
}
