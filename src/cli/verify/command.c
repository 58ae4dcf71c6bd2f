/* kpick verify: whether some logs are, together, exactly one whole run. */
#include "cli/check_log/log.h"

static const option_spec options[] = {JSON_OPTION, {0}};

static log_reader first; /* the others must match it */
static const char **shard_paths;
static bool *has_result;
static check_summary summary;

static void match_files(const log_reader *log, const log_reader *one, const log_reader *other)
{
    FOR_VALUES (digest, json_object_get(one->header, "build"))
        if (!json_equal(digest,
                        json_object_get(json_object_get(other->header, "build"), KEY_OF(digest))))
            refuse("%.400s is from another build than %.400s: its \"%.200s\" differs; give every "
                   "shard the same files",
                   log->path, first.path, KEY_OF(digest));
}

/* Whole records are compared, so there is no digest to take on trust. */
static void match_run(const log_reader *log)
{
    json_t *version = json_object_get(log->header, "kpick"),
           *first_version = json_object_get(first.header, "kpick");
    if (version != first_version && !json_equal(version, first_version))
        refuse("%.400s is from another run: another version of kpick wrote %.400s", log->path,
               first.path);
    match_files(log, log, &first);
    match_files(log, &first, log);
    if (log->shards != first.shards || json_array_size(log->cases) != json_array_size(first.cases))
        refuse("%.400s is from another run: it splits %zu cases into %u shards, and %.400s splits "
               "%zu into %u",
               log->path, json_array_size(log->cases), log->shards, first.path,
               json_array_size(first.cases), first.shards);
    FOR_ITEMS (listed, log->cases)
        if (!json_equal(listed, json_array_get(first.cases, listed_at)))
            refuse("%.400s is from another run: its inventory or assignment differs from that of "
                   "%.400s at case %zu; give every shard the same options",
                   log->path, first.path, listed_at);
}

static void admit(log_reader *log)
{
    match_run(log);
    if (shard_paths[log->shard])
        give_up(EXIT_FAILED, "shard %u is doubled: %.400s and %.400s", log->shard,
                shard_paths[log->shard], log->path);
    shard_paths[log->shard] = log->path;
    while (log_next_result(log)) {
        int64_t index = integer_in(log->listed, "case"), owner = integer_in(log->listed, "owner");
        if (owner != log->shard)
            give_up(EXIT_FAILED,
                    "%.400s: shard %u ran case %" PRId64 ", which shard %" PRId64 " owns",
                    log->path, log->shard, index, owner);
        if (has_result[index])
            give_up(EXIT_FAILED, "%.400s: case %" PRId64 " has two results", log->path, index);
        has_result[index] = true;
        summary_add(&summary, log->listed, log->result);
    }
    for (size_t i = 0; log->result_count != log->owned && i < json_array_size(log->cases); i++) {
        json_t *listed = log_case_at(log, i);
        if (!has_result[i] && integer_in(listed, "owner") == log->shard)
            give_up(EXIT_FAILED, "%.400s: case %zu, %s, has no result", log->path, i,
                    case_name(listed).text);
        json_decref(listed);
    }
}

static void print_refusal(const char *failure)
{
    print_json(json_pack("{sb so}", "holds", false, "cause", json_from_text(failure)));
}

static exit_status run_verify(char **operands)
{
    if (!*operands)
        refuse("name the log of every shard, as in: kpick verify shard-*.jsonl");
    on_giving_up = wants_json ? print_refusal : NULL;
    first = log_open(*operands, NULL);
    shard_paths = allocate(first.shards, sizeof *shard_paths);
    has_result = allocate(json_array_size(first.cases), sizeof *has_result);
    admit(&first);
    while (*++operands) {
        log_reader log = log_open(*operands, &first);
        admit(&log);
        log_close(&log);
    }
    for (uint32_t shard = 0; shard < first.shards; shard++)
        if (!shard_paths[shard])
            give_up(EXIT_FAILED, "the log of shard %u/%u is missing", shard, first.shards);
    return summary_finish(&summary, true);
}

const command verify_command = {
    .name = "verify",
    .summary = "confirm from its logs that a sharded check ran every case once, and passed",
    .description =
        "Passes only if the logs hold one build, inventory and assignment, each shard ran exactly\n"
        "its own cases, none failed, and something was executed. A log may hold 1000000 cases, in\n"
        "lines of up to 65536 bytes.\n",
    .examples = "  kpick verify shard-*.jsonl\n",
    .details =
        "A build is this command, the plugin, and the libraries that it links from outside /lib\n"
        "and /usr/lib. Exit status 1 is for a failed, missing or doubled case or shard; 2 is for\n"
        "a log that is unreadable, cut short or from another run.\n",
    .options = options,
    .run = run_verify,
    .operands = "LOG...",
};
