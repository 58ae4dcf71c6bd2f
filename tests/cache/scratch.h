/* A scratch folder for each test, a log that remembers, and decisions to put in a cache. */
#ifndef KPICK_TESTS_CACHE_SCRATCH_H
#define KPICK_TESTS_CACHE_SCRATCH_H

#include <sys/types.h>

#include "cache/cache.h"
#include "support/testing.h"

/* Runs the test in an empty working folder, with an empty log. */
#define scratch_test(test) cmocka_unit_test_setup_teardown(test, scratch_enter, scratch_leave)
int scratch_enter(void **state);
int scratch_leave(void **state);

#define CACHE "cache.jsonl"

/* What put_number(store, number, "a") writes, less the newline. */
#define LINE_HEAD(number)                                                                          \
    "{\"kpick_cache\":1,\"op\":\"op\",\"shape\":[" #number "],\"verdict\":\"clear\",\"impls\":"    \
    "[[\"a\",\"1\",\"winner\",5,1500],[\"b\",\"1\",\"slower\",3,4250]]"
#define LINE_TAIL "\"clock\":\"wall\",\"device\":\"cpu\""
#define LINE(number) LINE_HEAD(number) "," LINE_TAIL "}"

/* What put_model(store, number) writes, less the newline. */
#define MODEL(number)                                                                              \
    "{\"kpick_cache\":2,\"kind\":\"model\",\"op\":\"op\",\"rank\":1,\"impls\":[[\"a\",\"1\"],["    \
    "\"b\",\"1\"]],"                                                                               \
    "\"settings\":[500000,0],\"costs\":[[[" #number "],0,1500,2500],[[-3],1,4250,0]]," LINE_TAIL   \
    "}"

typedef struct {
    int warnings;
    char warning[4096]; /* the latest */
    char debug[4096];   /* the latest */
} log_record;
extern log_record logged;
void record_log(kpick_log_level level, const char *message, void *user);

/* Empties the log first. */
cache *open_cache(const char *path);

/* The decision points into the example. */
typedef struct {
    int64_t shape[KPICK_MAX_RANK];
    cache_impl impls[3];
    cache_decision decision;
} example;

/* Op "op" with shape {number} and impls "a" and "b"; a NULL winner leaves just the key. */
cache_decision *make_example(example *space, int64_t number, const char *winner);
void put_number(cache *store, int64_t number, const char *winner);
/* "" on a miss. */
const char *winner_of(cache *store, int64_t number);

/* A model with the example's key, whose first cost is for shape {number}. */
void put_model(cache *store, int64_t number);
/* That number; -1 on a miss. */
int64_t modelled_number(cache *store);

/* Opens the path, puts one decision that "a" won, and closes it. */
void put_once(const char *path, int64_t number);
/* How many of the numbers from 0 to count - 1 a fresh cache finds. */
int count_found(const char *path, int count);

void write_bytes(const char *path, const char *bytes, size_t length);
void write_text(const char *path, const char *text);
char *without_seals(char *text);
/* Without its seals. Valid until the next call. */
const char *read_text(const char *path);
int count_lines(const char *path);

/* In a child, where cmocka cannot report, a false condition ends the process. */
#define child_check(condition) child_check_at(condition, #condition, __LINE__)
void child_check_at(bool holds, const char *condition, int line);
pid_t start_child(void (*body)(int argument), int argument);
/* Its exit status, or minus the signal that ended it. */
int wait_for(pid_t child);

#endif
