#include "cli/options/command_line.h"

#include "base/utf8.h"
#include "cli/options/option_table.h"
#include "cli/options/settings.h"
#include "format/values/spelling.h"

#include <ctype.h>
#include <popt.h>
#include <string.h>

/* The command line as text. Reading goes on past a mistake, to learn the command and the form of its output. */
struct words {
    const char *values[OPTION_COUNT];
    option_set given;
    struct names plain;
    const char *bad_option; /* the first that popt refused */
    int bad_code;
    option_set repeated;
};

static const struct {
    enum option_id id;
    option_set others;
} clashes[] = {
    {OPT_SNAPSHOT, OPTION(ZOOKEEPER) | OPTION(YES) | OPTION(DRY_RUN)},
    {OPT_LEADERS_ONLY, OPTION(DISKS) | OPTION(MAX_BYTES)},
    {OPT_REPAIR, OPTION(DRAIN) | OPTION(REPLACE) | OPTION(DEMOTE) | OPTION(RF) | OPTION(LEADERS_ONLY) |
                     OPTION(EVEN_TOPICS) | OPTION(DISKS)},
    {OPT_DISKS_OF, OPTION(BROKERS) | OPTION(DRAIN) | OPTION(REPLACE) | OPTION(REPAIR) | OPTION(DEMOTE) |
                       OPTION(RELEASE) | OPTION(RF) | OPTION(LEADERS_ONLY) | OPTION(EVEN_TOPICS)},
    {OPT_COPY_WITHIN_RACKS, OPTION(IGNORE_RACKS)},
    {OPT_HISTORY, OPTION(OVER)},
    {OPT_BY, OPTION(BROKER) | OPTION(UNHEALTHY) | OPTION(PARTITIONS)},
    {OPT_AUDIT, OPTION(KRAFT)},
    {OPT_CONTROLLER, OPTION(UNCLEAN) | TOPIC_CHOICE | OPTION(EXCLUDE) | OPTION(PARTITIONS) | OPTION(BATCH) |
                         OPTION(PER_BROKER) | OPTION(PAUSE)},
    {OPT_UNCLEAN, OPTION(BATCH) | OPTION(PER_BROKER) | OPTION(PAUSE)},
    {OPT_RETENTION, OPTION(PARTITIONS)}, /* retention is a config of the whole topic */
    {OPT_JSON, OPTION(PROMETHEUS) | OPTION(MARKDOWN)},
    {OPT_OUTPUT, OPTION(DIR)},
    {OPT_DATA_DIR, OPTION(ZOOKEEPER)},
    {OPT_OVERWRITE, OPTION(MISSING_ONLY)},
    {OPT_END_HOLD, OPTION(INVENTORY) | OPTION(OVERWRITE) | OPTION(MISSING_ONLY) | OPTION(STALE_BROKERS) |
                       OPTION(BROKERS) | OPTION(DRAIN) | OPTION(ONLY)},
    {OPT_LEADERS_ONLY, OPTION(DRAIN) | OPTION(REPLACE) | OPTION(RF)},
};

static const struct {
    enum option_id id;
    option_set any_of;
    const char *reason;
    option_set waived_for; /* the commands that take one of these */
} needs[] = {
    {OPT_KEEP, OPTION(DIR), "only a directory of snapshots can be rotated", 0},
    {OPT_AT, OPTION(DATA_DIR), "only ZooKeeper's own files record the past", 0},
    {OPT_CHROOT, OPTION(DATA_DIR), "for a live ZooKeeper, end its address with the chroot", 0},
    {OPT_RETENTION, TOPIC_CHOICE, "it deletes messages for good, so name the topics that may lose them", 0},
    {OPT_RETENTION, OPTION(ALLOW_DATA_LOSS), "it deletes messages for good", 0},
    {OPT_UNCLEAN, TOPIC_CHOICE | OPTION(PARTITIONS), "it loses messages for good, so name what may lose them", 0},
    {OPT_ALLOW_DATA_LOSS, OPTION(RETENTION) | OPTION(UNCLEAN) | OPTION(CONTROLLER), "nothing else deletes messages",
     OPTION(ALLOW_DOWNTIME) | OPTION(OVERWRITE)},
};

static void note_option(struct arena *arena, struct words *words, enum option_id id, const char *value)
{
    if (!(words->given & option_bit(id)))
        words->values[id] = arena_strdup(arena, value ? value : "");
    else if (option_table[id].traits & REPEATABLE)
        words->values[id] =
            arena_printf(arena, "%s%c%s", words->values[id], option_table[id].traits & NAMES_PATH ? '\n' : ',', value);
    else if (option_table[id].value)
        words->repeated |= option_bit(id);
    words->given |= option_bit(id);
}

static struct words read_words(struct arena *arena, int argc, const char **argv)
{
    struct poptOption table[OPTION_COUNT + 1] = {0};
    for (int id = 0; id < OPTION_COUNT; id++)
        table[id] = (struct poptOption){.longName = option_table[id].name,
                                        .shortName = option_table[id].letter,
                                        .argInfo = option_table[id].value ? POPT_ARG_STRING : POPT_ARG_NONE,
                                        .val = id + 1};
    /* With either of these, popt would take the options after the command for plain arguments. */
    unsetenv("POSIXLY_CORRECT");
    unsetenv("POSIX_ME_HARDER");

    struct words words = {0};
    poptContext popt = poptGetContext(NULL, argc, argv, table, POPT_CONTEXT_NO_EXEC);
    for (int code; (code = poptGetNextOpt(popt)) != -1;) {
        char *value = poptGetOptArg(popt);
        if (code > 0) {
            note_option(arena, &words, (enum option_id)(code - 1), value);
        } else if (!words.bad_option) {
            words.bad_option = arena_strdup(arena, poptBadOption(popt, POPT_BADOPTION_NOALIAS));
            words.bad_code = code;
        }
        free(value);
    }
    for (const char *word; (word = poptGetArg(popt));)
        VEC_PUSH(arena, &words.plain, arena_strdup(arena, word));
    poptFreeContext(popt);
    return words;
}

static enum option_id first_of(option_set set)
{
    return (enum option_id)((uint64_t)set ? __builtin_ctzll((uint64_t)set)
                                          : 64 + __builtin_ctzll((uint64_t)(set >> 64)));
}

static const char *option_list(struct arena *arena, option_set set)
{
    struct text list = {0};
    for (; set; set &= set - 1)
        text_printf(arena, &list, "%s--%s", list.count ? " or " : "", option_table[first_of(set)].name);
    return text_string(&list);
}

static bool see_help(struct context *ctx)
{
    return error_hint(&ctx->err, "see `zkadmin %s%s--help`", ctx->command ? ctx->command : "", ctx->command ? " " : "");
}

static bool unknown_option(struct context *ctx, const char *word, const struct command *command)
{
    /* What follows the = may be a secret that was meant for another tool. */
    const char *typed = arena_strndup(ctx->arena, word, strcspn(word, "="));
    const char *name = typed + strspn(typed, "-");
    error_set(&ctx->err, ERR_INPUT, "unknown option %s", typed);
    if (text_equal(name, "bootstrap-server"))
        return error_hint(&ctx->err, "zkadmin finds the brokers in ZooKeeper: give --zookeeper HOST:PORT/CHROOT");
    struct names known = {0};
    for (enum option_id id = 0; id < OPTION_COUNT; id++)
        if (!command || command->options & option_bit(id))
            VEC_PUSH(ctx->arena, &known, option_table[id].name);
    const char *nearest = command_named(name) ? NULL : nearest_word(name, known.items, known.count);
    if (command_named(name))
        return error_hint(&ctx->err, "did you mean the command `zkadmin %s`?", name);
    return nearest ? error_hint(&ctx->err, "did you mean --%s?", nearest) : see_help(ctx);
}

static bool check_options_read(struct context *ctx, const struct words *words, const struct command *command)
{
    if (words->bad_code == POPT_ERROR_BADOPT)
        return unknown_option(ctx, words->bad_option, command);
    if (words->bad_option) {
        error_set(&ctx->err, ERR_INPUT, "%s: %s", words->bad_option,
                  words->bad_code == POPT_ERROR_NOARG ? "it needs a value" : poptStrerror(words->bad_code));
        return see_help(ctx);
    }
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        const char *value = words->values[id];
        bool swallowed = value && text_starts_with(value, "--") &&
                         option_named(arena_strndup(ctx->arena, value + 2, strcspn(value + 2, "="))) != OPTION_COUNT;
        if (swallowed) {
            error_set(&ctx->err, ERR_INPUT, "--%s: it needs a value, but the option %s follows it",
                      option_table[id].name, value);
            return error_hint(&ctx->err, "give it %s; is a shell variable empty?", option_table[id].value);
        }
    }
    if (words->repeated) {
        error_set(&ctx->err, ERR_INPUT, "--%s is given more than once", option_table[first_of(words->repeated)].name);
        return error_hint(&ctx->err, "give it once; a list takes commas");
    }
    return true;
}

/* popt would read -topics as -t opics, and put the next plain argument in the place of !#:+ in a value. */
static bool check_popt_traps(struct context *ctx, int argc, const char **argv, const struct command *command)
{
    for (int i = 1; i < argc; i++) {
        if (text_starts_with(argv[i], "-t") && islower((unsigned char)argv[i][2]))
            return unknown_option(ctx, argv[i], command);
        if (strstr(argv[i], "!#:+")) {
            error_set(&ctx->err, ERR_INPUT, "%s: an argument cannot hold the characters !#:+ in a row", argv[i]);
            return error_hint(&ctx->err, "rename the file, or write the pattern another way");
        }
    }
    return true;
}

static bool unknown_command(struct context *ctx, const char *word)
{
    if (!word) {
        error_set(&ctx->err, ERR_INPUT, "no command is given");
        return see_help(ctx);
    }
    error_set(&ctx->err, ERR_INPUT, "unknown command \"%s\"", word);
    struct names known = {0};
    for (size_t i = 0; i < command_count; i++)
        VEC_PUSH(ctx->arena, &known, command_table[i].name);
    const char *nearest = nearest_word(word, known.items, known.count);
    return nearest ? error_hint(&ctx->err, "did you mean `zkadmin %s`?", nearest) : see_help(ctx);
}

static bool check_no_stray(struct context *ctx, option_set given, const struct command *command)
{
    if (!(given & ~command->options))
        return true;
    enum option_id stray = first_of(given & ~command->options);
    struct names takers = {0};
    for (size_t i = 0; i < command_count; i++)
        if (command_table[i].options & option_bit(stray))
            VEC_PUSH(ctx->arena, &takers, command_table[i].name);
    error_set(&ctx->err, ERR_INPUT, "%s does not take --%s", command->name, option_table[stray].name);
    return error_hint(&ctx->err, "it is for %s; see `zkadmin %s --help`",
                      names_text(ctx->arena, &takers, command_count), command->name);
}

static bool check_combinations(struct context *ctx, option_set given, const struct command *command)
{
    for (size_t i = 0; i < COUNT_OF(clashes); i++) {
        if (given & option_bit(clashes[i].id) && given & clashes[i].others) {
            error_set(&ctx->err, ERR_INPUT, "--%s and --%s contradict each other", option_table[clashes[i].id].name,
                      option_table[first_of(given & clashes[i].others)].name);
            return error_hint(&ctx->err, "leave one of them out");
        }
    }
    for (size_t i = 0; i < COUNT_OF(needs); i++) {
        if (given & option_bit(needs[i].id) && !(given & needs[i].any_of) &&
            !(command->options & needs[i].waived_for)) {
            error_set(&ctx->err, ERR_INPUT, "--%s needs %s", option_table[needs[i].id].name,
                      option_list(ctx->arena, needs[i].any_of & command->options));
            return error_hint(&ctx->err, "%s", needs[i].reason);
        }
    }
    return true;
}

static bool check_arguments(struct context *ctx, const struct words *words, const struct command *command)
{
    const struct names *arguments = &ctx->arguments;
    if (arguments->count < command->least || arguments->count > command->most) {
        if (arguments->count < command->least)
            error_set(&ctx->err, ERR_INPUT, "%s needs an argument: %s", command->name, command->arguments);
        else
            error_set(&ctx->err, ERR_INPUT, "%s: unexpected argument \"%s\"", command->name,
                      arguments->items[command->most]);
        return error_hint(&ctx->err, "usage: zkadmin %s %s%s[OPTIONS], where a list takes commas and no spaces",
                          command->name, command->arguments, *command->arguments ? " " : "");
    }
    size_t from_stdin = 0;
    VEC_EACH (argument, arguments)
        from_stdin += text_equal(*argument, "-");
    for (enum option_id id = 0; id < OPTION_COUNT; id++)
        from_stdin += option_table[id].traits & READS_FILE && text_equal(words->values[id], "-");
    if (from_stdin <= 1)
        return true;
    error_set(&ctx->err, ERR_INPUT, "standard input (-) is named more than once");
    return error_hint(&ctx->err, "save one of the inputs to a file");
}

/* It holds no secret: no option takes one, and a line with an unknown option or with a password in its address is
 * refused. Every transaction of a run writes it, so a long one is cut. */
static const char *line_to_record(struct arena *arena, int argc, const char **argv)
{
    enum { MOST_BYTES = 2000 };
    struct text line = {0};
    text_printf(arena, &line, "zkadmin");
    for (int i = 1; i < argc; i++)
        text_printf(arena, &line, " %s", text_shell_word(arena, argv[i]));
    if (line.count <= MOST_BYTES)
        return line.items;
    return arena_printf(arena, "%.*s... (cut short)", (int)utf8_valid_length(line.items, MOST_BYTES), line.items);
}

/* For a command with a trailer, takes the words after -- off the line. They are no options of ours, whatever they look
 * like. */
static struct names take_trailer(struct arena *arena, int *argc, const char **argv)
{
    int dashes = 1;
    while (dashes < *argc && !text_equal(argv[dashes], "--"))
        dashes++;
    struct names trailer = {0};
    if (dashes >= *argc)
        return trailer;
    struct names plain = read_words(arena, dashes, argv).plain;
    const struct command *command = command_named(plain.count > 0 ? plain.items[0] : NULL);
    if (!command || !command->trailer)
        return trailer;
    for (int i = dashes + 1; i < *argc; i++)
        VEC_PUSH(arena, &trailer, argv[i]);
    *argc = dashes;
    return trailer;
}

static bool check_trailer(struct context *ctx, const struct command *command)
{
    const struct names *trailer = &ctx->options.restart_command;
    if (!command->trailer || (trailer->count > 0 && *trailer->items[0] && *trailer->items[0] != '-'))
        return true;
    error_set(&ctx->err, ERR_INPUT, "%s needs the command that restarts one broker, after --", command->name);
    return error_hint(&ctx->err, "zkadmin's own options come before the --, as in: zkadmin %s", command->example);
}

bool command_line_parse(struct context *ctx, int argc, const char **argv, const struct command **command)
{
    context_init(ctx);
    struct names trailer = take_trailer(ctx->arena, &argc, argv);
    struct words words = read_words(ctx->arena, argc, argv);
    if (words.plain.count > 0 && text_equal(words.plain.items[0], "help")) {
        words.given |= OPTION(HELP);
        words.plain = (struct names){words.plain.items + 1, words.plain.count - 1, 0};
    }
    const char *name = words.plain.count > 0 ? words.plain.items[0] : NULL;
    *command = command_named(name);
    ctx->command = *command ? (*command)->name : NULL;
    for (size_t i = 1; i < words.plain.count; i++)
        VEC_PUSH(ctx->arena, &ctx->arguments, words.plain.items[i]);

    /* Even a usage error is reported in the form that was asked for. */
    const char *output = words.values[OPT_OUTPUT];
    ctx->options = (struct options){.given = words.given,
                                    .restart_command = trailer,
                                    .command_line = line_to_record(ctx->arena, argc, argv),
                                    .json = words.given & OPTION(JSON),
                                    .prometheus = words.given & OPTION(PROMETHEUS),
                                    .output = output && *output && !text_starts_with(output, "--") ? output : NULL};
    if (words.given & (OPTION(HELP) | OPTION(VERSION)) && (*command || !name))
        return true;
    if (!check_popt_traps(ctx, argc, argv, *command) || !check_options_read(ctx, &words, *command))
        return false;
    if (!*command)
        return unknown_command(ctx, name);
    if (!check_no_stray(ctx, words.given, *command) || !check_combinations(ctx, words.given, *command) ||
        !check_trailer(ctx, *command) || !check_arguments(ctx, &words, *command) ||
        !settings_apply(ctx, words.values, (*command)->options))
        return false;
    context_take_options(
        ctx, (struct command_policy){.writes = (*command)->options & OPTION(YES), .asks = (*command)->asks});
    return true;
}
