/* The two commands that the package runs on its evidence: report and explain. */
#include <string.h>

#include "cli/base/output.h"
#include "cli/commands.h"

int main(int argc, char **argv)
{
    if (argc < 2)
        return EXIT_USAGE;
    const command *chosen = strcmp(argv[1], "report") == 0 ? &report_command : &explain_command;
    output_name_command(chosen->name);
    exit_status status = chosen->run(argv + 2);
    return (int)(output_finish() ? status : EXIT_USAGE);
}
