#include "cli/help.h"

#include "auth/bundle.h"
#include "cli/options/option_table.h"
#include "report/screen.h"

#include <ctype.h>

enum { NAME_COLUMN = 28 };

static void print_rest_of_row(int printed, const char *help)
{
    fprintf(screen(stdout), "%*s  %s\n", printed < NAME_COLUMN ? NAME_COLUMN - printed : 0, "", help);
}

static void print_options(const char *heading, option_set options)
{
    if (options)
        fprintf(screen(stdout), "\n%s:\n", heading);
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        const struct option_row *row = &option_table[id];
        if (!(options & option_bit(id)))
            continue;
        int printed = row->letter ? fprintf(screen(stdout), "  -%c, --%s", row->letter, row->name)
                                  : fprintf(screen(stdout), "  --%s", row->name);
        print_rest_of_row(printed + (row->value ? fprintf(screen(stdout), " %s", row->value) : 0), row->help);
    }
}

static void print_overview(void)
{
    fputs("Usage: zkadmin COMMAND [OPTIONS]\n\n"
          "Rebalance, track, restore and check a Kafka cluster through its ZooKeeper.\n\nCommands:\n",
          screen(stdout));
    for (const struct command *command = command_table; command < command_table + command_count; command++)
        print_rest_of_row(fprintf(screen(stdout), "  %s %s", command->name, command->arguments), command->summary);
    print_options("Options for every command", COMMON_OPTIONS);
    fputs("\nExample:\n  zkadmin describe --zookeeper zk1:2181,zk2:2181/kafka\n\n"
          "`zkadmin COMMAND --help` shows a command's own options. A file named - is standard input.\n",
          screen(stdout));
}

void print_help(const struct command *command)
{
    if (!command) {
        print_overview();
        return;
    }
    fprintf(screen(stdout), "Usage: zkadmin %s %s%s[OPTIONS]%s%s\n\n%c%s.\n", command->name, command->arguments,
            *command->arguments ? " " : "", command->trailer ? " -- " : "", command->trailer ? command->trailer : "",
            toupper(command->summary[0]), command->summary + 1);
    print_options("Options", command->options & ~COMMON_OPTIONS);
    print_options("Options for every command", COMMON_OPTIONS);
    printf("\nExample:\n  zkadmin %s\n", command->example);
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
