#include "cli/launch.h"

#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

char printed[65536], complained[65536];

char build_folder[PATH_MAX];

static char root[PATH_MAX], program[2 * PATH_MAX], scratch[32];
static json_t *parsed;
static pid_t unfinished;

/* The command is built as users get it, so it holds no suppressions of its own. */
static int suppress_foreign_races(void)
{
    char options[2 * PATH_MAX];
    snprintf(options, sizeof options, "suppressions='%s/tests/cli/tsan.supp'", root);
    return setenv("TSAN_OPTIONS", options, 1);
}

int enter_scratch(void **state)
{
    (void)state;
    const char *build = getenv("KPICK_TEST_BUILD");
    char path[2 * PATH_MAX];
    if (!realpath(build ? build : "build", build_folder) || !getcwd(root, sizeof root))
        return -1;
    snprintf(program, sizeof program, "%s/bin/kpick", build_folder);
    setenv("KPICK_TEST_BUILD", build_folder, 1);
    setenv("VK_DRIVER_FILES", "missing.json", 1);
    setenv("VK_ICD_FILENAMES", "missing.json", 1);
    setenv("CUDA_VISIBLE_DEVICES", "-1", 1);
    setenv("HIP_VISIBLE_DEVICES", "-1", 1);
    snprintf(path, sizeof path, "%s/tests/traces", root);
    snprintf(scratch, sizeof scratch, "/tmp/kpick-cli-XXXXXX");
    /* As a subreaper, this process inherits whatever a command leaves behind. */
    return !mkdtemp(scratch) || chdir(scratch) || symlink(path, "traces") ||
           setenv("TMPDIR", scratch, 1) || suppress_foreign_races() ||
           prctl(PR_SET_CHILD_SUBREAPER, 1);
}

void show_vulkan(void)
{
    unsetenv("VK_DRIVER_FILES");
    unsetenv("VK_ICD_FILENAMES");
}

void link_built(const char *built, const char *name)
{
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", build_folder, built);
    assert_int_equal(symlink(path, name), 0);
}

void use_program(const char *path)
{
    snprintf(program, sizeof program, "%s", path);
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *walk)
{
    (void)about, (void)kind, (void)walk;
    return remove(path);
}

int leave_scratch(void **state)
{
    (void)state;
    if (unfinished)
        kill(-unfinished, SIGKILL);
    unfinished = 0;
    await_orphans();
    json_decref(parsed);
    parsed = NULL;
    return chdir(root) || nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void write_file(const char *path, const char *bytes, size_t length)
{
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, length, file), length);
    assert_int_equal(fclose(file), 0);
}

static void read_into(const char *path, char *text, size_t size)
{
    FILE *file = fopen(path, "r");
    text[file ? fread(text, 1, size - 1, file) : 0] = '\0';
    if (file)
        fclose(file);
}

const char *read_file(const char *path)
{
    static char text[65536];
    read_into(path, text, sizeof text);
    return text;
}

static pid_t start(const char *arguments, int output, int errors, rlim_t file_bytes)
{
    char line[1024], *words[64] = {program};
    snprintf(line, sizeof line, "%s", arguments);
    size_t count = 1;
    for (char *rest = *line ? line : NULL; rest; count++)
        words[count] = strsep(&rest, " ");

    pid_t command = fork();
    assert_true(command >= 0);
    if (command == 0) {
        setpgid(0, 0);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        int file = creat("stdout", 0600);
        dup2(output >= 0 ? output : file, STDOUT_FILENO);
        dup2(errors >= 0 ? errors : creat("stderr", 0600), STDERR_FILENO);
        if (file_bytes != RLIM_INFINITY)
            setrlimit(RLIMIT_FSIZE, &(struct rlimit){file_bytes, file_bytes});
        execv(program, words);
        _exit(127);
    }
    return unfinished = command;
}

pid_t start_kpick(const char *arguments, int output)
{
    return start(arguments, output, -1, RLIM_INFINITY);
}

int finish_kpick(pid_t command)
{
    int status = 0;
    assert_int_equal(waitpid(command, &status, 0), command);
    unfinished = 0;
    read_into("stdout", printed, sizeof printed);
    read_into("stderr", complained, sizeof complained);
    /* A sanitizer's exit status could pass for a failed check. */
    if (strstr(complained, "Sanitizer") || strstr(complained, "runtime error"))
        fail_msg("%s", complained);
    return WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
}

int run_kpick(const char *arguments)
{
    return finish_kpick(start_kpick(arguments, -1));
}

int run_kpick_on_terminal(const char *arguments)
{
    int master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    assert_true(master >= 0 && unlockpt(master) == 0);
    int terminal = open(ptsname(master), O_WRONLY | O_NOCTTY | O_CLOEXEC);
    pid_t command = start_kpick(arguments, terminal);
    close(terminal);

    static char text[sizeof printed];
    FILE *screen = fdopen(master, "r");
    text[fread(text, 1, sizeof text - 1, screen)] = '\0';
    int status = finish_kpick(command);
    fclose(screen);
    memcpy(printed, text, sizeof printed);
    return status;
}

static void save_pipe(const int ends[2], const char *path)
{
    static char text[sizeof printed];
    close(ends[1]);
    ssize_t length = read(ends[0], text, sizeof text);
    close(ends[0]);
    write_file(path, text, length > 0 ? (size_t)length : 0);
}

int run_kpick_limited(const char *arguments, size_t file_bytes)
{
    int output[2], errors[2];
    assert_int_equal(pipe2(output, O_CLOEXEC) | pipe2(errors, O_CLOEXEC), 0);
    pid_t command = start(arguments, output[1], errors[1], file_bytes);
    siginfo_t ending;
    assert_int_equal(waitid(P_PID, (id_t)command, &ending, WEXITED | WNOWAIT), 0);
    save_pipe(output, "stdout");
    save_pipe(errors, "stderr");
    return finish_kpick(command);
}

int status_for_picks(json_t *archs)
{
    int status = 0, wrong = 0;
    assert_true(json_array_size(archs) > 0);
    for (size_t i = 0; i < json_array_size(archs); i++) {
        json_t *arch = json_array_get(archs, i);
        if (json_is_false(json_object_get(arch, "available")))
            continue;
        assert_unpacks(arch, "{s:n, s:{s:i}}", "failure", "kpick", "wrong", &wrong);
        status |= wrong > 0;
    }
    return status;
}

void run_live_stress(const char *arguments)
{
    char line[512];
    snprintf(line, sizeof line, "%s --evidence picks.json", arguments);
    int status = run_kpick(line);
    json_t *file = json_load_file("picks.json", 0, NULL);
    int expected = status_for_picks(json_object_get(json_object_get(file, "stress"), "archs"));
    json_decref(file);
    assert_int_equal(status, expected);
}

json_t *printed_json(void)
{
    json_error_t error;
    json_decref(parsed);
    parsed = json_loads(printed, JSON_REJECT_DUPLICATES, &error);
    if (!parsed)
        fail_msg("%s: %s", error.text, printed);
    return parsed;
}

json_t *find_by(json_t *array, const char *key, const char *value)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        if (strcmp(text_of(json_array_get(array, i), key), value) == 0)
            return json_array_get(array, i);
    fail_msg("nothing has \"%s\" as its %s: %s", value, key, printed);
    return NULL;
}

const char *text_of(json_t *object, const char *key)
{
    const char *text = "";
    assert_unpacks(object, "{s:s}", key, &text);
    return text;
}

static size_t find_children(pid_t parent, pid_t *children, size_t most)
{
    glob_t paths;
    assert_int_equal(glob("/proc/[0-9]*/stat", 0, NULL, &paths), 0);
    size_t found = 0;
    for (size_t i = 0; i < paths.gl_pathc && found < most; i++) {
        /* "pid (name) state parent ..." */
        const char *text = read_file(paths.gl_pathv[i]), *name_end = strrchr(text, ')');
        if (name_end && strtol(name_end + strlen(") R"), NULL, 10) == parent)
            children[found++] = (pid_t)strtol(text, NULL, 10);
    }
    globfree(&paths);
    return found;
}

void await_children(pid_t command, pid_t *children, size_t count)
{
    while (find_children(command, children, count) < count) {
        assert_int_equal(waitpid(command, NULL, WNOHANG), 0);
        usleep(2000);
    }
}

size_t await_orphans(void)
{
    size_t count = 0;
    while (wait(NULL) > 0)
        count++;
    return count;
}
