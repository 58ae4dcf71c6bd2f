/* The kpick command: finds the subcommand and runs it. */
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "cli/base/children.h"
#include "cli/base/output.h"
#include "cli/base/values.h"
#include "cli/commands.h"
#include "cli/help/help.h"

static const command *const commands[] = {
    &devices_command, &stress_command,    &record_command,  &tune_command,  &explain_command,
    &replay_command,  &calibrate_command, &compare_command, &check_command, &verify_command,
    &cache_command,   &gpu_check_command, &report_command};
enum { COMMAND_COUNT = sizeof commands / sizeof *commands };

static void print_overview(FILE *stream)
{
    fputs("Usage: kpick COMMAND [OPTION]...\n\nCommands:\n", stream);
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        fprintf(stream, "  %-10s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\nOptions:\n"
          "  --help     this text; after a command, that command's options\n"
          "  --version  the version of kpick\n"
          "\n`kpick help --man` prints the man page, and `kpick help --bash-completion` a script.\n"
          "\nExample:\n"
          "  kpick stress --arch cpu --workers 4 --runs 1000\n"
          "\nExit status: 0 holds, 1 a check failed, 2 wrong usage, unreadable input or\n"
          "unwritable output, 3 inconclusive, 77 the arch is absent.\n",
          stream);
}

static const command *find_command(const char *name)
{
    word_list known = {0};
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        if (strcmp(name, commands[i]->name) == 0)
            return commands[i];
        word_list_add(&known, commands[i]->name);
    }
    if (name[0] == '-')
        complain("unknown option \"%s\"; choose --help, --version or a command: %s", name,
                 known.text);
    else
        complain("unknown command \"%s\"; choose from %s", name, known.text);
    return NULL;
}

static exit_status show_help(const char *topic)
{
    if (!topic) {
        print_overview(stdout);
        return EXIT_HOLDS;
    }
    if (strcmp(topic, "--man") == 0) {
        print_man_page(commands, COMMAND_COUNT);
        return EXIT_HOLDS;
    }
    if (strcmp(topic, "--bash-completion") == 0) {
        print_bash_completion(commands, COMMAND_COUNT);
        return EXIT_HOLDS;
    }
    const command *found = find_command(topic);
    if (found)
        command_print_help(found);
    return found ? EXIT_HOLDS : EXIT_USAGE;
}

static exit_status dispatch(char **arguments)
{
    const char *first = arguments[0];
    if (strcmp(first, "--version") == 0) {
        printf("kpick %s\n", kpick_version());
        return EXIT_HOLDS;
    }
    if (asks_for_help(first) || strcmp(first, "help") == 0)
        return show_help(arguments[1]);

    const command *found = find_command(first);
    if (!found)
        return EXIT_USAGE;
    output_name_command(found->name);
    return any_asks_for_help(arguments + 1) ? show_help(found->name) : found->run(arguments + 1);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    /* A closed pipe is then a failed write, and children are still cleared away. */
    signal(SIGPIPE, SIG_IGN);
    /* So is one past `ulimit -f`, here and in workers, where dying would blame an impl. */
    signal(SIGXFSZ, SIG_IGN);
    exit_status status = dispatch(argv + 1);
    if (!output_finish() && status == EXIT_HOLDS)
        status = EXIT_USAGE;
    interruption_deliver();
    return (int)status;
}
