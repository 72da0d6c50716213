/* One program for both scripts. It is the one that it is called as, or else the one that its first argument names. */
#include "cli/out_of_memory.h"
#include "compat/tool.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static const struct script {
    const char *name;
    int (*run)(struct context *ctx, int argc, const char **argv);
} scripts[] = {
    {"kafka-reassign-partitions", reassign_main},
    {"kafka-preferred-replica-election", election_main},
};

static const struct script *find_script(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(scripts); i++)
        if (text_starts_with(basename(path), scripts[i].name))
            return &scripts[i];
    return NULL;
}

int main(int argc, const char **argv)
{
    if (argc > 1 && !find_script(argv[0]))
        argc--, argv++;
    const struct script *script = argc > 0 ? find_script(argv[0]) : NULL;
    if (!script) {
        fprintf(stderr, "call this program as %s or %s\n", scripts[0].name, scripts[1].name);
        return EXIT_FAILURE;
    }
    struct context ctx = {.arena = arena_new(), .command = script->name, .is_drop_in = true};
    context_init(&ctx);
    report_out_of_memory_by(&ctx, NULL);
    int code = script->run(&ctx, argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, "%s: cannot write to standard output: %s\n", ctx.command, strerror(errno));
        code = EXIT_FAILURE;
    }
    context_close(&ctx);
    return code;
}
