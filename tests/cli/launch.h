/* Runs the built kpick command, in a scratch folder that holds a link to tests/traces. */
#ifndef KPICK_TESTS_CLI_LAUNCH_H
#define KPICK_TESTS_CLI_LAUNCH_H

#include <jansson.h>
#include <sys/types.h>

#include "support/needs.h"
#include "support/testing.h"

#define cli_test(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_scratch)
int enter_scratch(void **state);
int leave_scratch(void **state);

/* A test starts with every real GPU hidden, and with the command in the build's bin folder. */
void show_vulkan(void);
void use_program(const char *path);

/* The build folder, as an absolute path. */
extern char build_folder[PATH_MAX];

/* Gives something in the build folder a name in the scratch folder. */
void link_built(const char *built, const char *name);

/* What the latest command printed. */
extern char printed[65536], complained[65536];

/* Arguments are split at spaces. Standard output goes to this descriptor, or with -1 to
 * `printed`. The command leads a process group of its own. */
pid_t start_kpick(const char *arguments, int output);

/* Each gives the exit status, or minus the signal that ended the command. */
int finish_kpick(pid_t command);
int run_kpick(const char *arguments);
int run_kpick_on_terminal(const char *arguments);

/* As under `ulimit -f`. What it prints goes through pipes, which have no limit, and must fit them.
 */
int run_kpick_limited(const char *arguments, size_t file_bytes);

/* Real timing may make a stress test pick wrong. This is the exit status that its reports then
 * call for; any other failure fails the test. */
int status_for_picks(json_t *archs);

/* Runs a stress test, which must exit with that status. */
void run_live_stress(const char *arguments);

/* What the latest command printed, parsed. It lives until the next call, or the test's end. */
json_t *printed_json(void);

/* Waits until the command has this many children. They come in no order. */
void await_children(pid_t command, pid_t *children, size_t count);

/* Waits for the processes that commands left behind, and counts them. */
size_t await_orphans(void);

void write_file(const char *path, const char *bytes, size_t length);

/* Valid until the next call. */
const char *read_file(const char *path);

/* The object in an array whose string under `key` is `value`, which must exist. */
json_t *find_by(json_t *array, const char *key, const char *value);

/* A string that the object must have. */
const char *text_of(json_t *object, const char *key);

/* json_unpack, which must match. */
#define assert_unpacks(value, ...)                                                                 \
    do {                                                                                           \
        json_error_t mismatch;                                                                     \
        if (json_unpack_ex(value, &mismatch, 0, __VA_ARGS__) != 0)                                 \
            fail_msg("%s", mismatch.text);                                                         \
    } while (0)

#endif
