#include "support/targets.h"

#include <jansson.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static json_t *figures, *facts, *skips;
static int met_count, missed_count;

_Noreturn static void give_up(const char *cause)
{
    fprintf(stderr, "cannot run the benchmark: %s\n", cause);
    exit(2);
}

void require(kpick_status status)
{
    if (status != KPICK_OK)
        give_up(kpick_last_error());
}

void require_that(bool holds, const char *subject, const char *trouble)
{
    if (holds)
        return;
    char cause[1024];
    snprintf(cause, sizeof cause, "%s %s", subject, trouble);
    give_up(cause);
}

void *require_memory(size_t bytes)
{
    void *memory = calloc(bytes ? bytes : 1, 1);
    if (!memory)
        give_up("out of memory");
    return memory;
}

target no_target(void)
{
    return (target){NO_TARGET, 0};
}

target at_most(double bound)
{
    return (target){AT_MOST, bound};
}

target at_least(double bound)
{
    return (target){AT_LEAST, bound};
}

static json_t *keep(json_t **list, json_t *entry)
{
    if (!*list)
        *list = json_array();
    if (json_array_append_new(*list, entry) != 0)
        give_up("out of memory");
    return entry;
}

static json_t *number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static const char *count_target(json_t *entry, bool met)
{
    json_object_set_new(entry, "met", json_boolean(met));
    met_count += met;
    missed_count += !met;
    return met ? "ok" : "MISSED";
}

const char *figure(spread value, const char *unit, target wanted, const char *name, ...)
{
    va_list parts;
    va_start(parts, name);
    json_t *entry = keep(&figures, json_pack("{so ss so s[oo]}", "name", json_vsprintf(name, parts),
                                             "unit", unit, "median", number(value.median),
                                             "quartiles", number(value.low), number(value.high)));
    va_end(parts);
    if (wanted.kind == NO_TARGET)
        return "";
    bool is_ceiling = wanted.kind == AT_MOST;
    json_object_set_new(entry, is_ceiling ? "at_most" : "at_least", number(wanted.bound));
    return count_target(entry,
                        is_ceiling ? value.median <= wanted.bound : value.median >= wanted.bound);
}

const char *judge_target(bool met, const char *name, ...)
{
    va_list parts;
    va_start(parts, name);
    json_t *entry = keep(&figures, json_pack("{so}", "name", json_vsprintf(name, parts)));
    va_end(parts);
    return count_target(entry, met);
}

void fact(const char *name, const char *value)
{
    keep(&facts, json_pack("{ss ss}", "name", name, "value", value));
    printf("%s: %s\n", name, value);
}

void skipped(const char *what, const char *why)
{
    keep(&skips, json_pack("{ss ss}", "name", what, "reason", why));
    printf("SKIPPED %s: %s\n", what, why);
}

static json_t *or_empty(json_t *list)
{
    return list ? list : json_array();
}

int finish_benchmark(const char *name)
{
    printf("%s: %d targets met, %d missed, %zu skipped\n", name, met_count, missed_count,
           json_array_size(skips));
    json_t *all = json_pack("{ss so so so}", "benchmark", name, "facts", or_empty(facts), "figures",
                            or_empty(figures), "skipped", or_empty(skips));
    const char *path = getenv("KPICK_BENCH_JSON");
    if (path && *path) {
        FILE *file = fopen(path, "a");
        if (!file || json_dumpf(all, file, JSON_COMPACT | JSON_REAL_PRECISION(6)) != 0 ||
            fputc('\n', file) == EOF || fclose(file) != 0)
            give_up("the file named by KPICK_BENCH_JSON cannot be written");
    }
    json_decref(all);
    return missed_count > 0;
}
