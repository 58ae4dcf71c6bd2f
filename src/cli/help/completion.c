/* The script needs bash alone, not the bash-completion package's functions. */
#include <ctype.h>

#include "cli/help/help.h"

/* Bash splits --arch=cpu into three words. */
static const char OPENING[] =
    "# Bash completion for kpick, printed by `kpick help --bash-completion`.\n"
    "_kpick() {\n"
    "    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD-1]}\n"
    "    local options= words= paths=\n"
    "    if [[ $current == = ]]; then current=\n"
    "    elif [[ $previous == = ]]; then previous=${COMP_WORDS[COMP_CWORD-2]}; fi\n";

static const char CLOSING[] =
    "    esac\n"
    "    [[ $current == -* ]] && words=$options paths=\n"
    "    [[ $words$paths ]] || words=$options\n"
    "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$current\")\n"
    "    if [[ $paths ]]; then\n"
    "        compopt -o filenames 2>/dev/null\n"
    "        mapfile -t COMPREPLY < <(compgen \"$paths\" -- \"$current\")\n"
    "    fi\n"
    "}\n"
    "complete -F _kpick kpick\n";

/* compgen's option for a value with this placeholder. */
static const char *paths_for(const char *placeholder)
{
    if (strstr(placeholder, "DIR"))
        return "-d";
    return strstr(placeholder, "FILE") || strstr(placeholder, "LOG") ? "-f" : "";
}

/* "list|merge FILE..." starts with an action, and only some actions take files. */
static void put_actions(const char *operands)
{
    char copy[256];
    snprintf(copy, sizeof copy, "%s", operands);
    puts("        *) case \" ${COMP_WORDS[*]:2:COMP_CWORD-2} \" in");
    for (char *rest = copy; rest;) {
        const char *form = strsep(&rest, "|");
        printf("            *' %.*s '*) paths=%s ;;\n", (int)strcspn(form, " "), form,
               paths_for(form));
    }
    fputs("            *) words='", stdout);
    snprintf(copy, sizeof copy, "%s", operands);
    for (char *rest = copy; rest;) {
        const char *form = strsep(&rest, "|");
        printf("%.*s%s", (int)strcspn(form, " "), form, rest ? " " : "");
    }
    puts("' ;;\n            esac ;;");
}

static void put_command(const command *self)
{
    printf("    *:%s)\n        options='", self->name);
    for (const option_spec *option = self->options; option->name; option++)
        printf("%s ", option->name);
    puts("--help'\n        case $previous in");
    for (const option_spec *option = self->options; option->name; option++)
        if (option->value)
            printf("        %s) options= words='%s' paths=%s ;;\n", option->name,
                   option->choices ? option->choices : "", paths_for(option->value));
    if (self->operands && islower((unsigned char)self->operands[0]))
        put_actions(self->operands);
    else if (self->operands)
        printf("        *) paths=%s ;;\n", paths_for(self->operands));
    puts("        esac ;;");
}

void print_bash_completion(const command *const *commands, size_t count)
{
    printf("%s    case $COMP_CWORD:${COMP_WORDS[1]} in\n    1:* | 2:help) words='", OPENING);
    for (size_t i = 0; i < count; i++)
        printf("%s ", commands[i]->name);
    puts("' options='--help --version' ;;");
    for (size_t i = 0; i < count; i++)
        put_command(commands[i]);
    fputs(CLOSING, stdout);
}
