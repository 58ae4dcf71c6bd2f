/* The two commands that the package runs on its evidence: report and explain. */
#include "cli/base/base.h"

extern const command report_command, explain_command;

int main(int argc, char **argv)
{
    if (argc < 2)
        return EXIT_USAGE;
    const command *chosen = same(argv[1], "report") ? &report_command : &explain_command;
    command_name = chosen->name;
    exit_status status = chosen->run(read_options(chosen, argv + 2));
    return (int)(output_finish() ? status : EXIT_USAGE);
}
