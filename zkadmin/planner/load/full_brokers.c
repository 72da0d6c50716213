/* Relieves nearly full brokers, whatever their shares are: racks can give one a share that is more than its disk holds,
 * and a band can reach beyond the alarm. The fullest gives a replica, its largest first, until none is nearly full. */
#include "model/disks.h"
#include "planner/load/steps.h"

#include <math.h>

enum {
    SAFE_PERCENT = NEARLY_FULL_DISK_PERCENT - 2, /* so that the drift of sizes does not bring the alarm back */
    LEAST_GAP_PERCENT = 5, /* a taker may end above that only if it stays so much emptier than the giver */
};

struct replica {
    double bytes;
    int32_t partition;
};

struct holder {
    double bytes;
    bool gives;
    VEC(struct replica) replicas; /* of one that gives: those that may leave, the largest first */
    size_t turn;                  /* goes down that list, and then up again */
};

static double bytes_on(const struct partition_load *partition, int broker)
{
    const struct own_size *own = own_size_on(partition, broker);
    return own ? own->bytes : partition->bytes;
}

/* With so many bytes of replicas. A broker of unknown size is taken to have room, as it is for its share. */
static double fill_percent(const struct broker_load *load, double bytes)
{
    return load->capacity > 0 ? MOST_FILL_PERCENT - 100 * (load->room - bytes) / load->capacity : 0;
}

static bool is_nearly_full(const struct broker_load *load, double bytes)
{
    return fill_percent(load, bytes) >= NEARLY_FULL_DISK_PERCENT;
}

static int larger_first(const void *left, const void *right)
{
    const struct replica *a = left, *b = right;
    return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes) : COMPARE(a->partition, b->partition);
}

/* NULL if none is nearly full. A gauge counts a huge partition as less than it is. */
static struct holder *list_holders(struct arena *arena, const struct search *s)
{
    struct holder *holders = ARENA_NEW(arena, struct holder, s->broker_count);
    const struct partition_load *end = s->partitions + s->partition_count;
    for (const struct partition_load *p = s->partitions; p < end && s->has_huge[MEASURE_BYTES]; p++)
        for (const broker_index *b = p->row.at; b < p->row.at + p->row.size; b++)
            holders[*b].bytes += bytes_on(p, *b) - weight_on(p, MEASURE_BYTES, *b);
    bool any_gives = false;
    for (int b = 0; b < s->broker_count; b++) {
        holders[b].bytes += s->brokers[b].gauges[MEASURE_BYTES].value;
        any_gives |= holders[b].gives = is_nearly_full(&s->brokers[b], holders[b].bytes);
    }
    if (!any_gives)
        return NULL;
    for (const struct partition_load *p = s->partitions; p < end; p++)
        for (const broker_index *b = p->row.at + p->row.pinned; b < p->row.at + p->row.size; b++)
            if (holders[*b].gives && bytes_on(p, *b) > 0)
                VEC_PUSH(arena, &holders[*b].replicas, (struct replica){bytes_on(p, *b), (int32_t)(p - s->partitions)});
    for (int b = 0; b < s->broker_count; b++)
        VEC_SORT(&holders[b].replicas, larger_first);
    return holders;
}

static int fullest_giver(const struct search *s, const struct holder *holders)
{
    int fullest = NOWHERE;
    double most_fill = SAFE_PERCENT;
    for (int b = 0; b < s->broker_count; b++) {
        double fill = holders[b].gives ? fill_percent(&s->brokers[b], holders[b].bytes) : 0;
        if (fill > most_fill) {
            most_fill = fill;
            fullest = b;
        }
    }
    return fullest;
}

/* One that frees more than is needed waits until no other is left, unless it is the copies that are limited. */
static const struct replica *next_replica(const struct search *s, const struct broker_load *load, struct holder *giver)
{
    size_t count = giver->replicas.count;
    while (giver->turn < count) {
        const struct replica *replica = &giver->replicas.items[giver->turn++];
        if (s->budget.copies < INT32_MAX || fill_percent(load, giver->bytes - replica->bytes) >= SAFE_PERCENT)
            return replica;
    }
    bool takes_any = giver->turn < 2 * count && is_nearly_full(load, giver->bytes);
    return takes_any ? &giver->replicas.items[2 * count - ++giver->turn] : NULL;
}

static bool find_leader(const struct search *s, const struct partition_load *partition, struct step *step)
{
    if (step->from != partition->leader || partition_may_be_led_by(s, partition, step->leader = step->to))
        return true;
    for (int i = 0; i < partition->row.size; i++)
        if (partition->row.at[i] != step->from &&
            partition_may_be_led_by(s, partition, step->leader = partition->row.at[i]))
            return true;
    return false;
}

/* To the broker with room that it harms least; `to` is NOWHERE if there is none. */
static struct step best_step(struct search *s, const struct holder *holders, int from, const struct replica *replica)
{
    const struct partition_load *partition = &s->partitions[replica->partition];
    double left = fill_percent(&s->brokers[from], holders[from].bytes - replica->bytes);
    double most_fill = fmax(SAFE_PERCENT, left - LEAST_GAP_PERCENT), least_harm = INFINITY;
    struct step best = {.to = NOWHERE};
    for (int to = 0; to < s->broker_count; to++) {
        struct step step = {replica->partition, (broker_index)from, (broker_index)to, partition->leader};
        if (fill_percent(&s->brokers[to], holders[to].bytes + bytes_on(partition, to)) > most_fill ||
            !replica_may_move(s, partition, from, to) || !find_leader(s, partition, &step) ||
            !(row_was_on(&partition->row, to) || step_is_within_limits(s, step)))
            continue;
        size_t mark = s->journal.count;
        double harm = search_cost(s, step_expense(s, step));
        harm += search_take(s, step);
        search_undo(s, mark);
        if (harm < least_harm) {
            least_harm = harm;
            best = step;
        }
    }
    return best;
}

double fullness_of(const struct search *s)
{
    struct arena *arena = arena_new();
    const struct holder *holders = list_holders(arena, s);
    double fullness = 0;
    for (int b = 0; holders && b < s->broker_count; b++)
        fullness += holders[b].gives ? pow(fill_percent(&s->brokers[b], holders[b].bytes) - SAFE_PERCENT, 2) : 0;
    arena_free(arena);
    return fullness;
}

bool relieve_full_brokers(struct search *s, bool for_good)
{
    struct arena *arena = arena_new();
    struct holder *holders = list_holders(arena, s);
    size_t mark = s->journal.count;
    if (holders)
        search_list_partitions(s);
    for (int from; holders && (from = fullest_giver(s, holders)) != NOWHERE;) {
        const struct replica *replica = next_replica(s, &s->brokers[from], &holders[from]);
        holders[from].gives = replica != NULL;
        struct step step = replica ? best_step(s, holders, from, replica) : (struct step){.to = NOWHERE};
        if (step.to == NOWHERE)
            continue;
        search_take(s, step);
        holders[from].bytes -= replica->bytes;
        holders[step.to].bytes += bytes_on(&s->partitions[step.partition], step.to);
    }
    arena_free(arena);
    for (size_t i = mark; for_good && i < s->journal.count; i++) {
        struct step back = s->journal.items[i];
        s->partitions[back.partition].row.pinned = s->partitions[back.partition].row.size;
        s->brokers[back.to].takes_copies = false;
    }
    return s->journal.count > mark;
}
