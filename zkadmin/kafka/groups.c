#include "kafka/groups.h"

#include "kafka/group_answers.h"
#include "kafka/requests.h"

/* In one round trip. An answer holds each member's subscription, which can take many kB. */
enum { GROUPS_AT_ONCE = 50 };

static struct answer refusal(struct arena *arena, enum api_key key, int16_t error)
{
    switch (error) {
    case KAFKA_CLUSTER_DENIED:
    case KAFKA_GROUP_DENIED:
        return (struct answer){ANSWER_DENIED,
                               error == KAFKA_GROUP_DENIED ? "denied: this user lacks the ACL Describe on some groups"
                                                           : "denied: this user lacks the ACL Describe on the cluster",
                               "give this user the ACL Describe on the cluster and on all groups and topics"};
    case KAFKA_COORDINATOR_LOADING:
    case KAFKA_COORDINATOR_NOT_AVAILABLE:
    case KAFKA_NOT_COORDINATOR:
        return (struct answer){ANSWER_NOT_READY, "it is still loading or handing over consumer groups",
                               "try again in a minute"};
    default:
        return (struct answer){ANSWER_INVALID,
                               arena_printf(arena, "%s failed with Kafka's error %d", api_name(key), error),
                               "look for the cause in the broker's log"};
    }
}

static void note_error(struct link *link, struct broker_view *broker, int16_t error)
{
    if (error && broker->groups_answer.status == ANSWER_OK)
        broker->groups_answer = refusal(link->channel.arena, link->last_request, error);
}

static bool ask_members(struct link *link, struct consumer_group *groups, size_t count)
{
    struct arena *arena = link->channel.arena;
    struct names names = {0};
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(arena, &names, groups[i].name);
    struct wire_reader reader;
    struct consumer_groups described;
    if (!exchange(link, request_group_members(arena, link->versions.newest[API_DESCRIBE_GROUPS], &names), &reader))
        return false;
    if (!decode_group_members(&reader, &described))
        return exchange_invalid(link, &reader);
    VEC_EACH (told, &described) {
        struct consumer_group *group = bsearch(told, groups, count, sizeof *groups, compare_by_name);
        if (group) {
            told->coordinator = group->coordinator;
            *group = *told;
        }
    }
    return true;
}

/* A partition comes once as assigned, and once as committed. */
static void merge_partitions(struct consumer_group *group)
{
    VEC_SORT(&group->partitions, move_compare);
    for (size_t i = group->partitions.count; i-- > 1;) {
        struct group_partition *later = &group->partitions.items[i], *earlier = later - 1;
        if (move_compare(earlier, later) != 0)
            continue;
        earlier->assigned |= later->assigned;
        earlier->committed = later->committed > earlier->committed ? later->committed : earlier->committed;
    }
    VEC_UNIQUE(&group->partitions, move_compare);
}

static bool ask_commits(struct link *link, struct broker_view *broker, struct consumer_group *groups, size_t count)
{
    struct wire_writer requests[GROUPS_AT_ONCE] = {0};
    struct wire_reader answers[GROUPS_AT_ONCE];
    for (size_t i = 0; i < count; i++)
        requests[i] =
            request_group_offsets(link->channel.arena, link->versions.newest[API_OFFSET_FETCH], groups[i].name);
    if (!exchange_several(link, requests, count, answers))
        return false;
    for (size_t i = 0; i < count; i++) {
        int16_t error;
        if (!decode_group_offsets(&answers[i], &groups[i], &error))
            return exchange_invalid(link, &answers[i]);
        note_error(link, broker, error);
        merge_partitions(&groups[i]);
    }
    return true;
}

bool ask_groups(struct link *link, const struct round *round, struct broker_view *broker)
{
    struct arena *arena = link->channel.arena;
    const int16_t *newest = link->versions.newest;
    if (newest[API_LIST_GROUPS] < 0 || newest[API_OFFSET_FETCH] < OFFSET_FETCH_OF_ALL_TOPICS) {
        broker->groups_answer = (struct answer){ANSWER_TOO_OLD, "Kafka before 0.10.2 cannot tell a group's offsets",
                                                "upgrade the brokers, or work without this"};
        return true;
    }
    struct wire_reader reader;
    struct names names;
    int16_t error;
    if (!exchange(link, request_group_names(arena, newest[API_LIST_GROUPS]), &reader))
        return false;
    if (!decode_group_names(&reader, &names, &error))
        return exchange_invalid(link, &reader);
    broker->groups_answer = (struct answer){.status = ANSWER_OK};
    note_error(link, broker, error); /* one that is loading still lists the groups that it has */
    names_sort_unique(&names);
    struct consumer_groups *groups = &broker->groups;
    VEC_EACH (name, &names)
        VEC_PUSH(arena, groups, (struct consumer_group){*name, broker->id, .members = MEMBERS_UNKNOWN});
    for (size_t first = 0; first < groups->count && !round->abandoned; first += GROUPS_AT_ONCE) {
        size_t count = groups->count - first < GROUPS_AT_ONCE ? groups->count - first : GROUPS_AT_ONCE;
        if ((newest[API_DESCRIBE_GROUPS] >= 0 && !ask_members(link, groups->items + first, count)) ||
            !ask_commits(link, broker, groups->items + first, count))
            return false;
    }
    VEC_KEEP_IF(group, groups, group->partitions.count > 0);
    return true;
}
