#include "report/screen.h"

#include "base/text.h"
#include "base/wrap.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* Like the standard streams behind them, they last as long as the process. */
static struct screen {
    FILE *stream, *terminal;
    struct arena *arena; /* holds the line that is not complete yet */
    struct text line;
} screens[2];

static ssize_t write_lines(void *cookie, const char *bytes, size_t length)
{
    struct screen *self = cookie;
    const char *end = bytes + length;
    for (const char *newline; (newline = memchr(bytes, '\n', (size_t)(end - bytes))); bytes = newline + 1) {
        text_append(self->arena, &self->line, bytes, (size_t)(newline - bytes));
        fprintf(self->terminal, "%s\n", wrap_line(self->arena, self->line.items, screen_columns(self->terminal)));
        self->line = (struct text){0};
        arena_reset(self->arena);
    }
    text_append(self->arena, &self->line, bytes, (size_t)(end - bytes));
    return (ssize_t)length;
}

FILE *screen(FILE *stream)
{
    if ((stream != stdout && stream != stderr) || screen_columns(stream) == 0)
        return stream;
    struct screen *self = &screens[stream == stderr];
    if (!self->stream) {
        self->stream = fopencookie(self, "w", (cookie_io_functions_t){.write = write_lines});
        if (!self->stream)
            return stream;
        setvbuf(self->stream, NULL, _IONBF, 0);
        self->terminal = stream;
        self->arena = arena_new();
    }
    return self->stream;
}

FILE *screen_verbatim(FILE *stream)
{
    for (size_t i = 0; i < COUNT_OF(screens); i++)
        if (screens[i].stream == stream)
            return screens[i].terminal;
    return stream;
}

size_t screen_columns(FILE *stream)
{
    int descriptor = fileno(screen_verbatim(stream));
    struct winsize size = {0};
    if (!isatty(descriptor))
        return 0;
    return ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : USUAL_COLUMNS;
}
