#include "report/plans/ticket.h"

#include "base/clock.h"
#include "base/units.h"
#include "model/secret.h"
#include "report/fields.h"
#include "report/markdown.h"
#include "report/plans/disk_cost.h"
#include "report/plans/plan_cost.h"
#include "report/plans/racks.h"
#include "report/table.h"

enum { BAR_WIDTH = 10, MOST_MOVES = 10, MOST_NAMED = 10 };

struct page {
    FILE *stream;
    struct arena *arena;
    const struct ticket *ticket;
    const struct plan_cost *cost;
};

static void print_rest(const struct page *page, size_t count, size_t shown)
{
    if (count > shown)
        fprintf(page->stream, "\nThere are %zu more. `zkadmin diff --json` lists every change.\n", count - shown);
}

static void report_cluster(const struct page *page)
{
    struct arena *arena = page->arena;
    const struct ticket *ticket = page->ticket;
    const struct cluster *cluster = ticket->cluster;
    int64_t partitions = 0;
    VEC_EACH (topic, &cluster->topics)
        partitions += (int64_t)topic->partitions.count;
    fputs("\n## Cluster\n", page->stream);
    MARKDOWN_HEADINGS(page->stream, "what", "value");
    MARKDOWN_ROW(page->stream, "cluster id", cluster->id ? markdown_name(arena, cluster->id) : "none");
    if (ticket->zookeeper)
        MARKDOWN_ROW(page->stream, "ZooKeeper", markdown_text(arena, ticket->zookeeper));
    MARKDOWN_ROW(page->stream, "size",
                 arena_printf(arena, "%s, %s, %s", counted(arena, (int64_t)cluster->brokers.count, "live broker"),
                              counted(arena, (int64_t)cluster->topics.count, "topic"),
                              counted(arena, partitions, "partition")));
    MARKDOWN_ROW(page->stream, "seen at", clock_text(arena, cluster->seen_at_ms));
    MARKDOWN_ROW(page->stream, "before", markdown_text(arena, ticket->diff->before));
    MARKDOWN_ROW(page->stream, "after", markdown_text(arena, ticket->diff->after));
    MARKDOWN_ROW(page->stream, "sizes from",
                 ticket->sizes_source ? markdown_text(arena, ticket->sizes_source) : "unknown");
}

static bool moves_disks(const struct page *page)
{
    return page->cost->disks && page->cost->disks->moves.count > 0;
}

static void report_summary(const struct page *page)
{
    struct arena *arena = page->arena;
    const struct plan_cost *cost = page->cost;
    if (cost->changed == 0) {
        fputs(moves_disks(page) ? "\nNo partition changes its brokers.\n" : "\nNo partition changes.\n", page->stream);
        return;
    }
    fprintf(page->stream, "\n%zu of %s change%s: %s copied (%s), %s dropped, %s changed.%s\n", cost->changed,
            counted(arena, (int64_t)cost->partitions, "partition"), cost->changed == 1 ? "s" : "",
            counted(arena, cost->copies, "replica"),
            cost->has_sizes ? bytes_text(arena, cost->bytes_copied) : "size unknown", number_text(arena, cost->drops),
            counted(arena, cost->leader_changes, "leader"),
            cost->has_all_topics ? "" : " These figures count only the chosen topics.");
    const char *across = across_racks_text(arena, cost);
    if (across)
        fprintf(page->stream, "\nBetween racks: %s.\n", across);
}

static void report_options(const struct page *page)
{
    struct arena *arena = page->arena;
    const struct pacing *pacing = &page->ticket->pacing;
    const char *throttle = pacing->throttle_high > 0
                               ? arena_printf(arena, "%s to %s", rate_text(arena, pacing->throttle_low),
                                              rate_text(arena, pacing->throttle_high))
                           : pacing->throttle == THROTTLE_OFF ? "off"
                                                              : rate_text(arena, pacing->throttle);
    fputs("\n## Options\n", page->stream);
    MARKDOWN_HEADINGS(page->stream, "option", "value");
    MARKDOWN_ROW(page->stream, "throttle for each broker", throttle);
    MARKDOWN_ROW(page->stream, "most partitions in a batch", number_text(arena, pacing->batch));
    MARKDOWN_ROW(page->stream, "most moves to or from one broker", number_text(arena, pacing->per_broker));
    if (pacing->limits_are_default)
        MARKDOWN_ROW(page->stream, "small copies and leader changes", "fill larger batches");
    MARKDOWN_ROW(page->stream, "pause between batches",
                 pacing->pause_ms ? duration_text(arena, pacing->pause_ms) : "none");
    if (page->ticket->guards.min_isr > 0)
        MARKDOWN_ROW(page->stream, "default minimum ISR", number_text(arena, page->ticket->guards.min_isr));
    if (page->ticket->command)
        fprintf(page->stream, "\nThis command carries it out:\n\n```sh\n%s\n```\n",
                text_printable(arena, page->ticket->command));
}

static const char *bar_cell(const struct page *page, struct usage usage, int64_t full)
{
    struct arena *arena = page->arena;
    bool bytes = page->cost->has_sizes;
    const char *bar = bar_text(arena, bytes ? usage.bytes : usage.replicas, full, BAR_WIDTH);
    return arena_printf(arena, "`%s%.*s` %s", bar, BAR_WIDTH - (int)strlen(bar), "..........",
                        bytes ? bytes_text(arena, usage.bytes) : number_text(arena, usage.replicas));
}

static void report_brokers(const struct page *page)
{
    struct arena *arena = page->arena;
    const struct plan_cost *cost = page->cost;
    bool racks = rack_heading(cost) != NULL, fill = false;
    int64_t full = 0;
    VEC_EACH (change, &cost->brokers) {
        int64_t peak = cost->has_sizes ? change->peak.bytes : change->peak.replicas;
        full = peak > full ? peak : full;
        fill |= change->peak_fill.capacity > 0;
    }
    fprintf(page->stream,
            "\n## Brokers\n\nThe bars show %s. At the peak a broker has all of its old and new replicas at once. No "
            "order of batches needs more.\n",
            cost->has_sizes ? "bytes" : "replicas");
    MARKDOWN_HEADINGS(page->stream, ">broker", racks ? "rack" : NULL, "before", "peak", "after",
                      fill ? ">disk at the peak" : NULL, cost->has_sizes ? ">replicas" : NULL, ">leaders");
    VEC_EACH (change, &cost->brokers) {
        const char *rack = change->broker && change->broker->rack ? markdown_name(arena, change->broker->rack) : "";
        const char *share = fill_text(arena, change->peak_fill);
        MARKDOWN_ROW(page->stream, arena_printf(arena, "%d%s", change->id, change->broker ? "" : " (down)"),
                     racks ? rack : NULL, bar_cell(page, change->before, full), bar_cell(page, change->peak, full),
                     bar_cell(page, change->after, full),
                     !fill   ? NULL
                     : share ? arena_printf(arena, "%s of %s", share, bytes_text(arena, change->peak_fill.capacity))
                             : "unknown",
                     cost->has_sizes ? arena_printf(arena, "%s to %s", number_text(arena, change->before.replicas),
                                                    number_text(arena, change->after.replicas))
                                     : NULL,
                     arena_printf(arena, "%s to %s", number_text(arena, change->before.leaders),
                                  number_text(arena, change->after.leaders)));
    }
    const char *unchecked = unchecked_space_text(arena, cost);
    if (unchecked)
        fprintf(page->stream, "\nNote that %s.\n", unchecked);
}

static void report_topics(const struct page *page)
{
    struct arena *arena = page->arena;
    const struct plan_review *review = &page->ticket->review;
    bool bytes = page->cost->has_sizes;
    if (review->topics.count == 0)
        return;
    fputs("\n## Topics\n", page->stream);
    MARKDOWN_HEADINGS(page->stream, "topic", ">partitions changed", ">replicas copied", bytes ? ">bytes copied" : NULL,
                      ">leaders changed");
    for (size_t i = 0; i < review->topics.count && i < MOST_LISTED; i++) {
        const struct topic_cost *topic = &review->topics.items[i];
        MARKDOWN_ROW(page->stream, markdown_name(arena, topic->name), number_text(arena, topic->partitions),
                     number_text(arena, topic->copies), bytes ? bytes_text(arena, topic->bytes_copied) : NULL,
                     number_text(arena, topic->leader_changes));
    }
    print_rest(page, review->topics.count, MOST_LISTED);
}

static void report_moves(const struct page *page)
{
    struct arena *arena = page->arena;
    const struct plan_review *review = &page->ticket->review;
    if (review->moves.count == 0)
        return;
    fputs("\n## Largest moves\n", page->stream);
    MARKDOWN_HEADINGS(page->stream, "partition", "before", "after", ">size", ">replicas copied");
    for (size_t i = 0; i < review->moves.count && i < MOST_MOVES; i++) {
        const struct move_cost *move = &review->moves.items[i];
        MARKDOWN_ROW(page->stream,
                     markdown_name(arena, arena_printf(arena, "%s-%d", move->change.topic, move->change.partition)),
                     brokers_text(arena, move->change.before), brokers_text(arena, move->change.after),
                     move->bytes == SIZE_UNKNOWN ? "unknown" : bytes_text(arena, move->bytes),
                     number_text(arena, move->copies));
    }
    print_rest(page, review->moves.count, MOST_MOVES);
}

static const char *config_cell(struct arena *arena, const char *key, const char *value)
{
    return markdown_text(arena, config_value_text(arena, config_shown_value(key, value)));
}

static void report_configs(const struct page *page)
{
    struct arena *arena = page->arena;
    const struct config_edits *edits = &page->ticket->diff->diff.configs;
    if (edits->count == 0)
        return;
    fputs("\n## Configs\n", page->stream);
    MARKDOWN_HEADINGS(page->stream, "config", "key", "before", "after");
    for (size_t i = 0; i < edits->count && i < MOST_LISTED; i++) {
        const struct config_edit *edit = &edits->items[i];
        MARKDOWN_ROW(page->stream, markdown_name(arena, edit->entity), markdown_name(arena, edit->key),
                     config_cell(arena, edit->key, edit->before), config_cell(arena, edit->key, edit->after));
    }
    print_rest(page, edits->count, MOST_LISTED);
}

static const char *name_list(struct arena *arena, const struct names *names)
{
    struct names shown = {0};
    VEC_EACH (name, names)
        VEC_PUSH(arena, &shown, shown.count < MOST_NAMED ? markdown_name(arena, *name) : "");
    return names_text(arena, &shown, MOST_NAMED);
}

static const char *partition_list(struct arena *arena, const struct plan *plan)
{
    struct names names = {0};
    VEC_EACH (move, plan)
        VEC_PUSH(arena, &names, move_name(arena, move));
    return name_list(arena, &names);
}

static void add_risk(struct arena *arena, struct names *risks, const char *risk, const char *list)
{
    if (*list)
        VEC_PUSH(arena, risks, arena_printf(arena, "%s: %s.", risk, list));
}

static void report_risks(const struct page *page)
{
    struct arena *arena = page->arena;
    const struct ticket *ticket = page->ticket;
    struct names risks = {0}, other_topics = {0};
    VEC_EACH (finding, &ticket->findings)
        VEC_PUSH(arena, &risks,
                 arena_printf(arena, "%s%s.", finding->refusal ? "**A run is refused now:** " : "Warning: ",
                              markdown_text(arena, finding->message)));
    VEC_EACH (change, &ticket->diff->diff.topics)
        VEC_PUSH(arena, &other_topics, change->topic);
    add_risk(arena, &risks,
             "These partitions have only one replica before or after the change, so they are offline whenever its "
             "broker is down",
             partition_list(arena, &ticket->review.lone));
    add_risk(arena, &risks,
             "These internal topics change, and consumer groups or transactions pause when one gets a new leader",
             name_list(arena, &ticket->review.internal_topics));
    add_risk(arena, &risks, "The size of these partitions is unknown, so they count as empty",
             partition_list(arena, &page->cost->unsized));
    add_risk(arena, &risks, "These topics were created, deleted or given more partitions, which no run undoes",
             name_list(arena, &other_topics));
    struct names access = {0};
    VEC_EACH (change, &ticket->diff->diff.access)
        VEC_PUSH(arena, &access, change->name);
    names_sort_unique(&access);
    add_risk(arena, &risks, "These ACLs, quotas and users differ too, and come back only with `--only`",
             name_list(arena, &access));
    if (page->cost->copies > 0 && !page->cost->has_sizes)
        VEC_PUSH(arena, &risks, "The sizes are unknown, so nothing shows that the copies fit on the disks.");
    if (page->cost->copies > 0 && ticket->pacing.throttle == THROTTLE_OFF)
        VEC_PUSH(arena, &risks,
                 "There is no throttle, so the copies can take all of the network from producers and consumers.");
    fputs("\n## Risks\n\n", page->stream);
    VEC_EACH (risk, &risks)
        fprintf(page->stream, "- %s\n", *risk);
    if (risks.count == 0)
        fputs("None was found.\n", page->stream);
}

static const char *batches_text(struct arena *arena, size_t count)
{
    return arena_printf(arena, "%zu batch%s", count, count == 1 ? "" : "es");
}

static void report_time(const struct page *page)
{
    struct arena *arena = page->arena;
    const struct plan_cost *cost = page->cost;
    const struct dry_run *dry_run = page->ticket->dry_run;
    fputs("\n## Batches and time\n\n", page->stream);
    if (dry_run)
        fprintf(page->stream, "- Copying takes %s. Changing the order and the leaders takes %s.\n",
                batches_text(arena, dry_run->copy_batches), batches_text(arena, dry_run->leader_batches));
    else
        fputs("- The batches are unknown, because a run is refused now.\n", page->stream);
    if (dry_run && dry_run->ending)
        fprintf(page->stream, "- The run would not simply finish: %s.\n", markdown_text(arena, dry_run->ending));
    if (cost->copies > 0 && cost->copy_ms >= 0)
        fprintf(page->stream, "- The copy needs at least %s at %s. It needs longer while producers write.\n",
                duration_text(arena, cost->copy_ms), rate_text(arena, cost->throttle));
    else if (cost->copies > 0)
        fprintf(page->stream, "- The time is unknown without %s.\n", cost->has_sizes ? "a throttle" : "the sizes");
    if (plan_cost_batches_matter(cost))
        fprintf(page->stream, "- The whole run takes about %s.\n", duration_text(arena, cost->run_ms));
    struct names choices = hand_over_texts(arena, cost);
    VEC_EACH (line, &choices)
        fprintf(page->stream, line == choices.items ? "- Note that %s:\n" : "  - %s\n", *line);
    int64_t batches = dry_run ? (int64_t)(dry_run->copy_batches + dry_run->leader_batches) : 0, pauses_ms;
    if (batches > 1 && !__builtin_mul_overflow(batches - 1, page->ticket->pacing.pause_ms, &pauses_ms) && pauses_ms > 0)
        fprintf(page->stream, "- The pauses add up to %s at most.\n", duration_text(arena, pauses_ms));
}

static void report_way_back(const struct page *page)
{
    struct arena *arena = page->arena;
    const struct ticket *ticket = page->ticket;
    fprintf(
        page->stream,
        "\n## The way back\n\nThe run records the present placement before it changes anything. While it runs, this "
        "stops it and turns back the moves in flight:\n\n```sh\n%s\n```\n\nThis brings back the whole placement, "
        "during the run or after it:\n\n```sh\n%s\n```\n\n",
        text_printable(arena, ticket->cancel_command), text_printable(arena, ticket->rollback_command));
    fprintf(page->stream,
            "After a complete run, that copies %s%s%s. If another run or a cancel came in between, give the id that "
            "`zkadmin runs` shows in place of `last`.\n",
            counted(arena, ticket->review.copies_back, "replica"),
            page->cost->has_sizes ? arena_printf(arena, " (%s)", bytes_text(arena, ticket->review.bytes_back)) : "",
            moves_disks(page) ? ", and moves each replica back to its disk" : "");
}

void report_ticket(FILE *stream, struct arena *arena, const struct ticket *ticket)
{
    const struct page page = {stream, arena, ticket, &ticket->diff->plan_cost};
    fputs("# Kafka partition reassignment\n", stream);
    report_summary(&page);
    report_cluster(&page);
    report_options(&page);
    report_brokers(&page);
    if (page.cost->disks)
        report_disks_markdown(stream, arena, page.cost->disks);
    report_failover_markdown(stream, arena, page.cost->failover);
    report_topics(&page);
    report_moves(&page);
    report_configs(&page);
    report_risks(&page);
    if (page.cost->changed > 0 || moves_disks(&page)) {
        report_time(&page);
        report_way_back(&page);
    }
}
