#include "format/znodes/run_record.h"

#include "format/json/read.h"
#include "format/json/write.h"
#include "format/znodes/guards.h"
#include "format/znodes/run_record_disks.h"
#include "model/sizes.h"

#include <string.h>

#define LONGEST_MS (INT64_C(1) << 53)
#define LARGEST_PARTITION_BYTES (INT64_C(1) << 50)
enum { MINUTES_IN_A_DAY = 24 * 60 };

static const char *const batch_kind_names[] = {"none", "revert", "data", "order", "election"};
static const char *const deposing_names[] = {"none", "needed", "settling"};

static struct json_writer begin_record(struct arena *arena, struct text *text, int version)
{
    struct json_writer out = json_to_text(arena, text, JSON_ONE_LINE);
    json_begin_object(&out, NULL);
    json_put_int(&out, "version", version);
    return out;
}

static int version_for(bool about_disk_moves)
{
    return about_disk_moves ? RUN_RECORD_WITH_DISKS : RUN_RECORD_PLAIN;
}

static const char *end_record(struct json_writer *out)
{
    json_end_object(out);
    return text_string(out->text);
}

static struct json open_record(struct json_document *document, const struct znode *node)
{
    struct json root = json_parse(document, node->data, node->length);
    struct json version = json_get(root, "version");
    if (json_as_int32(version, 1) > RUN_RECORD_VERSION)
        json_fail(version, "a newer zkadmin wrote it, in format %d", json_as_int32(version, 1));
    return root;
}

static size_t get_count(struct json object, const char *key)
{
    return (size_t)json_as_int32(json_get(object, key), 0);
}

static int64_t get_ms(struct json object, const char *key)
{
    return json_as_int64(json_get(object, key), 0, LONGEST_MS);
}

static void put_holder(struct json_writer *out, const struct holder *holder)
{
    json_put_string(out, "token", holder->token);
    json_put_string(out, "user", holder->user);
    json_put_string(out, "host", holder->host);
    json_put_int(out, "pid", holder->pid);
    json_put_int(out, "since_ms", holder->since_ms);
}

static struct holder get_holder(struct json object)
{
    struct holder holder = {.token = json_as_string(json_get(object, "token"))};
    holder.user = json_as_string(json_get(object, "user"));
    holder.host = json_as_string(json_get(object, "host"));
    holder.pid = json_as_int32(json_get(object, "pid"), 1);
    holder.since_ms = get_ms(object, "since_ms");
    return holder;
}

const char *encode_holder(struct arena *arena, const struct holder *holder)
{
    struct text text = {0};
    struct json_writer out = begin_record(arena, &text, RUN_RECORD_PLAIN);
    put_holder(&out, holder);
    return end_record(&out);
}

bool decode_holder(struct arena *arena, const struct znode *node, struct holder *holder, struct error *err)
{
    struct json_document document = {.arena = arena, .err = err};
    struct json root = open_record(&document, node);
    *holder = get_holder(root);
    return json_ok(root);
}

static void put_pacing(struct json_writer *out, const struct pacing *pacing)
{
    json_begin_object(out, "pacing");
    json_put_int(out, "throttle", pacing->throttle);
    if (pacing->throttle_high > 0) {
        json_put_int(out, "throttle_low", pacing->throttle_low);
        json_put_int(out, "throttle_high", pacing->throttle_high);
    }
    json_put_int(out, "batch", pacing->batch);
    json_put_int(out, "per_broker", pacing->per_broker);
    json_put_int(out, "pause_ms", pacing->pause_ms);
    json_put_int(out, "window_start", pacing->window.start);
    json_put_int(out, "window_end", pacing->window.end);
    json_put_string(out, "time_zone", pacing->time_zone);
    json_put_int(out, "retention_ms", pacing->retention_ms);
    json_put_names(out, "retention_topics", &pacing->retention_topics);
    if (pacing->throttle_is_default)
        json_put_bool(out, "throttle_is_default", true);
    if (pacing->limits_are_default)
        json_put_bool(out, "limits_are_default", true);
    json_end_object(out);
}

/* The members are not named, so that a new one fails to compile until it is stored. */
static struct pacing get_pacing(struct arena *arena, struct json object)
{
    int64_t throttle = json_as_int64(json_get(object, "throttle"), 0, INT64_MAX);
    bool has_range = json_is_set(json_find(object, "throttle_low")) || json_is_set(json_find(object, "throttle_high"));
    struct pacing pacing = {throttle,
                            has_range ? json_as_int64(json_get(object, "throttle_low"), 1, throttle) : 0,
                            has_range ? json_as_int64(json_get(object, "throttle_high"), throttle, INT64_MAX) : 0,
                            json_as_int32(json_get(object, "batch"), 1),
                            json_as_int32(json_get(object, "per_broker"), 1),
                            get_ms(object, "pause_ms"),
                            {(int32_t)json_as_int64(json_get(object, "window_start"), 0, MINUTES_IN_A_DAY),
                             (int32_t)json_as_int64(json_get(object, "window_end"), 0, MINUTES_IN_A_DAY)},
                            json_as_string_or_null(json_get(object, "time_zone")),
                            get_ms(object, "retention_ms"),
                            {0},
                            json_as_bool(json_find(object, "throttle_is_default")),
                            json_as_bool(json_find(object, "limits_are_default"))};
    JSON_EACH (topic, json_get(object, "retention_topics"))
        VEC_PUSH(arena, &pacing.retention_topics, json_as_string(topic));
    names_sort_unique(&pacing.retention_topics);
    return pacing;
}

static void put_goal(struct json_writer *out, const struct run_goal *goal)
{
    if (goal->emptied.count == 0 && goal->demoted.count == 0 && goal->replication_factor == 0 && !goal->planned)
        return;
    json_begin_object(out, "goal");
    json_put_brokers(out, "emptied", goal->emptied);
    put_emptied_dirs(out, &goal->emptied_dirs);
    json_put_brokers(out, "demoted", goal->demoted);
    json_put_int(out, "replication_factor", goal->replication_factor);
    json_put_bool(out, "named_topics", goal->named_topics);
    json_put_string(out, "exclude", goal->exclude);
    json_put_names(out, "more_topics", &goal->more_topics);
    json_put_bool(out, "planned", goal->planned);
    json_put_bool(out, "repairs", goal->repairs);
    json_put_bool(out, "named_partitions", goal->named_partitions);
    json_end_object(out);
}

static struct run_goal get_goal(struct arena *arena, struct json object)
{
    struct run_goal goal = {.emptied = json_as_brokers(json_find(object, "emptied"))};
    goal.emptied_dirs = get_emptied_dirs(object);
    goal.demoted = json_as_brokers(json_find(object, "demoted"));
    goal.replication_factor = json_as_int32(json_find(object, "replication_factor"), 0);
    goal.named_topics = json_as_bool(json_find(object, "named_topics"));
    goal.exclude = json_as_string_or_null(json_find(object, "exclude"));
    JSON_EACH (topic, json_find(object, "more_topics"))
        VEC_PUSH(arena, &goal.more_topics, json_as_string(topic));
    names_sort_unique(&goal.more_topics);
    goal.planned = json_as_bool(json_find(object, "planned"));
    goal.repairs = json_as_bool(json_find(object, "repairs"));
    goal.named_partitions = json_as_bool(json_find(object, "named_partitions"));
    return goal;
}

static void put_batch(struct json_writer *out, const struct batch *batch)
{
    json_begin_object(out, "batch");
    json_put_string(out, "kind", batch_kind_names[batch->kind]);
    json_put_bool(out, "submitted", batch->submitted);
    json_put_int(out, "attempts", batch->attempts);
    json_begin_array(out, "entries");
    VEC_EACH (entry, batch) {
        json_begin_object(out, NULL);
        json_put_int(out, "move", (int64_t)entry->move);
        json_put_brokers(out, "from", entry->from);
        json_put_brokers(out, "to", entry->to);
        json_put_int(out, "epoch", entry->leader_epoch);
        json_end_object(out);
    }
    json_end_array(out);
    json_end_object(out);
}

static struct batch get_batch(struct arena *arena, struct json object, size_t partitions)
{
    struct batch batch = {.kind = (enum batch_kind)json_as_choice(json_get(object, "kind"), batch_kind_names,
                                                                  COUNT_OF(batch_kind_names))};
    batch.submitted = json_as_bool(json_get(object, "submitted"));
    batch.attempts = (int32_t)json_as_int64(json_get(object, "attempts"), 0, INT16_MAX);
    JSON_EACH (row, json_get(object, "entries")) {
        struct batch_entry entry = {.move = (size_t)json_as_int64(json_get(row, "move"), 0, (int64_t)partitions - 1)};
        entry.from = json_as_brokers(json_get(row, "from"));
        entry.to = json_as_brokers(json_get(row, "to"));
        entry.leader_epoch = json_as_int32(json_get(row, "epoch"), INT32_MIN);
        VEC_PUSH(arena, &batch, entry);
    }
    return batch;
}

const char *encode_run_head(struct arena *arena, const struct run_head *head)
{
    struct text text = {0};
    /* An older release must still read the run of an operator who asked for no guard. */
    struct guards asked = head->guards;
    asked.watches_disks = false;
    int version = guards_are_set(arena, &asked) || head->goal.emptied_dirs.count > 0
                      ? RUN_RECORD_WITH_GUARDS
                      : version_for(head->disk_moves.count > 0);
    struct json_writer out = begin_record(arena, &text, version);
    json_put_string(&out, "id", head->id);
    json_begin_object(&out, "holder");
    put_holder(&out, &head->holder);
    json_end_object(&out);
    if (!head->id)
        return end_record(&out);
    json_put_string(&out, "kind", run_kind_names[head->kind]);
    json_put_string(&out, "state", run_state_names[head->state]);
    json_put_string(&out, "note", head->note);
    json_put_string(&out, "undoes", head->undoes);
    json_put_string(&out, "started_by", head->started_by);
    if (head->command_line)
        json_put_string(&out, "command_line", head->command_line);
    if (head->reason)
        json_put_string(&out, "reason", head->reason);
    json_put_int(&out, "started_ms", head->started_ms);
    json_put_int(&out, "updated_ms", head->updated_ms);
    json_put_int(&out, "partitions", (int64_t)head->partitions);
    json_put_int(&out, "chunks", (int64_t)head->chunks);
    put_pacing(&out, &head->pacing);
    if (guards_are_set(arena, &head->guards))
        put_guards(&out, &head->guards);
    put_goal(&out, &head->goal);
    put_batch(&out, &head->batch);
    put_disk_moves(&out, &head->disk_moves);
    put_uncleaned_logs(&out, &head->uncleaned);
    json_put_string(&out, "halt", deposing_names[head->deposing]);
    json_put_int(&out, "halted_epoch", head->deposed_epoch);
    json_put_bool(&out, "handed_back", head->handed_back);
    json_put_int(&out, "edits_made", (int64_t)head->edits_made);
    return end_record(&out);
}

/* The id becomes part of paths and of file names. */
static const char *get_id(struct json value)
{
    const char *id = json_as_string_or_null(value);
    if (id && (!*id || id[strspn(id, "0123456789abcdefTZ-")] != '\0'))
        json_fail(value, "this is not the id of a run");
    return id;
}

bool decode_run_head(struct arena *arena, const struct znode *node, struct run_head *head, struct error *err)
{
    enum { MOST_CHUNKS = 100000 };
    struct json_document document = {.arena = arena, .err = err};
    struct json root = open_record(&document, node);
    *head = (struct run_head){.id = get_id(json_get(root, "id"))};
    head->holder = get_holder(json_get(root, "holder"));
    if (!head->id)
        return json_ok(root);
    head->kind = (enum run_kind)json_as_choice(json_get(root, "kind"), run_kind_names, COUNT_OF(run_kind_names));
    head->state = (enum run_state)json_as_choice(json_get(root, "state"), run_state_names, COUNT_OF(run_state_names));
    head->note = json_as_string_or_null(json_get(root, "note"));
    head->undoes = get_id(json_get(root, "undoes"));
    head->started_by = json_as_string(json_get(root, "started_by"));
    head->command_line = json_as_string_or_null(json_find(root, "command_line"));
    head->reason = json_as_string_or_null(json_find(root, "reason"));
    head->started_ms = get_ms(root, "started_ms");
    head->updated_ms = get_ms(root, "updated_ms");
    head->partitions = get_count(root, "partitions");
    head->chunks = (size_t)json_as_int64(json_get(root, "chunks"), 0, MOST_CHUNKS);
    head->pacing = get_pacing(arena, json_get(root, "pacing"));
    /* Before version 3, the few guards that a run had stood among its pacing. */
    struct json guards = json_find(root, "guards");
    head->guards = get_guards(json_is_set(guards) ? guards : json_get(root, "pacing"), arena);
    head->goal = get_goal(arena, json_find(root, "goal"));
    head->batch = get_batch(arena, json_get(root, "batch"), head->partitions);
    head->disk_moves = get_disk_moves(root);
    head->uncleaned = get_uncleaned_logs(root);
    head->deposing = (enum deposing)json_as_choice(json_get(root, "halt"), deposing_names, COUNT_OF(deposing_names));
    head->deposed_epoch = json_as_int32(json_get(root, "halted_epoch"), -1);
    head->handed_back = json_as_bool(json_get(root, "handed_back"));
    head->edits_made = get_count(root, "edits_made");
    return json_ok(root);
}

static void put_edit(struct json_writer *out, const struct config_edit *edit)
{
    json_begin_object(out, NULL);
    json_put_string(out, "entity", edit->entity);
    json_put_string(out, "key", edit->key);
    json_put_string(out, "before", edit->before);
    json_put_string(out, "after", edit->after);
    json_end_object(out);
}

static const char *get_entity(struct json object)
{
    const char *entity = json_as_string(json_get(object, "entity"));
    bool ours = entity_topic(entity) || text_starts_with(entity, "brokers/");
    if (!ours || strchr(entity, '/') != strrchr(entity, '/'))
        json_fail(object, "the entity is neither a topic nor a broker");
    return entity;
}

static void get_edits(struct arena *arena, struct json array, struct config_edits *edits)
{
    JSON_EACH (row, array) {
        struct config_edit edit = {.entity = get_entity(row)};
        edit.key = json_as_string(json_get(row, "key"));
        edit.before = json_as_string_or_null(json_get(row, "before"));
        edit.after = json_as_string_or_null(json_get(row, "after"));
        VEC_PUSH(arena, edits, edit);
    }
}

const char *encode_override(struct arena *arena, const struct override *override)
{
    struct text text = {0};
    struct json_writer out = begin_record(arena, &text, version_for(override_key(override, KEY_LOG_DIR_RATE) != NULL));
    json_put_string(&out, "entity", override->entity);
    json_put_bool(&out, "created_znode", override->created_znode);
    json_begin_array(&out, "keys");
    VEC_EACH (edit, &override->keys)
        put_edit(&out, edit);
    json_end_array(&out);
    return end_record(&out);
}

bool decode_override(struct arena *arena, const struct znode *node, struct override *override, struct error *err)
{
    struct json_document document = {.arena = arena, .err = err};
    struct json root = open_record(&document, node);
    *override =
        (struct override){.entity = get_entity(root), .version = node->version, .changed_zxid = node->changed_zxid};
    override->created_znode = json_as_bool(json_get(root, "created_znode"));
    get_edits(arena, json_get(root, "keys"), &override->keys);
    return json_ok(root);
}

static void put_target(struct json_writer *out, const struct move *move)
{
    json_put_string(out, "topic", move->topic);
    json_put_int(out, "partition", move->partition);
    json_put_brokers(out, "target", move->target);
}

static struct move get_target(struct json row)
{
    struct move move = {.topic = json_as_string(json_get(row, "topic"))};
    move.partition = json_as_int32(json_get(row, "partition"), INT32_MIN);
    move.target = json_as_brokers(json_get(row, "target"));
    return move;
}

/* There can be a million of these, so what is usual is left out. */
static void put_move(struct json_writer *out, const struct run_body *body, size_t index)
{
    const struct move *move = &body->plan.items[index];
    const struct move_record *record = &body->records[index];
    json_begin_object(out, NULL);
    put_target(out, move);
    json_put_brokers(out, "original", record->original);
    if (index == 0 || record->topic_zxid != body->records[index - 1].topic_zxid)
        json_put_int(out, "topic_zxid", record->topic_zxid);
    if (record->original_leader != brokers_first(record->original))
        json_put_int(out, "original_leader", record->original_leader);
    if (record->leader != brokers_first(move->target))
        json_put_int(out, "leader", record->leader);
    if (record->source != NO_BROKER)
        json_put_int(out, "source", record->source);
    if (record->crosses_less)
        json_put_bool(out, "crosses_less", true);
    if (record->bytes != SIZE_UNKNOWN)
        json_put_int(out, "bytes", record->bytes < LARGEST_PARTITION_BYTES ? record->bytes : LARGEST_PARTITION_BYTES);
    if (record->interrupted)
        json_put_bool(out, "interrupted", true);
    put_move_dirs(out, move, record);
    json_end_object(out);
}

static int64_t find_number(struct json row, const char *key, int64_t most, int64_t usual)
{
    struct json value = json_find(row, key);
    return json_is_set(value) ? json_as_int64(value, -1, most) : usual;
}

static struct move_record get_record(struct json row, const struct move *move, int64_t previous_zxid)
{
    struct move_record record = {.original = json_as_brokers(json_get(row, "original"))};
    record.topic_zxid = find_number(row, "topic_zxid", INT64_MAX, previous_zxid);
    record.original_leader = (broker_id)find_number(row, "original_leader", INT32_MAX, brokers_first(record.original));
    record.leader = (broker_id)find_number(row, "leader", INT32_MAX, brokers_first(move->target));
    record.source = (broker_id)find_number(row, "source", INT32_MAX, NO_BROKER);
    record.crosses_less = json_as_bool(json_find(row, "crosses_less"));
    record.bytes = find_number(row, "bytes", LARGEST_PARTITION_BYTES, SIZE_UNKNOWN);
    record.interrupted = json_as_bool(json_find(row, "interrupted"));
    if (!brokers_are_legal_replicas(move->target) ||
        (record.leader != NO_BROKER && !brokers_contain(move->target, record.leader)))
        json_fail(row, "the target of %s-%d is empty, repeats a broker or lacks its leader", move->topic,
                  move->partition);
    if (record.source != NO_BROKER && !brokers_contain(move->target, record.source))
        json_fail(row, "the source of %s-%d is not in its target", move->topic, move->partition);
    return record;
}

static void put_edit_at(struct json_writer *out, const struct run_body *body, size_t index)
{
    put_edit(out, &body->edits.items[index]);
}

static void put_other(struct json_writer *out, const struct run_body *body, size_t index)
{
    json_begin_object(out, NULL);
    put_target(out, &body->others.items[index]);
    if (index == 0 && body->others_zxid)
        json_put_int(out, "request_zxid", body->others_zxid);
    if (index == 0 && body->left_leaderless)
        json_put_bool(out, "left_leaderless", true);
    json_end_object(out);
}

static void put_left(struct json_writer *out, const struct run_body *body, size_t index)
{
    json_put_string(out, NULL, body->left.items[index]);
}

struct names encode_run_body(struct arena *arena, const struct run_body *body)
{
    const struct {
        const char *key;
        size_t count;
        void (*put)(struct json_writer *, const struct run_body *, size_t);
    } lists[] = {{"moves", body->plan.count, put_move},
                 {"edits", body->edits.count, put_edit_at},
                 {"others", body->others.count, put_other},
                 {"not_undone", body->left.count, put_left}};
    struct names chunks = {0};
    bool requires_dirs = plan_requires_dirs(&body->plan);
    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        for (size_t next = 0; next < lists[list].count;) {
            struct text text = {0};
            struct json_writer out = begin_record(arena, &text, version_for(requires_dirs));
            json_begin_array(&out, lists[list].key);
            while (next < lists[list].count && text.count < RUN_CHUNK_BYTES)
                lists[list].put(&out, body, next++);
            json_end_array(&out);
            VEC_PUSH(arena, &chunks, end_record(&out));
        }
    }
    return chunks;
}

static bool follows(const struct plan *plan, const struct move *move)
{
    const struct move *last = plan->count ? &plan->items[plan->count - 1] : NULL;
    int by_topic = last ? strcmp(move->topic, last->topic) : 1;
    return by_topic > 0 || (by_topic == 0 && move->partition > last->partition);
}

bool decode_run_body(struct arena *arena, const struct znode *chunks, size_t count, struct run_body *body,
                     struct error *err)
{
    VEC(struct move_record) records = {0};
    *body = (struct run_body){0};
    for (size_t i = 0; i < count; i++) {
        struct json_document document = {.arena = arena, .err = err};
        struct json root = open_record(&document, &chunks[i]);
        JSON_EACH (row, json_find(root, "moves")) {
            struct move move = get_target(row);
            if (!follows(&body->plan, &move))
                json_fail(row, "the moves are out of order at %s-%d", move.topic, move.partition);
            struct move_record record =
                get_record(row, &move, records.count ? records.items[records.count - 1].topic_zxid : 0);
            get_move_dirs(row, &move, &record);
            VEC_PUSH(arena, &records, record);
            VEC_PUSH(arena, &body->plan, move);
        }
        get_edits(arena, json_find(root, "edits"), &body->edits);
        JSON_EACH (row, json_find(root, "others")) {
            VEC_PUSH(arena, &body->others, get_target(row));
            if (json_is_set(json_find(row, "request_zxid")))
                body->others_zxid = json_as_int64(json_find(row, "request_zxid"), 0, INT64_MAX);
            if (json_is_set(json_find(row, "left_leaderless")))
                body->left_leaderless = json_as_bool(json_find(row, "left_leaderless"));
        }
        JSON_EACH (sentence, json_find(root, "not_undone"))
            VEC_PUSH(arena, &body->left, json_as_string(sentence));
        if (!json_ok(root))
            return false;
    }
    body->records = records.items;
    plan_sort(&body->others);
    return true;
}
