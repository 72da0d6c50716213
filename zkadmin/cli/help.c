#include "cli/help.h"

#include "auth/bundle.h"
#include "cli/options/option_table.h"

#include <ctype.h>

enum { NAME_COLUMN = 28 };

static void print_rest_of_row(int printed, const char *help)
{
    printf("%*s  %s\n", printed < NAME_COLUMN ? NAME_COLUMN - printed : 0, "", help);
}

static void print_options(const char *heading, option_set options)
{
    if (options)
        printf("\n%s:\n", heading);
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        const struct option_row *row = &option_table[id];
        if (!(options & option_bit(id)))
            continue;
        int printed = row->letter ? printf("  -%c, --%s", row->letter, row->name) : printf("  --%s", row->name);
        print_rest_of_row(printed + (row->value ? printf(" %s", row->value) : 0), row->help);
    }
}

static void print_overview(void)
{
    puts("Usage: zkadmin COMMAND [OPTIONS]\n\n"
         "Rebalance, track, restore and check a Kafka cluster through its ZooKeeper.\n\nCommands:");
    for (const struct command *command = command_table; command < command_table + command_count; command++)
        print_rest_of_row(printf("  %s %s", command->name, command->arguments), command->summary);
    print_options("Options for every command", COMMON_OPTIONS);
    puts("\nExample:\n  zkadmin describe --zookeeper zk1:2181,zk2:2181/kafka\n\n"
         "`zkadmin COMMAND --help` shows a command's own options. A file named - is standard input.");
}

void print_help(const struct command *command)
{
    if (!command) {
        print_overview();
        return;
    }
    printf("Usage: zkadmin %s %s%s[OPTIONS]%s%s\n\n%c%s.\n", command->name, command->arguments,
           *command->arguments ? " " : "", command->trailer ? " -- " : "", command->trailer ? command->trailer : "",
           toupper(command->summary[0]), command->summary + 1);
    print_options("Options", command->options & ~COMMON_OPTIONS);
    print_options("Options for every command", COMMON_OPTIONS);
    printf("\nExample:\n  zkadmin %s\n", command->example);
}

void print_version(void)
{
    printf("zkadmin %s\nauthentication: digest%s\nTLS: %s\n", ZKADMIN_VERSION,
           zk_has_sasl ? ", SASL" : " (SASL is not built in)",
           zk_has_tls ? "built in" : "through a tunnel (not built in)");
    printf("Kerberos: %s\n", zk_has_own_client ? "built in" : "to the brokers only");
    if (zk_has_own_client)
        printf("bundled: ZooKeeper's C client %s%s%s\n", zk_client_version, *bundled_libraries ? ", " : "",
               bundled_libraries);
}
