/* A plain simulated annealer, as a yardstick for the bytes that a plan by load copies. It shares no code with the
 * planner. annealer.py writes its input. It prints the cheapest placement that it saw inside all bands, or nothing. */
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BROKERS = 32, MOST_TOPICS = 64, MOST_PARTITIONS = 512, MOST_REPLICAS = 4, STAGES = 200 };
enum { BYTES, BYTES_IN, REPLICAS, SENT, LEADERS, MEASURES }; /* the last two count on the leader alone */

/* Energy is in brokers' shares: of bytes copied, and of load outside a band times a weight. The runs take these
 * schedules in turn: the first find cheap plans, and the last finds one where few layouts meet the bands. */
static const struct schedule {
    double first_heat, last_heat, first_weight, last_weight;
} SCHEDULES[] = {{0.02, 0.0002, 1, 6}, {0.03, 0.0001, 1, 10}, {0.1, 0.001, 2, 12}, {0.4, 0.01, 2, 30}};

struct partition {
    int topic, factor, home[MOST_REPLICAS];
    double weight[MEASURES];
};

struct replicas {
    int at[MOST_REPLICAS]; /* the first leads */
};

static int brokers, racks, partition_count, rack[MOST_BROKERS];
static double share[MEASURES], width[MEASURES], load[MOST_BROKERS][MEASURES];
static int most_of_topic[MOST_TOPICS][2], of_topic[MOST_TOPICS][2][MOST_BROKERS], topic_excess;
static struct partition partitions[MOST_PARTITIONS];
static struct replicas now[MOST_PARTITIONS], best[MOST_PARTITIONS];
static double copied;
static uint64_t state;

static double read_number(void)
{
    char word[64];
    if (scanf("%63s", word) != 1)
        abort();
    return strtod(word, NULL);
}

static int draw(int below)
{
    state = state * UINT64_C(6364136223846793005) + 1;
    return (int)((state >> 32) * (uint64_t)below >> 32);
}

static bool has(const int *list, int count, int broker)
{
    for (int i = 0; i < count; i++)
        if (list[i] == broker)
            return true;
    return false;
}

static void count_in_topic(int topic, int kind, int broker, int by)
{
    int *count = &of_topic[topic][kind][broker];
    topic_excess += by * (*count + (by > 0) > most_of_topic[topic][kind]);
    *count += by;
}

static void tally(int p, int by)
{
    const struct partition *partition = &partitions[p];
    for (int i = 0; i < partition->factor; i++) {
        int broker = now[p].at[i];
        for (int m = 0; m < (i == 0 ? MEASURES : SENT); m++)
            load[broker][m] += by * partition->weight[m];
        count_in_topic(partition->topic, 0, broker, by);
        copied += has(partition->home, partition->factor, broker) ? 0 : by * partition->weight[BYTES];
    }
    count_in_topic(partition->topic, 1, now[p].at[0], by);
}

static void put(int p, struct replicas replicas)
{
    tally(p, -1);
    now[p] = replicas;
    tally(p, 1);
}

static double excess(void)
{
    double total = topic_excess / share[REPLICAS];
    for (int m = 0; m < MEASURES; m++) {
        double sum = 0;
        for (int b = 0; b < brokers; b++) {
            double outside = fabs(load[b][m] - share[m]) - width[m];
            sum += outside > 0 ? outside : 0;
        }
        total += sum / share[m];
    }
    return total;
}

static bool move(int p, struct replicas *replicas, int slot, int to)
{
    for (int i = 0; i < partitions[p].factor; i++)
        if (replicas->at[i] == to || (racks > 0 && i != slot && rack[replicas->at[i]] == rack[to]))
            return false;
    replicas->at[slot] = to;
    return true;
}

static void lead(struct replicas *replicas, int slot)
{
    int leader = replicas->at[slot];
    replicas->at[slot] = replicas->at[0];
    replicas->at[0] = leader;
}

/* A new leader, a move, a move back home, or a swap with partition q. */
static bool propose(int p, struct replicas *first, int q, struct replicas *second)
{
    int slot = draw(partitions[p].factor), other = draw(partitions[q].factor), from = first->at[slot];
    switch (draw(4)) {
    case 0:
        lead(first, slot);
        return slot != 0;
    case 1:
        return move(p, first, slot, draw(brokers));
    case 2:
        return move(p, first, slot, partitions[p].home[draw(partitions[p].factor)]);
    default:
        return move(p, first, slot, second->at[other]) && move(q, second, other, from);
    }
}

static void read_cluster(void)
{
    brokers = (int)read_number();
    racks = (int)read_number();
    int topics = (int)read_number();
    partition_count = (int)read_number();
    if (brokers > MOST_BROKERS || topics > MOST_TOPICS || partition_count > MOST_PARTITIONS)
        abort();
    for (int b = 0; b < brokers; b++)
        rack[b] = (int)read_number();
    for (int m = 0; m < MEASURES; m++) {
        share[m] = read_number();
        width[m] = read_number();
    }
    for (int t = 0; t < 2 * topics; t++)
        most_of_topic[t / 2][t % 2] = (int)read_number();
    for (int p = 0; p < partition_count; p++) {
        partitions[p].topic = (int)read_number();
        partitions[p].factor = (int)read_number();
        for (int i = 0; i < partitions[p].factor; i++)
            now[p].at[i] = partitions[p].home[i] = (int)read_number();
        for (int m = 0; m < MEASURES; m++)
            partitions[p].weight[m] = read_number();
        tally(p, 1);
    }
}

static void anneal(long steps, const struct schedule *plan, double *fewest)
{
    for (int p = 0; p < partition_count; p++) {
        struct replicas home;
        memcpy(home.at, partitions[p].home, sizeof home.at);
        put(p, home);
    }
    for (int stage = 0; stage < STAGES; stage++) {
        double heat = plan->first_heat * pow(plan->last_heat / plan->first_heat, (double)stage / STAGES);
        double weight = plan->first_weight * pow(plan->last_weight / plan->first_weight, (double)stage / STAGES);
        double energy = copied / share[BYTES] + weight * excess();
        for (long step = 0; step < steps / STAGES; step++) {
            int p = draw(partition_count), q = draw(partition_count);
            struct replicas old_p = now[p], old_q = now[q], new_p = old_p, new_q = old_q;
            if (p == q || !propose(p, &new_p, q, &new_q))
                continue;
            bool swaps = memcmp(&new_q, &old_q, sizeof new_q) != 0;
            put(p, new_p);
            if (swaps)
                put(q, new_q);
            double outside = excess(), next = copied / share[BYTES] + weight * outside;
            if (outside == 0 && copied < *fewest) {
                *fewest = copied;
                memcpy(best, now, sizeof best);
            }
            if (next <= energy || draw(1 << 30) < (1 << 30) * exp((energy - next) / heat)) {
                energy = next;
                continue;
            }
            put(p, old_p);
            if (swaps)
                put(q, old_q);
        }
    }
}

int main(void)
{
    long runs = (long)read_number(), steps = (long)read_number();
    double fewest = INFINITY;
    read_cluster();
    for (long run = 0; run < runs; run++)
        anneal(steps, &SCHEDULES[run % (long)(sizeof SCHEDULES / sizeof *SCHEDULES)], &fewest);
    for (int p = 0; p < partition_count && fewest < INFINITY; p++)
        for (int i = 0; i < partitions[p].factor; i++)
            printf("%d%c", best[p].at[i], i + 1 < partitions[p].factor ? ' ' : '\n');
    return 0;
}
