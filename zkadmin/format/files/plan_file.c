#include "format/files/plan_file.h"

#include "format/files/topic_description.h"
#include "format/files/transcript.h"
#include "format/json/moves.h"
#include "format/json/scan.h"
#include "format/text_file.h"

#include <string.h>

#define PLAN_EXAMPLE "{\"version\":1,\"partitions\":[{\"topic\":\"foo\",\"partition\":0,\"replicas\":[1,2]}]}"

enum heading { UNHEADED, CURRENT, PROPOSED, SUBMITTED, HEADING_COUNT };

static const char *const headings[HEADING_COUNT] = {
    [CURRENT] = "Current partition replica assignment",
    [PROPOSED] = "Proposed partition reassignment configuration",
    [SUBMITTED] = "Successfully started reassignment of partitions", /* up to 0.10.0, the plan follows */
};
static const char current_footer[] = "Save this to use as the --reassignment-json-file option during rollback";

/* The plans of one file, by what Kafka's tool called them. */
struct outline {
    struct json plans[HEADING_COUNT];
    struct json headings[HEADING_COUNT];
};

static void refuse_second_plan(struct json plan)
{
    json_hint_fail(plan, "keep only the plan that is meant, in a file of its own",
                   "a second plan begins here, and no heading says which one is meant");
}

static enum heading note_prose(const struct transcript *transcript, enum heading heading, struct outline *outline)
{
    for (enum heading next = CURRENT; next < HEADING_COUNT; next++) {
        if (transcript_says(transcript, headings[next])) {
            outline->headings[next] = transcript->passage;
            heading = next;
        }
    }
    if (heading == UNHEADED && transcript_says(transcript, current_footer)) {
        outline->headings[CURRENT] = transcript->passage;
        outline->plans[CURRENT] = outline->plans[UNHEADED];
        outline->plans[UNHEADED].at = NULL;
        heading = CURRENT;
    }
    return heading;
}

static struct outline outline_of(struct json_document *document, const struct text *content)
{
    struct outline outline = {0};
    struct transcript transcript = {.document = document,
                                    .cursor = json_open(document, text_string(content), content->count)};
    enum heading heading = UNHEADED;
    while (transcript_next(&transcript)) {
        if (transcript.is_prose)
            heading = note_prose(&transcript, heading, &outline);
        else if (outline.plans[heading].at)
            refuse_second_plan(transcript.passage);
        else
            outline.plans[heading] = transcript.passage;
    }
    return outline;
}

static void refuse_other_role(struct json heading, enum plan_role role)
{
    if (role != PLAN_WAY_BACK)
        json_hint_fail(heading, "to go back to that assignment, give this file to `zkadmin rollback`",
                       "this is the old assignment that Kafka's tool printed, not a plan to carry out");
    else
        json_hint_fail(heading,
                       "give the \"Current partition replica assignment\" that was printed with it, or a snapshot",
                       "this is a proposed assignment, not the way back");
}

static struct json choose_by_heading(struct json_document *document, struct outline outline, enum plan_role role)
{
    enum heading wanted = role == PLAN_WAY_BACK ? CURRENT : PROPOSED;
    enum heading other = role == PLAN_WAY_BACK ? PROPOSED : CURRENT;
    /* A plan with no heading is harmless only before a proposal, where the first line was cut off. */
    if (outline.plans[UNHEADED].at && !outline.headings[CURRENT].at && outline.plans[PROPOSED].at)
        outline.headings[CURRENT] = outline.plans[CURRENT] = outline.plans[UNHEADED];
    if (outline.plans[UNHEADED].at && outline.plans[CURRENT].at &&
        outline.plans[CURRENT].at != outline.plans[UNHEADED].at)
        refuse_second_plan(outline.plans[CURRENT]);
    else if (outline.headings[wanted].at && !outline.plans[wanted].at)
        json_fail(outline.headings[wanted], "there is no plan under \"%s\"", headings[wanted]);
    else if (outline.headings[other].at && !outline.headings[wanted].at)
        refuse_other_role(outline.headings[other], role);
    return (struct json){.document = document, .at = document->failed ? NULL : outline.plans[wanted].at};
}

static struct json only_plan(struct json_document *document, const struct text *content)
{
    const char *cursor = json_open(document, text_string(content), content->count);
    struct json root = json_parse_at(document, &cursor);
    if (root.at && *json_skip_space(cursor) == '{')
        refuse_second_plan((struct json){.document = document, .at = json_skip_space(cursor)});
    json_expect_end(document, cursor);
    return root;
}

static bool has_heading(const char *text)
{
    return strstr(text, headings[CURRENT]) || strstr(text, headings[PROPOSED]) || strstr(text, current_footer);
}

static bool is_description(const char *text)
{
    return topic_description_start(text) && !has_heading(text);
}

/* Prose is ignored only in what Kafka's tool printed. Anywhere else it may be a plan that was damaged. */
static struct json find_plan(struct json_document *document, const struct text *content, enum plan_role role)
{
    if (!has_heading(text_string(content)))
        return only_plan(document, content);
    /* Inside a JSON string those words are no heading. */
    struct outline outline = outline_of(document, content);
    bool headed = outline.headings[CURRENT].at || outline.headings[PROPOSED].at;
    return headed || document->failed ? choose_by_heading(document, outline, role) : only_plan(document, content);
}

static bool read_moves(struct json root, enum move_fields fields, struct plan *plan)
{
    *plan = (struct plan){.file = root.document->file};
    JSON_ONLY_KEYS(root, "version", "partitions");
    expect_version_one(root);
    const char *counted = root.document->start;
    uint32_t line = 1;
    JSON_EACH (row, json_get(root, "partitions")) {
        JSON_ONLY_KEYS(row, "topic", "partition", "replicas", "log_dirs");
        line += count_line_ends(counted, row.at);
        counted = row.at;
        moves_read_row(row, fields, plan)->line = line;
    }
    plan_sort(plan);
    return json_ok(root);
}

static bool has_only(struct json root, const char *key, const char *but_not)
{
    return json_find(root, key).at && !json_find(root, but_not).at;
}

static bool read_description(struct json_document *document, const struct text *content, enum plan_role role,
                             struct plan *plan)
{
    document->hint = "give the output of kafka-topics --describe as it was printed";
    const char *text = json_open(document, text_string(content), content->count);
    if (text && role == PLAN_TO_CARRY_OUT)
        json_hint_fail(
            (struct json){.document = document, .at = topic_description_start(text)},
            "`zkadmin rollback` goes back to that assignment, and `zkadmin diff` compares it with the cluster",
            "this is the output of kafka-topics --describe, not a plan to carry out");
    return !document->failed && topic_description_parse(document, text, plan);
}

bool plan_parse(struct arena *arena, const char *file, const struct text *content, enum plan_role role,
                struct plan *plan, struct error *err)
{
    struct json_document document = {
        .arena = arena, .err = err, .file = file, .hint = "a plan looks like " PLAN_EXAMPLE, .quoted_numbers = true};
    if (is_description(text_string(content)))
        return read_description(&document, content, role, plan);
    struct json root = find_plan(&document, content, role);
    if (has_only(root, "topics", "partitions"))
        json_hint_fail(root, "give it to `zkadmin plan` or `zkadmin rebalance` with --topics-file",
                       "this is a list of topics to move, not a plan");
    if (has_only(root, "brokers", "partitions"))
        json_hint_fail(root, "give it with --sizes", "this is a file of partition sizes, not a plan");
    /* Kafka's tool notes the directories that replicas were in. Going back is only about their brokers. */
    return read_moves(root, role == PLAN_WAY_BACK ? MOVE_WITH_REPLICAS : MOVE_WITH_LOG_DIRS, plan);
}

void plan_write(FILE *stream, const struct plan *plan, enum plan_style style)
{
    struct json_writer out = json_to_stream(stream, style == PLAN_IN_LINES ? JSON_ROW_LINES : JSON_ONE_LINE);
    moves_write(&out, plan,
                style == PLAN_IN_LINES && !plan_requires_dirs(plan) ? MOVE_WITH_REPLICAS : MOVE_WITH_LOG_DIRS);
}

bool topics_file_parse(struct arena *arena, const char *file, const struct text *content, struct names *topics,
                       struct error *err)
{
    struct json_document document = {.arena = arena,
                                     .err = err,
                                     .file = file,
                                     .hint =
                                         "a topics file looks like {\"version\":1,\"topics\":[{\"topic\":\"foo\"}]}",
                                     .quoted_numbers = true};
    struct json root = json_parse(&document, text_string(content), content->count);
    if (has_only(root, "partitions", "topics"))
        json_hint_fail(root, "to carry it out, give it to `zkadmin execute`", "this is a plan, not a list of topics");
    JSON_ONLY_KEYS(root, "version", "topics");
    expect_version_one(root);
    *topics = (struct names){0};
    JSON_EACH (row, json_get(root, "topics")) {
        bool bare = json_kind_of(row) == JSON_STRING;
        if (!bare)
            JSON_ONLY_KEYS(row, "topic");
        VEC_PUSH(arena, topics, json_as_string(bare ? row : json_get(row, "topic")));
    }
    return json_ok(root);
}

bool election_file_parse(struct arena *arena, const char *file, const struct text *content, struct plan *partitions,
                         struct error *err)
{
    struct json_document document = {.arena = arena,
                                     .err = err,
                                     .file = file,
                                     .hint =
                                         "the file looks like {\"partitions\":[{\"topic\":\"foo\",\"partition\":0}]}",
                                     .quoted_numbers = true};
    return read_moves(json_parse(&document, text_string(content), content->count), MOVE_NAME_ONLY, partitions);
}
