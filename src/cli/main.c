/* The kpick command: finds the subcommand and runs it. */
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>

#include "cli/base/worker.h"
#include "cli/help/help.h"

extern const command devices_command, stress_command, record_command, tune_command, explain_command,
    replay_command, calibrate_command, compare_command, check_command, verify_command,
    cache_command, gpu_check_command, report_command;

static const command *const commands[] = {
    &devices_command, &stress_command,    &record_command,  &tune_command,  &explain_command,
    &replay_command,  &calibrate_command, &compare_command, &check_command, &verify_command,
    &cache_command,   &gpu_check_command, &report_command};
enum { COMMAND_COUNT = LENGTH_OF(commands) };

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
        refuse("unknown option \"%s\"; choose --help, --version or a command: %s", name,
               known.text);
    refuse("unknown command \"%s\"; choose from %s", name, known.text);
}

static exit_status show_help(const char *topic)
{
    if (!topic)
        print_overview(stdout);
    else if (same(topic, "--man"))
        print_man_page(commands, COMMAND_COUNT);
    else if (same(topic, "--bash-completion"))
        print_bash_completion(commands, COMMAND_COUNT);
    else
        print_help(find_command(topic));
    return EXIT_HOLDS;
}

static bool asks_for_help(const char *argument)
{
    return same(argument, "--help") || same(argument, "-h");
}

static exit_status dispatch(const char *first, char **rest)
{
    if (same(first, "--version")) {
        say("kpick %s", kpick_version());
        return EXIT_HOLDS;
    }
    if (asks_for_help(first) || same(first, "help"))
        return show_help(*rest);
    const command *found = find_command(first);
    command_name = found->name;
    for (char **each = rest; *each && !same(*each, "--"); each++)
        if (asks_for_help(*each))
            return show_help(found->name);
    return found->run(read_options(found, rest));
}

static void *allocate_for_jansson(size_t size)
{
    return allocate(1, size);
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
    /* An ignored SIGCHLD is inherited, and would throw exit statuses away. */
    signal(SIGCHLD, SIG_DFL);
    /* Else the next file opened would get what is printed. Writes to this one still fail. */
    for (int spare = 0; spare >= 0 && spare <= STDERR_FILENO;)
        if ((spare = open("/dev/null", O_RDONLY)) > STDERR_FILENO)
            close(spare);
    /* Each worker takes a socket. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur < 4096)
        setrlimit(RLIMIT_NOFILE,
                  &(struct rlimit){files.rlim_max < 4096 ? files.rlim_max : 4096, files.rlim_max});
    json_set_alloc_funcs(allocate_for_jansson, free);
    command_line = argv;
    exit_status status = dispatch(argv[1], argv + 2);
    if (!output_finish() && status == EXIT_HOLDS)
        status = EXIT_USAGE;
    interruption_deliver();
    return (int)status;
}
