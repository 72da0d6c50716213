#include "report/restarts/unclean.h"

#include "base/units.h"
#include "report/fields.h"
#include "report/runs/runs.h"
#include "report/table.h"

#include <inttypes.h>

static const char *const fate_names[] = {"down", "no-log", "unknown", "survives"};
static const char *const fate_words[] = {"down", "its log is lost", "not known", "survives"};
static const char *const basis_names[] = {"blind", "only-survivor", "leader-epoch", "end-offset", "size"};
static const char *const basis_words[] = {
    "a blind choice, since not every running broker told what it holds",
    "the only replica that survives",
    "its log has the latest leader epoch",
    "no other log has a higher end offset",
    "chosen by size, as a last resort, since offsets were not told",
};

static const char *loss_text(struct arena *arena, const struct unclean_choice *choice)
{
    const struct remnant *leader = remnant_of(choice, choice->leader);
    VEC(broker_id) last = {0};
    VEC_EACH (remnant, &choice->replicas)
        if (remnant->last_in_sync)
            VEC_PUSH(arena, &last, remnant->broker);
    struct text text = {0};
    if (leader->end_offset != OFFSET_UNKNOWN)
        text_printf(arena, &text, "every message from offset %" PRId64 " on", leader->end_offset);
    else
        text_printf(arena, &text, "every message that broker %d had not copied", leader->broker);
    if (last.count > 0)
        text_printf(arena, &text, "; only broker%s %s could tell how many those are", text_plural(last.count),
                    brokers_text(arena, (struct broker_list){last.items, last.count}));
    VEC_EACH (remnant, &choice->replicas)
        if (remnant->outdated && remnant->end_offset > leader->end_offset)
            text_printf(arena, &text, "; the longer log of broker %d ends with messages that a later leader replaced",
                        remnant->broker);
    return text.items;
}

static bool is_past_end(const struct reader *reader, const struct remnant *leader)
{
    return leader->end_offset != OFFSET_UNKNOWN && reader->committed > leader->end_offset;
}

static void print_readers(FILE *stream, struct arena *arena, const struct unclean_choice *choice)
{
    const struct remnant *leader = remnant_of(choice, choice->leader);
    struct names past = {0}, others = {0};
    VEC_EACH (reader, &choice->readers) {
        struct names *list = is_past_end(reader, leader) ? &past : &others;
        VEC_PUSH(arena, list,
                 arena_printf(arena, "%s (at %" PRId64 ")", text_printable(arena, reader->group), reader->committed));
    }
    if (others.count > 0)
        fprintf(stream, "  groups that %s: %s\n",
                leader->end_offset == OFFSET_UNKNOWN ? "may lose unread messages, or be left past the end"
                                                     : "will never get the lost messages",
                names_text(arena, &others, others.count));
    if (past.count > 0)
        fprintf(stream,
                "  groups left past the end: %s\n"
                "  stop those first, and set their offsets to %" PRId64
                " once it has a leader; else they skip new messages, or reset by auto.offset.reset\n",
                names_text(arena, &past, past.count), leader->end_offset);
}

static void print_choice(FILE *stream, struct arena *arena, const struct unclean_choice *choice)
{
    bool epochs = false, offsets = false, sizes = false;
    VEC_EACH (remnant, &choice->replicas) {
        epochs |= remnant->tip.leader_epoch != EPOCH_UNKNOWN;
        offsets |= remnant->end_offset != OFFSET_UNKNOWN;
        sizes |= remnant->bytes != SIZE_UNKNOWN;
    }
    struct table table = {.arena = arena, .layout = "rlrrrrl"};
    TABLE_CELLS(&table, "  broker", "replica", epochs ? "leader epoch" : NULL, offsets ? "first offset" : NULL,
                offsets ? "end offset" : NULL, sizes ? "size" : NULL, NULL);
    VEC_EACH (remnant, &choice->replicas)
        TABLE_CELLS(&table, number_text(arena, remnant->broker), fate_words[remnant->fate],
                    remnant->tip.leader_epoch == EPOCH_UNKNOWN ? NULL : number_text(arena, remnant->tip.leader_epoch),
                    remnant->start_offset == OFFSET_UNKNOWN ? NULL : number_text(arena, remnant->start_offset),
                    remnant->end_offset == OFFSET_UNKNOWN ? NULL : number_text(arena, remnant->end_offset),
                    remnant->bytes == SIZE_UNKNOWN ? NULL : bytes_text(arena, remnant->bytes),
                    remnant->broker == choice->leader ? "to be the leader"
                    : remnant->last_in_sync           ? "was last in sync"
                                                      : NULL);
    fprintf(stream, "%s-%d has no leader\n", text_printable(arena, choice->topic), choice->partition);
    table_print(stream, &table);
    if (choice->leader == NO_BROKER) {
        fprintf(stream, "  no election: %s\n\n", choice->why_not);
        return;
    }
    fprintf(stream, "  broker %d is to lead: %s\n  lost for good: %s\n", choice->leader, basis_words[choice->basis],
            loss_text(arena, choice));
    print_readers(stream, arena, choice);
    fputc('\n', stream);
}

void report_unclean_choices(FILE *stream, struct arena *arena, const struct unclean_choices *choices)
{
    /* None is left out, however many there are: each is a loss that the operator is asked to accept. */
    VEC_EACH (choice, choices)
        print_choice(stream, arena, choice);
    if (choices->groups_missed)
        fprintf(stream, "consumer groups that are not named may be harmed too: %s\n\n",
                text_printable(arena, choices->groups_missed));
}

static void put_remnant(struct json_writer *out, const struct remnant *remnant)
{
    json_begin_object(out, NULL);
    json_put_int(out, "broker", remnant->broker);
    json_put_string(out, "state", fate_names[remnant->fate]);
    json_put_bool(out, "last_in_sync", remnant->last_in_sync);
    json_put_bool(out, "outdated", remnant->outdated);
    json_put_known(out, "leader_epoch", remnant->tip.leader_epoch != EPOCH_UNKNOWN, remnant->tip.leader_epoch);
    json_put_known(out, "start_offset", remnant->start_offset != OFFSET_UNKNOWN, remnant->start_offset);
    json_put_known(out, "end_offset", remnant->end_offset != OFFSET_UNKNOWN, remnant->end_offset);
    json_put_known(out, "bytes", remnant->bytes != SIZE_UNKNOWN, remnant->bytes);
    json_end_object(out);
}

static void put_reader(struct json_writer *out, const struct reader *reader, const struct remnant *leader)
{
    json_begin_object(out, NULL);
    json_put_string(out, "group", reader->group);
    json_put_int(out, "committed_offset", reader->committed);
    if (!leader || leader->end_offset == OFFSET_UNKNOWN)
        json_put_null(out, "past_end");
    else
        json_put_bool(out, "past_end", is_past_end(reader, leader));
    json_end_object(out);
}

void report_unclean_json(FILE *stream, struct arena *arena, const struct unclean_choices *choices,
                         const struct unclean_result *result, const struct dry_run *dry_run)
{
    struct json_writer out = json_document(stream);
    struct names failed = {0};
    json_begin_array(&out, "leaderless");
    VEC_EACH (choice, choices) {
        const struct remnant *leader = remnant_of(choice, choice->leader);
        bool elected = plan_find(&result->elected, choice->topic, choice->partition);
        if (!elected)
            VEC_PUSH(arena, &failed, arena_printf(arena, "%s-%d", choice->topic, choice->partition));
        json_begin_partition(&out, choice->topic, choice->partition);
        json_put_broker(&out, "leader", choice->leader);
        json_put_string(&out, "chosen_by", leader ? basis_names[choice->basis] : NULL);
        json_put_known(&out, "lost_from_offset", leader && leader->end_offset != OFFSET_UNKNOWN,
                       leader ? leader->end_offset : 0);
        json_put_string(&out, "why_not", choice->why_not);
        json_put_bool(&out, "elected", elected);
        json_begin_array(&out, "replicas");
        VEC_EACH (remnant, &choice->replicas)
            put_remnant(&out, remnant);
        json_end_array(&out);
        json_begin_array(&out, "groups");
        VEC_EACH (reader, &choice->readers)
            put_reader(&out, reader, leader);
        json_end_array(&out);
        json_end_object(&out);
    }
    json_end_array(&out);
    json_put_string(&out, "groups_missed", choices->groups_missed);
    if (dry_run) {
        put_dry_run(&out, dry_run);
    } else {
        json_put_int(&out, "elected", (int64_t)result->elected.count);
        json_put_names(&out, "failed", &failed);
    }
    json_end_object(&out);
}
