/* Pasting turns tabs into spaces and `echo $output` joins lines, so this goes by labels: each "Topic:" begins an entry,
 * which is a topic's heading or one partition. Labels that say nothing of placement are ignored. */
#include "format/files/topic_description.h"

#include "format/text_file.h"

#include <ctype.h>

#define SPACE " \t\r\n"

enum label { TOPIC, PARTITION_COUNT, PARTITION, REPLICAS, ISR, ADDING, REMOVING, LABELS };

static const char *const labels[LABELS] = {
    "Topic:", "PartitionCount:", "Partition:", "Replicas:", "Isr:", "Adding Replicas:", "Removing Replicas:"};

struct entry {
    const char *values[LABELS]; /* where each begins; NULL if its label is absent */
};

struct reader {
    struct json_document *document;
    struct plan *plan;
    const char *counted; /* up to here, there are `line` lines */
    uint32_t line;
    struct json heading; /* the last PartitionCount, while the partitions of its topic follow */
    const char *heading_topic;
    int32_t promised, found;
};

static struct json place(const struct reader *reader, const char *at)
{
    return (struct json){.document = reader->document, .at = at};
}

static int32_t take_number(const struct reader *reader, const char **at)
{
    char *end;
    long long number = strtoll(*at, &end, 10);
    if (!isdigit((unsigned char)**at) || number > INT32_MAX || (*end && !strchr(SPACE ",", *end)))
        json_fail(place(reader, *at), "expected a whole number up to %d, but found \"%.*s\"", INT32_MAX,
                  (int)strcspn(*at, SPACE), *at);
    *at = end;
    return reader->document->failed ? 0 : (int32_t)number;
}

static int32_t number_at(const struct reader *reader, const char *at)
{
    return take_number(reader, &at);
}

static struct broker_list brokers_at(const struct reader *reader, const char *at)
{
    VEC(broker_id) ids = {0};
    for (bool more = true; more && !reader->document->failed;) {
        VEC_PUSH(reader->document->arena, &ids, take_number(reader, &at));
        more = *at == ',';
        at += more ? 1 + strspn(at + 1, SPACE) : 0;
        if (ids.count > JSON_BROKERS_LIMIT)
            json_fail(place(reader, at), "this list has more than %d brokers", JSON_BROKERS_LIMIT);
    }
    return (struct broker_list){ids.items, ids.count};
}

static void end_topic(struct reader *reader)
{
    if (reader->heading.at && reader->found < reader->promised)
        json_hint_fail(
            reader->heading, "give the whole output; or, if only these partitions are meant, delete this line",
            "%s has %d partitions, but the file lists only %d", reader->heading_topic, reader->promised, reader->found);
    reader->heading.at = NULL;
}

static void add_partition(struct reader *reader, const char *topic, const struct entry *entry)
{
    const char *const *values = entry->values;
    /* The ISR is of no use here, but shows that the replicas were not cut short. */
    if (!values[PARTITION] || !values[REPLICAS] || !values[ISR]) {
        json_fail(place(reader, values[TOPIC]), "this line lacks \"%s\"",
                  labels[!values[PARTITION]  ? PARTITION
                         : !values[REPLICAS] ? REPLICAS
                                             : ISR]);
        return;
    }
    reader->line += count_line_ends(reader->counted, values[TOPIC]);
    reader->counted = values[TOPIC];
    struct move move = {.topic = topic, .line = reader->line, .partition = number_at(reader, values[PARTITION])};
    move.target = brokers_at(reader, values[REPLICAS]);
    if (values[ADDING] && isdigit((unsigned char)*values[ADDING]))
        move.target = brokers_without(reader->document->arena, move.target, brokers_at(reader, values[ADDING]));
    VEC_PUSH(reader->document->arena, reader->plan, move);
    reader->found += text_equal(topic, reader->heading_topic);
}

static void end_entry(struct reader *reader, const struct entry *entry)
{
    const char *const *values = entry->values;
    if (!values[TOPIC])
        return;
    const char *topic = arena_strndup(reader->document->arena, values[TOPIC], strcspn(values[TOPIC], SPACE));
    if (values[PARTITION_COUNT] && !values[PARTITION]) {
        end_topic(reader);
        reader->heading = place(reader, values[PARTITION_COUNT]);
        reader->heading_topic = topic;
        reader->promised = number_at(reader, values[PARTITION_COUNT]);
        reader->found = 0;
    } else {
        add_partition(reader, topic, entry);
    }
}

static enum label label_at(const char *word)
{
    enum label label = TOPIC;
    while (label < LABELS && !text_starts_with(word, labels[label]))
        label++;
    return label;
}

const char *topic_description_start(const char *text)
{
    const char *topic = strstr(text, labels[TOPIC]), *brace = strchr(text, '{');
    const char *partition = topic ? strstr(topic, labels[PARTITION]) : NULL;
    return partition && strstr(partition, labels[REPLICAS]) && !(brace && brace < topic) ? topic : NULL;
}

bool topic_description_parse(struct json_document *document, const char *text, struct plan *plan)
{
    *plan = (struct plan){.file = document->file};
    struct reader reader = {.document = document, .plan = plan, .counted = text, .line = 1};
    struct entry entry = {0};
    for (const char *word = text; *word && !document->failed; word += strspn(word, SPACE)) {
        enum label label = label_at(word);
        if (label == LABELS) {
            size_t length = strcspn(word, SPACE);
            if (memmem(word, length, labels[PARTITION], strlen(labels[PARTITION])))
                json_fail(place(&reader, word), "the fields of this line are not separated by tabs or plain spaces");
            word += length;
            continue;
        }
        if (label == TOPIC) {
            end_entry(&reader, &entry);
            entry = (struct entry){0};
        } else if (!entry.values[TOPIC] || entry.values[label]) {
            json_fail(place(&reader, word), "this line lacks \"%s\"", labels[TOPIC]);
        }
        word += strlen(labels[label]);
        entry.values[label] = word += strspn(word, SPACE);
        if (label == TOPIC)
            word += strcspn(word, SPACE);
    }
    end_entry(&reader, &entry);
    end_topic(&reader);
    plan_sort(plan);
    return !document->failed;
}
