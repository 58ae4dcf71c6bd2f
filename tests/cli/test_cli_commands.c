/* What every command owes its users. The commands and their options come from --help, so a new one
 * is held to all of this, and fails until it has a row in `rows`. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/launch.h"

/* An escape code, a C1 control, a bidi override with its end, and a line separator. */
#define HOSTILE "\033[2J\xC2\x9B\xE2\x80\xAE\xE2\x80\xAC\xE2\x80\xA8"
/* A name may hold the last three. */
#define OP "<script>\"\xE2\x80\xAE\xE2\x80\xAC\xE2\x80\xA8"
#define PLUGIN " --plugin ./plugin.so --arch cpu"
#define TUNE "tune" PLUGIN " --cache cache.jsonl"

typedef struct {
    const char *name;
    const char *before;     /* makes the input of `quick` */
    const char *quick;      /* a short run */
    bool names_op;          /* its text shows the plugin's op */
    const char *readers[2]; /* arguments that the path of an input file may follow */
    int status;             /* of `quick` */
} command_row;

static const command_row rows[] = {
    {"devices", .quick = "devices"},
    {"stress", .quick = "stress --trace traces/idle.csv --runs 2", .readers = {"stress --trace"}},
    {"record", .quick = "record --duration 10ms"},
    {"tune", .quick = TUNE, true, {"tune --shapes", "tune --dry-run --plugin"}},
    {"calibrate", .quick = "calibrate --cache cache.jsonl"},
    {"compare",
     .quick = "compare " OP " kernel kernel --shape 1 --at-least 0.01 --budget 20ms" PLUGIN,
     true,
     {"compare fill a b --plugin"}},
    {"check", .quick = "check" PLUGIN, .readers = {"check --costs", "check --plugin"}},
    {"verify", "check" PLUGIN " --log log", "verify log", .readers = {"verify"}},
    {"cache", TUNE, "cache list --cache cache.jsonl", true, .readers = {"cache --cache new merge"}},
    {"gpu-check", .quick = "gpu-check --arch cuda:99", .status = 77},
    {"explain", TUNE " --evidence run.json", "explain run.json", true, .readers = {"explain"}},
    {"replay", "stress --trace traces/idle.csv --runs 2 --evidence stress.json",
     "replay stress.json", .readers = {"replay"}},
    {"report", .quick = "report traces/../cli/two-races.json", .readers = {"report"}},
};

typedef struct {
    char items[40][32];
    size_t count;
} name_list;

/* The first word of each entry under a heading of the latest help. */
static name_list entries_under(const char *heading)
{
    name_list list = {0};
    assert_contains(printed, heading);
    const char *line = strstr(printed, heading) + strlen(heading);
    for (; *line == ' '; line = strchr(line, '\n') + 1) {
        assert_true(list.count < COUNT_OF(list.items));
        if (line[2] != ' ')
            sscanf(line, "%31s", list.items[list.count++]);
    }
    assert_true(list.count > 0);
    return list;
}

static const char *joined(const char *first, const char *second, const char *third)
{
    static char text[2 * PATH_MAX];
    snprintf(text, sizeof text, "%s%s%s", first, second, third);
    return text;
}

static name_list options_of(const char *name)
{
    assert_int_equal(run_kpick(joined(name, " --help", "")), 0);
    return entries_under("\nOptions:\n");
}

static void for_each_command(void (*check)(const command_row *row))
{
    link_built("tests/cli/libchecked_plugin.so", "plugin.so");
    setenv("KPICK_TEST_OP", OP, 1);
    setenv("TERM", "xterm", 1);
    assert_int_equal(run_kpick("--help"), 0);
    name_list commands = entries_under("\nCommands:\n");
    for (size_t i = 0; i < commands.count; i++) {
        const command_row *row = rows;
        while (strcmp(row->name, commands.items[i]) != 0)
            if (++row == rows + COUNT_OF(rows))
                fail_msg("give kpick %s a row in this test", commands.items[i]);
        check(row);
    }
}

static void assert_inert(const char *text)
{
    static const char *const codes[] = {"\033", "\xC2\x9B", "\xE2\x80\xAC", "\xE2\x80\xA8"};
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        if (strstr(text, codes[i]))
            fail_msg("code %zu is in: %s", i, text);
}

static void check_help(const command_row *row)
{
    name_list options = options_of(row->name);
    assert_contains(printed, joined("Usage: kpick ", row->name, " "));
    assert_contains(printed, joined("\nExamples:\n  kpick ", row->name, ""));
    assert_contains(printed, "\n  --json ");
    for (const char *line = printed; *line; line = strchr(line, '\n') + 1)
        if (strcspn(line, "\n") > 100)
            fail_msg("over 100 columns: %s", line);

    assert_int_equal(run_kpick(joined(row->name, " --bogus", HOSTILE)), 2);
    assert_contains(complained, "unknown option \"--bogus?[2J?");
    assert_inert(complained);
    for (size_t i = 0; i < options.count; i++)
        assert_contains(complained, options.items[i]);
}

TEST(each_command_has_help_and_lists_its_options_when_misused)
{
    for_each_command(check_help);
}

static void assert_runs(const command_row *row, int status)
{
    if (status != row->status)
        fail_msg("exit status %d: %s", status, complained);
    assert_true(*printed);
    assert_inert(printed);
    assert_inert(complained);
}

static void check_output(const command_row *row)
{
    if (row->before)
        assert_int_equal(run_kpick(row->before), 0);
    unsetenv("NO_COLOR");
    assert_runs(row, run_kpick(row->quick));
    if (row->names_op)
        assert_contains(printed, "<script>\"?");
    assert_runs(row, run_kpick(joined(row->quick, " --json", "")));
    printed_json();
    if (row->names_op)
        assert_contains(printed, "<script>\\\"\\u202E");
    setenv("NO_COLOR", "1", 1);
    assert_runs(row, run_kpick_on_terminal(row->quick));
    unlink("cache.jsonl");
}

TEST(each_command_prints_plain_text_or_json)
{
    for_each_command(check_output);
}

static void check_inputs(const command_row *row)
{
    static const char *const paths[] = {"missing", "traces", "foreign", "foreign.json"};
    for (size_t i = 0; i < COUNT_OF(row->readers) && row->readers[i]; i++) {
        for (size_t j = 0; j < COUNT_OF(paths); j++) {
            int status = run_kpick(joined(row->readers[i], " ./", paths[j]));
            assert_contains(complained, paths[j]);
            assert_int_equal(status, 2);
            assert_inert(complained);
            if (j == 0)
                assert_contains(complained, "No such file");
        }
    }
}

TEST(each_command_refuses_unreadable_and_foreign_files)
{
    static const char binary[] = "\x89PNG" HOSTILE "\0\xFF\n", json[] = "{\"traceEvents\":[]}\n";
    write_file("foreign", binary, sizeof binary - 1);
    write_file("foreign.json", json, sizeof json - 1);
    for_each_command(check_inputs);
}

TEST(junit_holds_no_bidi_control)
{
    link_built("tests/cli/libchecked_plugin.so", "plugin.so");
    setenv("KPICK_TEST_OP", OP, 1);
    assert_int_equal(run_kpick("check" PLUGIN " --junit out.xml"), 0);
    assert_contains(read_file("out.xml"), "&#60;script&#62;&#34;?");
    assert_inert(read_file("out.xml"));
}

TEST(tables_count_columns_and_not_characters)
{
    /* Each name is four columns wide. */
    static const char *const names[] = {"fill", "\u884C\u5217", "cafe\u0301", "\U0001F680ab"};
    link_built("tests/cli/libchecked_plugin.so", "plugin.so");
    setenv("LC_ALL", "C", 1);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        setenv("KPICK_TEST_OP", names[i], 1);
        assert_int_equal(run_kpick(TUNE), 0);
        assert_contains(printed, "  op    shape");
        assert_contains(printed, joined("\n  ", names[i], "  {1}"));
    }
}

/* Gives what a program printed, on either stream. */
static const char *run_tool(const char *program, const char *arguments)
{
    use_program(program);
    assert_int_equal(run_kpick(arguments), 0);
    use_program(joined(build_folder, "/bin/kpick", ""));
    assert_string_equal(complained, "");
    return printed;
}

static char manual[sizeof printed];

static void check_manual(const command_row *row)
{
    name_list options = options_of(row->name);
    const char *section = strstr(manual, joined("\nkpick ", row->name, "\n"));
    assert_non_null(section);
    const char *end = strstr(section, "Examples:");
    for (size_t i = 0; i + 1 < options.count; i++) {
        const char *entry = strstr(section, joined("\n       ", options.items[i], ""));
        assert_true(entry && entry < end);
    }
}

TEST(the_man_page_has_every_option_and_no_warning)
{
    if (access("/usr/bin/groff", X_OK) != 0) {
        print_message("groff is not installed\n");
        skip();
    }
    link_built("share/man/man1/kpick.1", "kpick.1");
    snprintf(manual, sizeof manual, "%s",
             run_tool("/usr/bin/groff", "-man -ww -Tascii -P-cbou kpick.1"));
    for_each_command(check_manual);
}

/* The words that bash offers for the last of these, each between spaces. */
static const char *complete(const char *words)
{
    static const char script[] = ". ./completion\n"
                                 "COMP_WORDS=(kpick \"$@\") COMP_CWORD=$#\n"
                                 "$(complete -p kpick | cut -d' ' -f3)\n"
                                 "echo -n \" ${COMPREPLY[*]} \"\n";
    write_file("script", script, strlen(script));
    char arguments[256];
    snprintf(arguments, sizeof arguments, "script %.200s", words);
    return run_tool("/bin/bash", arguments);
}

static void check_completion(const command_row *row)
{
    name_list options = options_of(row->name);
    complete(joined(row->name, " -", ""));
    for (size_t i = 0; i < options.count; i++)
        assert_contains(printed, joined(" ", options.items[i], " "));
    complete("");
    assert_contains(printed, joined(" ", row->name, " "));
}

TEST(bash_completes_commands_options_choices_and_files)
{
    link_built("share/bash-completion/completions/kpick", "completion");
    for_each_command(check_completion);
    write_file("two words", "", 0);
    static const char *const cases[][2] = {
        {"dev", " devices "},
        {"--v", " --version "},
        {"help ve", " verify "},
        {"stress --wo", " --workers --work "},
        {"stress --arch c", " cpu cuda "},
        {"stress --arch = v", " vulkan "},
        {"stress --clock =", " events wall "},
        {"stress --runs ", "  "},
        {"stress --save t", " traces "},
        {"stress --trace tw", " two words "},
        {"verify one tw", " two words "},
        {"cache ", " list merge prune clear "},
        {"cache merge tw", " two words "},
        {"cache list tw", "  "},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(complete(cases[i][0]), cases[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cli_test(each_command_has_help_and_lists_its_options_when_misused),
        cli_test(each_command_prints_plain_text_or_json),
        cli_test(each_command_refuses_unreadable_and_foreign_files),
        cli_test(junit_holds_no_bidi_control),
        cli_test(tables_count_columns_and_not_characters),
        cli_test(the_man_page_has_every_option_and_no_warning),
        cli_test(bash_completes_commands_options_choices_and_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
