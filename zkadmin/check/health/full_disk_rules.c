/* Disks that are full or nearly so, and the smallest command that relieves them. */
#include "balance/balance.h"
#include "base/units.h"
#include "check/advice.h"
#include "logs/kafka_room.h"
#include "model/bounds.h"
#include "model/disks.h"
#include "planner/disks/disks.h"
#include "planner/planner.h"

static double percent(int64_t part, int64_t whole)
{
    return 100 * (double)part / (double)whole;
}

static bool is_in_band(const struct inspection *in, double fill)
{
    return in->rule->severity == SEVERITY_CRITICAL ? fill >= MOST_FILL_PERCENT
                                                   : fill >= NEARLY_FULL_DISK_PERCENT && fill < MOST_FILL_PERCENT;
}

/* In the order of the cluster's brokers. A file may be older than the placement, so its sizes are added up anew. */
static int64_t *bytes_held(const struct inspection *in)
{
    const struct cluster *cluster = in->cluster;
    int64_t *held = ARENA_NEW(in->arena, int64_t, cluster->brokers.count);
    struct plan_cost_input input = {
        .cluster = cluster, .plan = &(struct plan){0}, .run = in->run, .sizes = in->checkup->sizes};
    struct plan_cost usage = input.sizes ? plan_cost_of(in->arena, &input) : (struct plan_cost){0};
    for (size_t i = 0; i < cluster->brokers.count; i++) {
        const struct broker_view *live = view_broker(in->cluster->view, cluster->brokers.items[i].id);
        const struct broker_change *saved = plan_cost_broker(&usage, cluster->brokers.items[i].id);
        held[i] = live && live->dirs.count > 0 ? disk_space_of(live).replica_bytes : saved ? saved->before.bytes : 0;
    }
    return held;
}

/* Moves help only where the replicas themselves lie unevenly: by more than this, in percent of a disk. */
enum { WORTH_MOVING_PERCENT = 10 };

/* What would help the brokers that have a full disk. */
struct cure {
    struct broker_list within; /* those whose other disks have room */
    struct broker_list others; /* those for which that is not enough, or no way */
    bool has_several_disks;    /* one of either */
};

static const struct cluster_view *view_with_disks_of(const struct inspection *in, broker_id id)
{
    const struct sizes *sizes = in->checkup->sizes;
    return view_disks(in->cluster->view, id) || !sizes ? in->cluster->view : sizes->view;
}

static bool own_disks_suffice(const struct inspection *in, broker_id id)
{
    struct goal goal = {.view = view_with_disks_of(in, id), .guards = *in->checkup->guards, .disks = true};
    return evening_relieves_broker(in->cluster, &goal, id);
}

/* Whether one of these holds well over its share of the room that Kafka can use. */
static bool other_brokers_have_room(const struct inspection *in, const int64_t *held, struct broker_list full)
{
    const struct capacities *given = &in->checkup->guards->capacities;
    int64_t all_held = 0, all_room = 0;
    double fullest = 0;
    for (size_t i = 0; full.count > 0 && i < in->cluster->brokers.count; i++) {
        broker_id id = in->cluster->brokers.items[i].id;
        int64_t room = kafka_room(in->cluster, given, view_with_disks_of(in, id), id);
        if (room == SIZE_UNKNOWN || (brokers_contain(in->checkup->spare, id) && held[i] == 0))
            continue;
        all_held = bytes_sum(all_held, held[i]);
        all_room = bytes_sum(all_room, room);
        bool holds_much = percent(held[i], capacity_of(given, view_with_disks_of(in, id), id)) >= 1;
        if (brokers_contain(full, id) && holds_much && percent(held[i], most(room, 1)) > fullest)
            fullest = percent(held[i], most(room, 1));
    }
    return fullest > percent(all_held, most(all_room, 1)) + WORTH_MOVING_PERCENT;
}

/* Whether a balance by load takes nothing off these, whatever room others have. Where the planner refuses for now, as
 * with a broker down, their shares tell. */
static bool racks_keep_them_full(const struct inspection *in, struct broker_list full)
{
    const struct checkup *checkup = in->checkup;
    struct sizes told = checkup->sizes ? (struct sizes){0} : view_sizes(in->arena, in->cluster->view);
    struct goal goal = {.balance = BALANCE_LOAD,
                        .sizes = checkup->sizes ? checkup->sizes : &told,
                        .view = checkup->sizes ? checkup->sizes->view : in->cluster->view,
                        .spare = checkup->spare,
                        .guards = *checkup->guards};
    struct error refusal;
    const struct planned *planned = plan_moves(in->arena, in->cluster, &goal, &refusal);
    struct balance_rules judging = goal_balance_rules(in->cluster, &goal, (struct broker_list){0});
    struct balance_report now = balance_judge(in->arena, &judging, NULL);
    struct balance_report after = planned ? balance_judge(in->arena, &judging, &planned->plan) : now;
    VEC_EACH (id, &full) {
        int b = bands_find(now.bands, *id);
        if (b < 0)
            return false;
        const struct band *band = &now.bands->brokers.items[b].bands[MEASURE_BYTES];
        if (now.loads[b].of[MEASURE_BYTES] > (planned ? after.loads[b].of[MEASURE_BYTES] : band->high + band->drift))
            return false;
    }
    return true;
}

static const char *advice_for_full_disks(const struct inspection *in, const int64_t *held, const struct cure *cure)
{
    static const char usual[] =
        "add disks or brokers, or clear away files that are not Kafka's. A shorter retention also frees space, "
        "but the oldest messages are then lost";
    const char *words = in->checkup->balance_words ? in->checkup->balance_words : "";
    bool others_have_room = other_brokers_have_room(in, held, cure->others);
    bool is_pinned = others_have_room && racks_keep_them_full(in, cure->others);
    if (is_pinned && cure->within.count == 0)
        return arena_printf(
            in->arena, "no rebalance helps, since partitions must be spread over racks and brokers. In that rack, %s",
            usual);
    const char *command = others_have_room && !is_pinned ? suggest(in, "rebalance --balance load%s%s",
                                                                   cure->has_several_disks ? " --disks" : "", words)
                          : cure->within.count > 0
                              ? suggest(in, "rebalance --disks-of %s%s", brokers_text(in->arena, cure->within), words)
                              : NULL;
    return command
               ? arena_printf(in->arena, "other disks have room: %s. Else %s", run_when_possible(in, command), usual)
               : usual;
}

/* Gives whether its replicas lie so unevenly that moving some helps, if only in part. */
static bool add_full_dirs(struct inspection *in, const struct broker_view *disks, struct examples *full)
{
    struct disk_space space = disk_space_of(disks);
    bool is_uneven = false;
    for (size_t i = 0; disks && i < disks->dirs.count; i++) {
        const struct log_dir *dir = &disks->dirs.items[i];
        double fill = dir->total_bytes > 0 ? percent(dir->total_bytes - dir->usable_bytes, dir->total_bytes) : 0;
        if (!is_in_band(in, fill))
            continue;
        ADD_EXAMPLE(in, full, "%s of broker %d (%.0f%%, %s free)", dir->path, disks->id, fill,
                    bytes_text(in->arena, dir->usable_bytes));
        is_uneven |= percent(dir->replica_bytes, dir->total_bytes) >
                     percent(space.replica_bytes, space.total) + WORTH_MOVING_PERCENT;
    }
    return is_uneven && broker_moves_between_disks(disks);
}

void find_full_disks(struct inspection *in)
{
    const struct cluster *cluster = in->cluster;
    const int64_t *held = bytes_held(in);
    struct examples full = {0};
    struct cure cure = {0};
    VEC_EACH (broker, &cluster->brokers) {
        const struct broker_view *disks = disks_of(in, broker->id);
        int64_t bytes = held[broker - cluster->brokers.items];
        int64_t stated = capacity_of(&in->checkup->guards->capacities, NULL, broker->id);
        size_t before = full.count;
        bool is_full_as_a_whole = stated && is_in_band(in, percent(bytes, stated));
        if (is_full_as_a_whole)
            ADD_EXAMPLE(in, &full, "broker %d (%.0f%% of %s)", broker->id, percent(bytes, stated),
                        bytes_text(in->arena, stated));
        bool is_uneven = add_full_dirs(in, disks, &full);
        if (full.count == before)
            continue;
        struct broker_list one = {&broker->id, 1};
        bool suffices = !is_full_as_a_whole && own_disks_suffice(in, broker->id);
        cure.within = suffices || is_uneven ? brokers_union(in->arena, cure.within, one) : cure.within;
        cure.others = suffices ? cure.others : brokers_union(in->arena, cure.others, one);
        struct disk_space space = disk_space_of(disks);
        cure.has_several_disks |= space.total > space.largest;
    }
    if (full.count > 0)
        add_examples(
            in, &full, "disk",
            arena_printf(in->arena, "at least %d%% full",
                         in->rule->severity == SEVERITY_CRITICAL ? MOST_FILL_PERCENT : NEARLY_FULL_DISK_PERCENT),
            advice_for_full_disks(in, held, &cure));
}
