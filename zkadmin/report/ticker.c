#include "report/ticker.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"

#include <string.h>
#include <sys/ioctl.h>

enum { BAR_WIDTH = 20, USUAL_COLUMNS = 80, LINE_EVERY_MS = 5 * 1000, SIGN_OF_LIFE_MS = 5 * 60 * 1000 };

#define ERASE_LINE "\r\033[K"

static void print_line(struct ticker *ticker, const char *text)
{
    text = text_printable(ticker->scratch, text);
    if (ticker->redraws)
        fprintf(ticker->stream, ERASE_LINE "%s\n%s", text, ticker->bar);
    else
        fprintf(ticker->stream, "%s %s\n", clock_text(ticker->scratch, clock_wall_ms()), text);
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
    struct text text = {0};
    text_printf(arena, &text, "%zu of %zu done, %zu in flight", status->done, status->total, status->in_flight);
    if (status->bytes_total > 0)
        text_printf(arena, &text, ", %s of %s", bytes_text(arena, status->bytes_done),
                    bytes_text(arena, status->bytes_total));
    return text.items;
}

static const char *time_left_text(struct arena *arena, const struct status *status)
{
    return status->left_ms < 0
               ? ""
               : arena_printf(arena, ", about %s left",
                              duration_text(arena, status->left_ms - status->left_ms % SECOND_MS + SECOND_MS));
}

static void draw_bar(struct ticker *ticker, const struct status *status, const char *counts)
{
    char cells[BAR_WIDTH + 1] = {0};
    for (size_t i = 0; i < BAR_WIDTH; i++) {
        size_t partition = i * status->total / BAR_WIDTH;
        cells[i] = (char)(partition < status->done ? '#' : partition < status->done + status->in_flight ? '>' : '.');
    }
    /* A line that wraps could not be erased. */
    struct winsize size = {0};
    size_t columns =
        ioctl(fileno(ticker->stream), TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : USUAL_COLUMNS;
    const char *bar = arena_printf(ticker->scratch, "%s [%s] %s%s", status->activity, cells, counts,
                                   time_left_text(ticker->scratch, status));
    snprintf(ticker->bar, columns < sizeof ticker->bar ? columns : sizeof ticker->bar, "%s", bar);
    fprintf(ticker->stream, ERASE_LINE "%s", ticker->bar);
}

static void print_counts(struct ticker *ticker, const struct status *status, const char *counts)
{
    counts = arena_printf(ticker->scratch, "%s: %s", status->activity, counts);
    bool news = strcmp(counts, ticker->counts) != 0;
    bool milestone = !text_starts_with(ticker->counts, status->activity) || status->done == status->total;
    int64_t silence_ms = clock_steady_ms() - ticker->line_ms;
    if (!(news && (milestone || silence_ms >= LINE_EVERY_MS)) && silence_ms < SIGN_OF_LIFE_MS)
        return;
    print_line(ticker, arena_printf(ticker->scratch, "%s%s", counts, time_left_text(ticker->scratch, status)));
    snprintf(ticker->counts, sizeof ticker->counts, "%s", counts);
    ticker->line_ms = clock_steady_ms();
}

static void on_status(void *context, const struct status *status)
{
    struct ticker *ticker = context;
    const char *obstacle = status->obstacle ? status->obstacle : "";
    if (!ticker->quiet && status->total > 0)
        (ticker->redraws ? draw_bar : print_counts)(ticker, status, counts_text(ticker->scratch, status));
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
