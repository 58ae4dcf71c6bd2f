/* What can be at a cache's path, and what can keep it from being written. */
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "cache/file.h"
#include "cache/scratch.h"

#define NEEDS_COMPACTING LINE(0) "\njunk\n"
#define COMPACTED LINE(0) "\n" LINE(1) "\n"

enum { NOBODY = 65534 };

static struct stat status_of(const char *path)
{
    struct stat status;
    assert_int_equal(lstat(path, &status), 0);
    return status;
}

TEST(opening_creates_nothing_and_the_first_put_makes_the_folders)
{
    cache *store = open_cache("new/deep/" CACHE);
    assert_string_equal(winner_of(store, 0), "");
    assert_int_equal(access("new", F_OK), -1);
    put_number(store, 0, "a");
    cache_close(store);
    assert_string_equal(logged.warning, "");
    assert_string_equal(read_text("new/deep/" CACHE), LINE(0) "\n");
}

TEST(a_relative_path_is_fixed_at_open)
{
    cache *store = open_cache(CACHE);
    assert_int_equal(mkdir("elsewhere", 0700), 0);
    assert_int_equal(chdir("elsewhere"), 0);
    put_number(store, 0, "a");
    cache_close(store);
    assert_string_equal(read_text("../" CACHE), LINE(0) "\n");

    assert_int_equal(rmdir("../elsewhere"), 0);
    put_once(CACHE, 1);
    assert_int_equal(logged.warnings, 1);
    assert_contains(logged.warning, "the working folder is lost");
}

TEST(a_file_deleted_while_open_is_made_again)
{
    put_once(CACHE, 0);
    cache *store = open_cache(CACHE);
    assert_int_equal(remove(CACHE), 0);
    put_number(store, 1, "a");
    cache_close(store);
    assert_string_equal(read_text(CACHE), LINE(1) "\n");
}

/* Puts enough to call for a compaction. */
static void assert_works_in_memory(const char *path, const char *cause)
{
    cache *store = open_cache(path);
    for (int repeat = 0; repeat < 40; repeat++)
        put_number(store, 0, "a");
    assert_string_equal(winner_of(store, 0), "a");
    cache_close(store);
    assert_int_equal(logged.warnings, cause ? 1 : 0);
    if (cause) {
        assert_contains(logged.warning, path);
        assert_contains(logged.warning, cause);
    }
}

TEST(a_path_that_is_no_regular_file_is_left_alone)
{
    assert_works_in_memory("/dev/null", NULL);
    assert_true(S_ISCHR(status_of("/dev/null").st_mode));
    assert_int_equal(mkfifo("fifo", 0600), 0);
    assert_works_in_memory("fifo", "not a regular file");
    assert_true(S_ISFIFO(status_of("fifo").st_mode));
    assert_int_equal(mkdir("folder", 0700), 0);
    assert_works_in_memory("folder", "Is a directory");
    write_text("file", "text");
    assert_works_in_memory("file/" CACHE, "Not a directory");
    assert_int_equal(symlink("loop", "loop"), 0);
    assert_works_in_memory("loop", "symbolic links");
}

TEST(a_file_past_the_limit_is_neither_read_nor_written)
{
    write_text(CACHE, LINE(1) "\n");
    assert_int_equal(truncate(CACHE, FILE_MAX_BYTES + 1), 0);
    assert_int_equal(count_found(CACHE, 2), 0);
    assert_works_in_memory(CACHE, "the limit of 128 MiB");
    assert_int_equal(status_of(CACHE).st_size, FILE_MAX_BYTES + 1);
}

TEST(compaction_keeps_a_symbolic_link_the_mode_and_the_owner)
{
    assert_int_equal(symlink("target", CACHE), 0);
    write_text("target", NEEDS_COMPACTING);
    assert_int_equal(chmod("target", 0664), 0);
    uid_t owner = chown("target", NOBODY, NOBODY) == 0 ? NOBODY : geteuid();
    put_once(CACHE, 1);
    assert_string_equal(read_text("target"), COMPACTED);
    assert_true(S_ISLNK(status_of(CACHE).st_mode));
    assert_int_equal(status_of("target").st_mode & 07777, 0664);
    assert_int_equal(status_of("target").st_uid, owner);
    assert_int_equal(access("target.kpick-tmp", F_OK), -1);
}

TEST(compaction_keeps_an_access_list)
{
    static const char name[] = "system.posix_acl_access";
    /* Version 2; then the owner, this user by id, the group, the mask and others. */
    const uint32_t none = UINT32_MAX;
    const uint32_t list[] = {2,    0x60001, none, 0x60002, geteuid(), 0x00004,
                             none, 0x60010, none, 0x00020, none};
    write_text(CACHE, NEEDS_COMPACTING);
    if (setxattr(CACHE, name, list, sizeof list, 0) != 0)
        skip();
    put_once(CACHE, 1);
    assert_string_equal(read_text(CACHE), COMPACTED);
    uint32_t kept[COUNT_OF(list)];
    assert_int_equal(getxattr(CACHE, name, kept, sizeof kept), sizeof kept);
    assert_memory_equal(kept, list, sizeof list);
}

TEST(hard_links_are_not_split)
{
    write_text(CACHE, NEEDS_COMPACTING);
    assert_int_equal(link(CACHE, "twin"), 0);
    put_once(CACHE, 1);
    assert_contains(logged.debug, "hard link");
    assert_int_equal(status_of(CACHE).st_nlink, 2);
    assert_int_equal(count_found("twin", 2), 2);
}

static void write_without_privilege(int warnings)
{
    child_check(geteuid() != 0 || (setgid(NOBODY) == 0 && setuid(NOBODY) == 0));
    cache *store = open_cache(CACHE);
    child_check(*winner_of(store, 0) == 'a');
    for (int repeat = 0; repeat < 40; repeat++)
        put_number(store, 1, "a");
    child_check(*winner_of(store, 1) == 'a');
    child_check(logged.warnings == warnings);
    child_check(!warnings || strstr(logged.warning, "cannot be written: Permission denied"));
}

TEST(a_read_only_file_is_used_and_never_replaced)
{
    write_text(CACHE, LINE(0) "\n");
    assert_int_equal(chmod(CACHE, 0444) | chmod(".", 0777), 0);
    assert_int_equal(wait_for(start_child(write_without_privilege, 1)), 0);
    assert_string_equal(read_text(CACHE), LINE(0) "\n");
}

TEST(a_file_in_a_read_only_folder_is_still_appended_to)
{
    write_text(CACHE, LINE(0) "\n");
    assert_int_equal(chmod(CACHE, 0666) | chmod(".", 0555), 0);
    int status = wait_for(start_child(write_without_privilege, 0));
    assert_int_equal(chmod(".", 0700), 0);
    assert_int_equal(status, 0);
    assert_int_equal(count_lines(CACHE), 41);
}

static void write_past_size_limit(int most_bytes)
{
    struct rlimit usual;
    child_check(getrlimit(RLIMIT_FSIZE, &usual) == 0);
    signal(SIGXFSZ, SIG_DFL);
    cache *store = open_cache(CACHE);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){(rlim_t)most_bytes, usual.rlim_max});
    for (int repeat = 0; repeat < 40; repeat++)
        put_number(store, 9, "a");
    setrlimit(RLIMIT_FSIZE, &usual);
    child_check(logged.warnings == 1 && strstr(logged.warning, "File too large"));
    sigset_t blocked;
    child_check(pthread_sigmask(SIG_BLOCK, NULL, &blocked) == 0 && !sigismember(&blocked, SIGXFSZ));
    put_number(store, 1, "a");
}

TEST(a_limit_on_file_size_kills_nothing_and_later_writes_work)
{
    const int limits[] = {0, sizeof LINE(0), sizeof LINE(0) + 40};
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        write_text(CACHE, LINE(0) "\n");
        assert_int_equal(wait_for(start_child(write_past_size_limit, limits[i])), 0);
        assert_int_equal(count_found(CACHE, 10), 2);
        assert_int_equal(access(CACHE ".kpick-tmp", F_OK), -1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(opening_creates_nothing_and_the_first_put_makes_the_folders),
        scratch_test(a_relative_path_is_fixed_at_open),
        scratch_test(a_file_deleted_while_open_is_made_again),
        scratch_test(a_path_that_is_no_regular_file_is_left_alone),
        scratch_test(a_file_past_the_limit_is_neither_read_nor_written),
        scratch_test(compaction_keeps_a_symbolic_link_the_mode_and_the_owner),
        scratch_test(compaction_keeps_an_access_list),
        scratch_test(hard_links_are_not_split),
        scratch_test(a_read_only_file_is_used_and_never_replaced),
        scratch_test(a_file_in_a_read_only_folder_is_still_appended_to),
        scratch_test(a_limit_on_file_size_kills_nothing_and_later_writes_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
