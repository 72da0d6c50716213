#include "report/suggestions.h"

#include "base/text.h"

#define COMMAND_START "`zkadmin "

/* The others are named as examples, work on files, or end in a command of the operator's own. */
static const char *const on_the_cluster[] = {"cancel", "check",    "elect", "rebalance",    "resume",
                                             "runs",   "rollback", "watch", "safe-to-stop", "throttle"};

static bool needs_connection(const char *command)
{
    size_t length = strcspn(command, " ");
    for (size_t i = 0; i < COUNT_OF(on_the_cluster); i++)
        if (strlen(on_the_cluster[i]) == length && text_starts_with(command, on_the_cluster[i]))
            return !strstr(command, " --help") && !strstr(command, " --snapshot") && !strstr(command, " --zookeeper");
    return false;
}

const char *complete_suggestions(struct arena *arena, const char *text, const char *connection_words)
{
    if (!text || !connection_words || !*connection_words)
        return text;
    struct text completed = {0};
    for (const char *start, *end; (start = strstr(text, COMMAND_START)) && (end = strchr(start + 1, '`'));
         text = end + 1) {
        start += strlen(COMMAND_START);
        const char *command = arena_strndup(arena, start, (size_t)(end - start));
        /* A backtick in the words themselves ends the command too early, so look beyond it. */
        const char *present = strstr(start, connection_words);
        bool lacks_them = needs_connection(command) && !(present && present < end);
        text_printf(arena, &completed, "%.*s%s`", (int)(end - text), text, lacks_them ? connection_words : "");
    }
    text_printf(arena, &completed, "%s", text);
    return text_string(&completed);
}
