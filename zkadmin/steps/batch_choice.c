/* With everything at once, a move takes as long as the broker with the most to send or receive. A batch lasts as long
 * as its busiest broker, and wastes whatever part of that does not shorten the longest backlog. So a batch is filled up
 * to a cap by serving, again and again, the broker with the most left to do. Several caps are tried, and the batch that
 * gets most done for its time is taken. Each begins with the largest partition, since others can still be copied beside
 * it. */
#include "steps/batch_choice.h"

#include <math.h>

enum { SECONDS_WORTH_A_BATCH = 2 }; /* a cap adds a batch, so it must save more than that costs */
#define NORM_OF_BACKLOGS 16.0       /* the best of 6 to 100 on drains of 3 brokers in 30 */
#define CAP_LEEWAY 1.02             /* so that partitions of nearly one size are not parted */

/* In multiples of the largest partition. Whole numbers suit partitions of one size. */
static const double caps[] = {1, 1.25, 1.5, 1.75, 2, 2.5, 3, 4, 5, 7, 10};

/* The sending or the receiving of one broker. */
struct side {
    size_t broker; /* its position in the cluster */
    bool sends;
    double backlog;
    struct indexes copies; /* in `ready`, the largest first */
};

struct choice {
    struct arena *arena;
    const struct run *run;
    const struct cluster *cluster;
    struct actions ready;
    struct side *sides;
    size_t side_count;
};

struct trial {
    struct batch_fill fill;
    struct indexes taken; /* from `ready` */
};

static struct side *side_of(const struct choice *choice, broker_id id, bool sends)
{
    return &choice->sides[2 * (size_t)(cluster_broker(choice->cluster, id) - choice->cluster->brokers.items) + sends];
}

static void list_sides(struct choice *choice, const struct broker_bytes *backlog)
{
    choice->side_count = 2 * choice->cluster->brokers.count;
    choice->sides = ARENA_NEW(choice->arena, struct side, choice->side_count);
    for (size_t i = 0; i < choice->cluster->brokers.count; i++) {
        choice->sides[2 * i] = (struct side){i, false, .backlog = backlog->into[i]};
        choice->sides[2 * i + 1] = (struct side){i, true, .backlog = backlog->out_of[i]};
    }
}

/* Those that are less urgent than the first only fill what room is left. */
static void list_copies(struct choice *choice)
{
    for (size_t i = 0; i < choice->ready.count; i++) {
        const struct action *action = &choice->ready.items[i];
        if (action->relieves != choice->ready.items->relieves)
            return;
        VEC_PUSH(choice->arena, &side_of(choice, action->partition->state->leader, true)->copies, i);
        VEC_EACH (id, &action->to)
            if (!brokers_contain(action->partition->replicas, *id))
                VEC_PUSH(choice->arena, &side_of(choice, *id, false)->copies, i);
    }
}

static double booked(const struct trial *trial, const struct side *side)
{
    return (side->sends ? trial->fill.bytes.out_of : trial->fill.bytes.into)[side->broker];
}

static double duration(const struct choice *choice, const struct trial *trial)
{
    double most = 0;
    for (size_t i = 0; i < choice->side_count; i++)
        most = fmax(most, booked(trial, &choice->sides[i]));
    return most;
}

static double longest_backlog(const struct choice *choice, const struct trial *trial)
{
    double most = 0;
    for (const struct side *side = choice->sides; side < choice->sides + choice->side_count; side++)
        most = fmax(most, side->backlog - (trial ? booked(trial, side) : 0));
    return most;
}

/* What is left after `trial`, which may be NULL: the longest backlog, and more for each that is nearly as long, since
 * no batch can keep all of those busy. */
static double work_left(const struct choice *choice, const struct trial *trial)
{
    double longest = longest_backlog(choice, trial), sum = 0;
    for (const struct side *side = choice->sides; longest > 0 && side < choice->sides + choice->side_count; side++)
        sum += pow(fmax(side->backlog - (trial ? booked(trial, side) : 0), 0) / longest, NORM_OF_BACKLOGS);
    return longest * pow(sum, 1.0 / NORM_OF_BACKLOGS);
}

static bool take(const struct choice *choice, struct trial *trial, size_t copy)
{
    if (!batch_fill_admit(&trial->fill, &choice->ready.items[copy]))
        return false;
    VEC_PUSH(choice->arena, &trial->taken, copy);
    return true;
}

static struct trial begin_trial(const struct choice *choice, double cap)
{
    struct trial trial = {.fill = batch_fill_new(choice->arena, choice->run, choice->cluster, cap)};
    trial.fill.rooms = NULL;
    take(choice, &trial, 0);
    return trial;
}

/* A side in its turn. What is left of it only shrinks, so a figure that is out of date is too high. */
struct turn {
    const struct side *side;
    double left;
    size_t next; /* of its copies: those before are taken, or will not fit */
};

struct turns {
    VEC_FIELDS(struct turn); /* the last has the most left */
};

static int compare_turns(const void *left, const void *right)
{
    const struct turn *a = left, *b = right;
    return a->left != b->left ? COMPARE(a->left, b->left) : COMPARE(b->side, a->side);
}

static void requeue_last(struct turns *turns, double left)
{
    struct turn turn = turns->items[turns->count - 1];
    turn.left = left;
    size_t place = turns->count - 1;
    for (; place > 0 && compare_turns(&turns->items[place - 1], &turn) > 0; place--)
        turns->items[place] = turns->items[place - 1];
    turns->items[place] = turn;
}

static struct trial serve_longest_first(const struct choice *choice, struct turns turns, double cap)
{
    struct trial trial = begin_trial(choice, cap);
    bool *is_tried = ARENA_NEW(choice->arena, bool, choice->ready.count);
    is_tried[0] = true;
    turns.items = arena_copy(choice->arena, turns.items, turns.count, sizeof *turns.items);
    while (turns.count > 0 && !limits_are_reached(&trial.fill.limits)) {
        struct turn *turn = &turns.items[turns.count - 1];
        double has = booked(&trial, turn->side);
        if (turn->next == turn->side->copies.count) {
            turns.count--;
        } else if (turn->side->backlog - has < turn->left) {
            requeue_last(&turns, turn->side->backlog - has);
        } else {
            size_t copy = turn->side->copies.items[turn->next++];
            if (!is_tried[copy] && has + (double)choice->ready.items[copy].bytes <= cap)
                take(choice, &trial, copy);
            is_tried[copy] = true;
        }
    }
    return trial;
}

static struct turns first_turns(const struct choice *choice)
{
    struct turns turns = {0};
    for (const struct side *side = choice->sides; side < choice->sides + choice->side_count; side++)
        if (side->copies.count > 0)
            VEC_PUSH(choice->arena, &turns, (struct turn){side, .left = side->backlog});
    VEC_SORT(&turns, compare_turns);
    return turns;
}

static struct trial largest_first(const struct choice *choice)
{
    struct trial trial = begin_trial(choice, 0);
    for (size_t i = 1; i < choice->ready.count && !limits_are_reached(&trial.fill.limits); i++)
        take(choice, &trial, i);
    return trial;
}

static void move_to_head(const struct choice *choice, const struct indexes *taken)
{
    struct action *ready = choice->ready.items;
    const struct action *before = arena_copy(choice->arena, ready, choice->ready.count, sizeof *ready);
    bool *is_taken = ARENA_NEW(choice->arena, bool, choice->ready.count);
    VEC_EACH (copy, taken) {
        *ready++ = before[*copy];
        is_taken[*copy] = true;
    }
    for (size_t i = 0; i < choice->ready.count; i++)
        if (!is_taken[i])
            *ready++ = before[i];
}

/* What could be copied in the time that one more batch costs. */
static double bytes_worth_a_batch(const struct pacing *pacing)
{
    int64_t rate = pacing->throttle == THROTTLE_OFF ? DEFAULT_THROTTLE : pacing->throttle;
    return (SECONDS_WORTH_A_BATCH + (double)pacing->pause_ms / SECOND_MS) * (double)rate;
}

/* Partitions that are short of replicas do not wait for any of this. */
double choose_batch(struct arena *arena, const struct run *run, const struct cluster *cluster, struct actions ready,
                    const struct broker_bytes *backlog)
{
    if (ready.count == 0 || ready.items->kind != BATCH_DATA || ready.items->at_risk || ready.items->bytes <= 0)
        return 0;
    ready.count = ready.count < USUAL_MOST_NEXT ? ready.count : USUAL_MOST_NEXT;
    struct choice choice = {arena, run, cluster, .ready = ready};
    list_sides(&choice, backlog);
    struct trial best = largest_first(&choice), first = begin_trial(&choice, 0);
    double batch_cost = bytes_worth_a_batch(&run->head.pacing), work = work_left(&choice, NULL);
    if (duration(&choice, &best) - (longest_backlog(&choice, NULL) - longest_backlog(&choice, &best)) <= batch_cost)
        return 0;
    list_copies(&choice);
    struct turns turns = first_turns(&choice);
    double best_pace = (work - work_left(&choice, &best)) / (duration(&choice, &best) + batch_cost);
    for (size_t i = 0; i < COUNT_OF(caps); i++) {
        struct trial trial = serve_longest_first(&choice, turns, CAP_LEEWAY * caps[i] * duration(&choice, &first));
        double pace = (work - work_left(&choice, &trial)) / (duration(&choice, &trial) + batch_cost);
        if (pace > best_pace) {
            best_pace = pace;
            best = trial;
        }
    }
    move_to_head(&choice, &best.taken);
    return best.fill.byte_cap;
}
