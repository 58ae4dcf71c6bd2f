#include "cli/check/options.h"

#include <string.h>

#include "cli/base/output.h"
#include "cli/base/paths.h"
#include "cli/workshop/workshop.h"
#include "suite/shards.h"
#include "support/error.h"

#define FIELD(name) .offset = offsetof(check_request, name)

static const char ARCHS[] = "cpu, vulkan, cuda, hip";

static kpick_status add_to(void *list, json_t *item)
{
    return json_array_append_new(*(json_t **)list, item) == 0 ? KPICK_OK
                                                              : error_no_memory("reading it");
}

static kpick_status read_another(const option_spec *option, const char *text, void *field)
{
    (void)option;
    return add_to(field, json_string_nocheck(text));
}

static kpick_status read_shard(const option_spec *option, const char *text, void *field)
{
    (void)option;
    char copy[64], *rest = copy;
    uint64_t index, count;
    if ((size_t)snprintf(copy, sizeof copy, "%s", text) >= sizeof copy ||
        !parse_count(strsep(&rest, "/"), &index) || !rest || !parse_count(rest, &count) ||
        index >= count || count > MAX_SHARDS)
        return error_set(KPICK_ERROR_INVALID,
                         "expected I/N, with I from 0 to N - 1 and N at most %d", MAX_SHARDS);
    *(shard_choice *)field = (shard_choice){(uint32_t)index, (uint32_t)count};
    return KPICK_OK;
}

static kpick_status read_serial(const option_spec *option, const char *text, void *field)
{
    (void)option;
    kpick_arch arch = arch_named(text);
    if (arch == KPICK_ARCH_DEFAULT)
        return error_set(KPICK_ERROR_INVALID, "choose from %s", ARCHS);
    ((bool *)field)[arch] = true;
    return KPICK_OK;
}

static json_t *parse_shape(char *text)
{
    json_t *shape = json_array();
    while (text) {
        const char *word = strsep(&text, ",");
        uint64_t size;
        bool is_valid = parse_count(word + (*word == '-'), &size) && size <= INT64_MAX;
        json_list_add(&shape,
                      is_valid ? json_integer((json_int_t)size * (*word == '-' ? -1 : 1)) : NULL);
    }
    return shape;
}

static kpick_status read_exclusion(const option_spec *option, const char *text, void *field)
{
    char copy[1024], *reason = copy;
    if ((size_t)snprintf(copy, sizeof copy, "%s", text) >= sizeof copy)
        return error_set(KPICK_ERROR_INVALID, "it is over the limit of %zu bytes", sizeof copy - 1);
    char *rest = strsep(&reason, "=");
    const char *arch = strsep(&rest, ":"), *op = strsep(&rest, ":");
    if (!op || !reason || !reason[strspn(reason, " \t")])
        return error_set(KPICK_ERROR_INVALID, "expected %s; the reason is required", option->value);
    if (arch_named(arch) == KPICK_ARCH_DEFAULT)
        return error_set(KPICK_ERROR_INVALID, "choose its arch from %s", ARCHS);
    json_t *shape = rest ? parse_shape(rest) : NULL;
    if (rest && !shape)
        return error_set(KPICK_ERROR_INVALID, "expected a shape such as 64,3072,768");
    return add_to(field, json_pack("{ss so so* so}", "arch", arch, "op", json_from_text(op),
                                   "shape", shape, "reason", json_from_text(reason)));
}

const option_spec check_options[] = {
    {"--arch", "ARCH", "cpu, vulkan, cuda, hip, or a device such as cuda:1 (default: all present)",
     FIELD(arch), read_text, .choices = "cpu vulkan cuda hip"},
    {"--op", "NAME", "check only this op; repeatable", FIELD(ops), read_another, 0, 0},
    {"--plugin", "FILE", WORKSHOP_PLUGIN_HELP, FIELD(plugin), read_input_path, 0, 0},
    {"--shard", "I/N", "check only shard I, from 0, of N (default 0/1)", FIELD(shard), read_shard,
     0, 0},
    {"--costs", "LOG...", "balance the shards by the times in these logs, not by estimates",
     FIELD(cost_logs), read_another, 0, 0},
    {"--log", "FILE", "write the log that kpick verify reads", FIELD(log), read_output_path, 0, 0},
    {"--junit", "FILE", "write JUnit XML", FIELD(junit), read_output_path, 0, 0},
    {"--jobs", "J", "worker processes (default 1)", FIELD(jobs), read_count, 1, MAX_JOBS},
    {"--serial", "ARCH", "give this arch one worker at most; repeatable", FIELD(is_serial),
     read_serial, .choices = "cpu vulkan cuda hip"},
    {"--threads", "N", "bound OpenMP and BLAS to N; check the bundled threaded impls",
     FIELD(threads), read_count, 1, 4096},
    {"--timeout", "TIME", "each case's deadline (default 60s)", FIELD(timeout_ns), read_duration,
     MILLISECOND_NS, 3600 * SECOND_NS},
    {"--reruns", "N", "try a failed case N more times; one that then passes is flaky",
     FIELD(reruns), read_count, 0, 100},
    {"--exclude", "ARCH:OP[:SHAPE]=REASON", "leave these cases out, and count them; repeatable",
     FIELD(exclusions), read_exclusion, 0, 0},
    {"--json", NULL, "print the outcome as JSON", FIELD(json)},
    {0},
};

bool take_further_cost_logs(char **arguments, json_t *paths)
{
    char **kept = arguments;
    bool in_list = false, done = true;
    for (const char *previous = ""; *arguments; previous = *arguments++) {
        in_list &= **arguments != '-';
        if (in_list)
            done &= add_to(&paths, json_string_nocheck(*arguments)) == KPICK_OK;
        else
            *kept++ = *arguments;
        in_list |= strcmp(previous, "--costs") == 0;
    }
    *kept = NULL;
    return done;
}
