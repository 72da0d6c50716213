#include "cli/help.h"

#include "auth/bundle.h"
#include "cli/options/option_table.h"
#include "report/screen.h"

#include <ctype.h>

enum { OPTION_COLUMN = 28, COMMAND_COLUMN = 20 };

static void print_rest_of_row(FILE *stream, int printed, int column, const char *help)
{
    fprintf(stream, "%*s  %s\n", printed < column ? column - printed : 0, "", help);
}

static void print_options(FILE *stream, const char *heading, option_set options)
{
    if (options)
        fprintf(stream, "\n%s:\n", heading);
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        const struct option_row *row = &option_table[id];
        if (!(options & option_bit(id)))
            continue;
        int printed =
            row->letter ? fprintf(stream, "  -%c, --%s", row->letter, row->name) : fprintf(stream, "  --%s", row->name);
        printed += row->value ? fprintf(stream, " %s", row->value) : 0;
        print_rest_of_row(stream, printed, OPTION_COLUMN, row->help);
    }
}

static void print_overview(FILE *stream)
{
    fputs("Usage: zkadmin COMMAND [OPTIONS]\n\n"
          "Rebalance, track, restore and check a Kafka cluster through its ZooKeeper.\n",
          stream);
    print_options(stream, "Options for every command", COMMON_OPTIONS);
    fputs("\nCommands:\n", stream);
    for (const struct command *command = command_table; command < command_table + command_count; command++) {
        int printed = fprintf(stream, "  %s %s", command->name, command->arguments);
        print_rest_of_row(stream, printed, COMMAND_COLUMN, command->summary);
    }
    fputs("\nExample:\n  zkadmin describe --zookeeper zk1:2181,zk2:2181/kafka\n\n"
          "A file named - is standard input.\n`zkadmin COMMAND --help` shows a command's own options.\n",
          stream);
}

/* The options that all commands share come first, so that what was asked for stays on the screen. */
void print_help(const struct command *command)
{
    FILE *stream = screen(stdout);
    if (!command) {
        print_overview(stream);
        return;
    }
    fprintf(stream, "Usage: zkadmin %s %s%s[OPTIONS]%s%s\n\n%c%s.\n", command->name, command->arguments,
            *command->arguments ? " " : "", command->trailer ? " -- " : "", command->trailer ? command->trailer : "",
            toupper(command->summary[0]), command->summary + 1);
    print_options(stream, "Options for every command", COMMON_OPTIONS);
    print_options(stream, "Options", command->options & ~COMMON_OPTIONS);
    fprintf(screen_verbatim(stream), "\nExample:\n  zkadmin %s\n", command->example);
}

void print_version(void)
{
    fprintf(screen(stdout), "zkadmin %s\nauthentication: digest%s\nTLS: %s\n", ZKADMIN_VERSION,
            zk_has_sasl ? ", SASL" : " (SASL is not built in)",
            zk_has_tls ? "built in" : "through a tunnel (not built in)");
    fprintf(screen(stdout), "Kerberos: %s\n", zk_has_own_client ? "built in" : "to the brokers only");
    if (zk_has_own_client)
        fprintf(screen(stdout), "bundled: ZooKeeper's C client %s%s%s\n", zk_client_version,
                *bundled_libraries ? ", " : "", bundled_libraries);
}
