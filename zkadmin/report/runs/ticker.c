#include "report/runs/ticker.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "base/wrap.h"
#include "report/screen.h"
#include "report/suggestions.h"

#include <string.h>

enum { BAR_WIDTH = 20, LINE_EVERY_MS = 5 * 1000, SIGN_OF_LIFE_MS = 5 * 60 * 1000 };

#define ERASE_LINE "\r\033[K"

static void print_line(struct ticker *ticker, const char *text)
{
    text = text_printable(ticker->scratch, complete_suggestions(ticker->scratch, text, ticker->connection_words));
    if (ticker->redraws)
        fprintf(ticker->stream, ERASE_LINE "%s\n%s", wrap_line(ticker->scratch, text, screen_columns(ticker->stream)),
                ticker->bar);
    else
        fprintf(screen(ticker->stream), "%s %s\n", clock_text(ticker->scratch, clock_wall_ms()), text);
}

static void on_event(void *context, const char *text)
{
    struct ticker *ticker = context;
    if (!ticker->quiet)
        print_line(ticker, text);
    arena_reset(ticker->scratch);
}

static const char *counts_text(struct arena *arena, const struct status *status)
{
    return arena_printf(arena, "%zu of %zu done, %zu in flight", status->done, status->total, status->in_flight);
}

static const char *copied_text(struct arena *arena, const struct status *status)
{
    if (status->bytes_total <= 0)
        return "";
    return arena_printf(arena, "%s of %s%s%s", bytes_text(arena, status->bytes_done),
                        bytes_text(arena, status->bytes_total), status->bytes_per_second > 0 ? ", " : "",
                        status->bytes_per_second > 0 ? rate_text(arena, status->bytes_per_second) : "");
}

const char *time_left_text(struct arena *arena, int64_t left_ms)
{
    return left_ms < 0 ? ""
                       : arena_printf(arena, ", about %s left",
                                      duration_text(arena, left_ms - left_ms % SECOND_MS + SECOND_MS));
}

/* Only what is done is filled. One cell shows that more is on its way. */
static const char *bar_text(struct arena *arena, const struct status *status, size_t width)
{
    double share = status->bytes_total > 0 ? (double)status->bytes_done / (double)status->bytes_total
                                           : (double)status->done / (double)status->total;
    size_t filled = (size_t)(share * (double)width);
    if (filled >= width && status->done < status->total)
        filled = width - 1;
    char *cells = ARENA_NEW(arena, char, width + 1);
    for (size_t i = 0; i < width; i++)
        cells[i] = (char)(i < filled ? '#' : i == filled && status->in_flight > 0 ? '>' : '.');
    return arena_printf(arena, " [%s]", cells);
}

const char *progress_line(struct arena *arena, const struct status *status, size_t columns)
{
    const char *copied = copied_text(arena, status), *comma = *copied ? ", " : "";
    const char *whole = arena_printf(arena, "%s%s%s", counts_text(arena, status), comma, copied);
    const char *brief = arena_printf(arena, "%zu/%zu%s%s", status->done, status->total, comma, copied);
    const char *least = *copied ? copied : brief, *left = time_left_text(arena, status->left_ms);
    const struct {
        size_t bar_width;
        const char *facts;
    } forms[] = {
        {BAR_WIDTH, whole}, {BAR_WIDTH / 2, whole}, {BAR_WIDTH / 2, brief}, {BAR_WIDTH / 2, least}, {0, least}};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        const char *bar = forms[i].bar_width ? bar_text(arena, status, forms[i].bar_width) : "";
        const char *line = arena_printf(arena, "%s%s %s%s", status->activity, bar, forms[i].facts, left);
        if (strlen(line) <= columns)
            return line;
    }
    const char *line = arena_printf(arena, "%zu/%zu%s", status->done, status->total, left);
    return arena_printf(arena, "%.*s", (int)columns, *left && strlen(line) > columns ? left + strlen(", ") : line);
}

static void draw_bar(struct ticker *ticker, const struct status *status)
{
    /* A line that wraps could not be erased. */
    size_t columns = screen_columns(ticker->stream);
    snprintf(ticker->bar, sizeof ticker->bar, "%s",
             progress_line(ticker->scratch, status, (columns ? columns : USUAL_COLUMNS) - 1));
    fprintf(ticker->stream, ERASE_LINE "%s", ticker->bar);
}

/* Bytes change all the time, so the longer a run lasts, the less often they alone are worth a line. */
static bool is_worth_a_line(const struct ticker *ticker, const struct status *status, const char *counts, int64_t now)
{
    int64_t silence_ms = now - ticker->line_ms;
    if (strcmp(counts, ticker->counts) != 0)
        return silence_ms >= LINE_EVERY_MS || !text_starts_with(ticker->counts, status->activity) ||
               status->done == status->total;
    if (status->bytes_done != ticker->bytes_done)
        return silence_ms >= MINUTE_MS || (silence_ms >= LINE_EVERY_MS && silence_ms >= (now - ticker->began_ms) / 30);
    return silence_ms >= SIGN_OF_LIFE_MS;
}

static void print_counts(struct ticker *ticker, const struct status *status)
{
    struct arena *arena = ticker->scratch;
    const char *counts = arena_printf(arena, "%s: %s", status->activity, counts_text(arena, status));
    int64_t now = clock_steady_ms();
    if (!is_worth_a_line(ticker, status, counts, now))
        return;
    const char *copied = copied_text(arena, status);
    print_line(ticker, arena_printf(arena, "%s%s%s%s", counts, *copied ? ", " : "", copied,
                                    time_left_text(arena, status->left_ms)));
    snprintf(ticker->counts, sizeof ticker->counts, "%s", counts);
    ticker->bytes_done = status->bytes_done;
    ticker->line_ms = now;
    ticker->began_ms = ticker->began_ms ? ticker->began_ms : now;
}

static void on_status(void *context, const struct status *status)
{
    struct ticker *ticker = context;
    const char *obstacle = status->obstacle ? status->obstacle : "";
    if (!ticker->quiet && status->total > 0)
        (ticker->redraws ? draw_bar : print_counts)(ticker, status);
    if (*obstacle && !(ticker->quiet && status->obstacle_is_routine) &&
        strncmp(obstacle, ticker->obstacle, sizeof ticker->obstacle - 1) != 0)
        print_line(ticker, obstacle);
    snprintf(ticker->obstacle, sizeof ticker->obstacle, "%s", obstacle);
    arena_reset(ticker->scratch);
}

struct observer ticker_observer(struct ticker *ticker)
{
    return (struct observer){on_event, on_status, ticker};
}

void ticker_finish(struct ticker *ticker)
{
    if (ticker->bar[0])
        fputc('\n', ticker->stream);
    ticker->bar[0] = '\0';
}
