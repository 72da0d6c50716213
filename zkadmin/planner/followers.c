/* Each partition in turn, the busiest first, puts that follower first who has the least to send if the leader fails.
 * A heavy one may also go to a successor that is busy, if that can pass enough lighter ones on.
 *
 * A list that the plan writes anyway gets the best order. Any other costs a request and a new leader epoch, so it is
 * touched only for measured traffic, only while its successor is too busy, and only if all that gains enough. A second
 * plan starts where these sweeps settled, and so gains far too little for a run. */
#include "planner/followers.h"

#include "balance/balance.h"
#include "balance/failover.h"
#include "planner/order.h"

#include <math.h>

/* Of the survivors' mean. */
static const double AIM = 1.02;               /* well inside the band of what a broker leads */
static const double GAIN_WITHIN_A_RUN = 0.02; /* less is within the error of the rates */
static const double GAIN_WORTH_A_RUN = 0.15;  /* about half of the worst case on three racks */

static const double RELIEF_WORTH_A_RUN = 100e3; /* bytes a second; less strains no broker */
static const double TOO_LIGHT = 0.1;            /* of the mean partition: many requests would gain little */
static const double LONE_FAILURE_RANK = 0.2;    /* beside that of the whole rack, which moves far more */
enum { MOST_SWEEPS = 20 }; /* they settle in a few, unless very heavy partitions push each other around */

struct candidate {
    broker_id *list;
    struct sending sending;
    int32_t row;
    int32_t count;
};

struct candidates {
    VEC_FIELDS(struct candidate);
};

struct ordering {
    struct arena *arena; /* scratch */
    const struct problem *problem;
    struct failovers *failovers;
    bool of_racks;
    double *too_much;     /* for each failure: what a survivor should not send; 0 until it is needed */
    double *lighter_load; /* for each failure and successor: of the candidates that this sweep has yet to visit */
};

static struct broker_list list_of(const struct candidate *c)
{
    return (struct broker_list){c->list, (size_t)c->count};
}

static double weight(const struct candidate *c)
{
    return c->sending.to_consumers + c->sending.to_each_follower * (c->count - 2);
}

static int busiest_first(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    return weight(a) != weight(b) ? COMPARE(weight(b), weight(a)) : COMPARE(a->row, b->row);
}

static struct succession succession(const struct ordering *o, const struct candidate *c, size_t place, bool with_rack)
{
    return failovers_succession(o->failovers, list_of(c), place, c->sending, with_rack);
}

/* What the successor sends beside this partition, whose present successor is `now`. */
static double sent_beside(const struct ordering *o, struct succession next, struct succession now)
{
    if (next.successor < 0)
        return 0;
    return failovers_sent(o->failovers, next.failure, next.successor) -
           (next.successor == now.successor ? now.amount : 0);
}

static bool promote(const struct ordering *o, struct candidate *c, size_t place)
{
    if (place == 1)
        return false;
    failovers_add(o->failovers, list_of(c), c->sending, -1);
    bring_to_front(c->list + 1, place - 1);
    failovers_add(o->failovers, list_of(c), c->sending, 1);
    return true;
}

static size_t least_busy_place(const struct ordering *o, const struct candidate *c)
{
    struct succession alone = succession(o, c, 1, false), all = o->of_racks ? succession(o, c, 1, true) : alone;
    double lowest = failovers_may_lead(o->failovers, c->list[1])
                        ? sent_beside(o, all, all) + LONE_FAILURE_RANK * sent_beside(o, alone, alone)
                        : INFINITY;
    size_t best = 1;
    for (size_t place = 2; place < (size_t)c->count; place++) {
        double cost = sent_beside(o, succession(o, c, place, o->of_racks), all) +
                      LONE_FAILURE_RANK * sent_beside(o, succession(o, c, place, false), alone);
        if (cost < lowest && failovers_may_lead(o->failovers, c->list[place])) {
            best = place;
            lowest = cost;
        }
    }
    return best;
}

/* Only one kind of failure is looked at here, so their numbers fold onto those of the brokers. */
static double *lighter_load(const struct ordering *o, struct succession next)
{
    size_t brokers = o->problem->cluster->brokers.count;
    return &o->lighter_load[(size_t)next.failure % brokers * brokers + (size_t)next.successor];
}

/* The first is what the successor cannot get down to the aim, even if all lighter partitions go elsewhere. */
struct strain {
    double lasting, now;
};

static struct strain strain_of(const struct ordering *o, struct succession next, struct succession now)
{
    double sent = sent_beside(o, next, now) + next.amount;
    return (struct strain){fmax(sent - *lighter_load(o, next), o->too_much[next.failure]), sent};
}

static size_t place_that_relieves(const struct ordering *o, const struct candidate *c, struct succession now)
{
    if (o->too_much[now.failure] == 0)
        o->too_much[now.failure] =
            fmax(AIM, 1 + o->problem->goal->tolerance / 100.0) * failovers_mean(o->failovers, now.failure);
    struct strain lowest = strain_of(o, now, now);
    if (lowest.now <= o->too_much[now.failure])
        return 1;
    size_t best = 1;
    for (size_t place = 2; place < (size_t)c->count; place++) {
        struct strain strain = strain_of(o, succession(o, c, place, o->of_racks), now);
        if ((strain.lasting != lowest.lasting ? strain.lasting < lowest.lasting : strain.now < lowest.now) &&
            failovers_may_lead(o->failovers, c->list[place])) {
            best = place;
            lowest = strain;
        }
    }
    return best;
}

static bool relieve_successors(const struct ordering *o, const struct candidates *candidates)
{
    VEC_EACH (c, candidates) {
        struct succession now = succession(o, c, 1, o->of_racks);
        *lighter_load(o, now) += now.amount;
    }
    bool changed = false;
    VEC_EACH (c, candidates) {
        struct succession now = succession(o, c, 1, o->of_racks);
        *lighter_load(o, now) -= now.amount;
        changed |= promote(o, c, place_that_relieves(o, c, now));
    }
    return changed;
}

/* The rows and the plan are sorted alike; `next` starts at 0. */
static struct move *move_of_row(const struct problem *p, const struct plan *plan, size_t *next, int row)
{
    const struct partition_info *info = &p->partitions[row];
    struct move *move = *next < plan->count ? &plan->items[*next] : NULL;
    if (!move || move->topic != info->topic->name || move->partition != info->partition->id)
        return NULL;
    ++*next;
    return move;
}

/* A run elects the first replica of whatever it moves, and before Kafka 2.4 it waits until all are in sync. Groups and
 * transactions depend on Kafka's own topics, so those get no new leader epoch for so little. */
static bool may_reorder_alone(const struct problem *p, const struct partition_info *info)
{
    const struct partition_state *state = info->partition->state;
    return info->obstacle == OBSTACLE_NONE && info->in_sync && !info->is_moving &&
           (!state || state->leader == info->replicas.items[0]) &&
           !brokers_contain(p->goal->demote, info->replicas.items[0]) && !topic_is_kafkas_own(info->topic->name);
}

/* Those that the plan writes, in place; or, with `also_others`, copies of those and of all that it could. */
static struct candidates find_candidates(const struct ordering *o, const struct plan *plan, bool also_others)
{
    const struct problem *p = o->problem;
    size_t room = also_others ? (size_t)p->layout.row_count : plan->count, next_move = 0, next_size = 0;
    struct candidates found = {.items = ARENA_NEW(o->arena, struct candidate, room), .capacity = room};
    double total = 0;
    for (int r = 0; r < p->layout.row_count; r++) {
        const struct partition_info *info = &p->partitions[r];
        const struct move *move = move_of_row(p, plan, &next_move, r);
        struct broker_list list = move ? move->target : info->replicas;
        if (list.count < 3 ||
            !(move ? !brokers_equal(list, info->replicas) : also_others && may_reorder_alone(p, info)))
            continue;
        struct candidate *c = &found.items[found.count++];
        *c = (struct candidate){(broker_id *)list.items,
                                failovers_weigh(o->failovers, &next_size, info->topic->name, info->partition->id), r,
                                (int32_t)list.count};
        total += weight(c);
    }
    if (also_others) {
        double light = TOO_LIGHT * total / (double)(found.count + 1);
        VEC_KEEP_IF(c, &found, weight(c) > light && succession(o, c, 1, o->of_racks).successor >= 0);
        VEC_EACH (c, &found)
            c->list = arena_copy(o->arena, c->list, c->count, sizeof *c->list);
    }
    VEC_SORT(&found, busiest_first);
    return found;
}

/* A second sweep would gain less than a hundredth of the mean. Idle partitions would all go to the same brokers. */
static void order_within_plan(const struct ordering *o, const struct plan *plan)
{
    struct candidates candidates = find_candidates(o, plan, false);
    VEC_EACH (c, &candidates)
        if (weight(c) > 0)
            promote(o, c, least_busy_place(o, c));
}

static void adopt(struct arena *arena, const struct problem *p, const struct candidates *candidates,
                  struct planned *planned)
{
    struct plan *plan = &planned->plan;
    struct plan added = {0};
    VEC_EACH (c, candidates) {
        const struct partition_info *info = &p->partitions[c->row];
        const struct move *move = plan_find(plan, info->topic->name, info->partition->id);
        if (move)
            memcpy((broker_id *)move->target.items, c->list, (size_t)c->count * sizeof *c->list);
        else if (!brokers_equal(list_of(c), info->replicas))
            VEC_PUSH(p->arena, &added,
                     (struct move){info->topic->name, info->partition->id, .target = brokers_copy(arena, list_of(c))});
    }
    VEC_EACH (move, &added)
        VEC_PUSH(arena, plan, *move);
    plan_sort(plan);
    planned->only_followers = added.count;
}

static bool is_trickle(const struct ordering *o)
{
    const struct problem *p = o->problem;
    struct balance_rules rules = goal_balance_rules(p->cluster, p->goal, p->targets.open);
    return balance_judge(o->arena, &rules, NULL).bands->is_trickle[MEASURE_LED];
}

static void order_beyond_plan(struct arena *arena, struct ordering *o, struct planned *planned,
                              struct busiest_survivor *busiest)
{
    double needed = planned->plan.count > 0 ? GAIN_WITHIN_A_RUN : GAIN_WORTH_A_RUN;
    if (busiest->ratio - needed < 1)
        return;
    struct candidates candidates = find_candidates(o, &planned->plan, true);
    size_t brokers = o->problem->cluster->brokers.count, pairs = brokers * brokers;
    o->too_much = ARENA_NEW(o->arena, double, 2 * brokers);
    o->lighter_load = ARENA_NEW(o->arena, double, pairs);
    for (int sweep = 0; sweep < MOST_SWEEPS && relieve_successors(o, &candidates);)
        sweep++;
    struct busiest_survivor after = failovers_busiest(o->failovers);
    double gain = busiest->ratio - after.ratio, relief = gain * busiest->amount / busiest->ratio;
    if (gain < needed || (planned->plan.count == 0 && relief < RELIEF_WORTH_A_RUN) || is_trickle(o))
        return;
    adopt(arena, o->problem, &candidates, planned);
    *busiest = after;
}

/* A later slice would undo the order, and the other goals promise to touch nothing else. */
static bool may_touch_others(const struct goal *goal, const struct planned *planned)
{
    return planned->load_limit == LIMIT_NONE && (!goal_keeps_replicas(goal) || goal->leaders_only);
}

void order_followers(struct arena *arena, const struct problem *p, struct planned *planned)
{
    const struct goal *goal = p->goal;
    struct arena *scratch = arena_new();
    struct weighing weighing =
        goal->balance == BALANCE_LOAD ? weighing_of(p->cluster, goal->sizes) : (struct weighing){0};
    /* Not if the rates were left out for their gaps. */
    bool weighs =
        weighing.sizes && (weighing.bytes_in || weighing.bytes_out || !measure_is_rate(MEASURE_LED, goal->sizes));
    struct failover_rules rules = {.cluster = p->cluster,
                                   .weighing = weighs ? &weighing : NULL,
                                   .topics = goal->balance == BALANCE_LOAD ? NULL : goal->topics,
                                   .idle = brokers_union(scratch, goal->demote, goal->spare),
                                   .ignore_racks = goal->ignore_racks};
    struct ordering o = {scratch, p, .failovers = failovers_of(scratch, &rules)};
    if (o.failovers) {
        struct failover_change *change = ARENA_NEW(arena, struct failover_change, 1);
        *change = failovers_follow(o.failovers, &planned->plan);
        o.of_racks = change->of_racks;
        if (goal->replacements.count == 0)
            order_within_plan(&o, &planned->plan);
        change->after = failovers_busiest(o.failovers);
        if (change->measure == FAILOVER_TRAFFIC && may_touch_others(goal, planned))
            order_beyond_plan(arena, &o, planned, &change->after);
        planned->failover = change;
    }
    arena_free(scratch);
}
