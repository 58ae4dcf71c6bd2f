/* kpick cache: reads the arguments, and picks the action. */
#include <string.h>

#include "cli/base/output.h"
#include "cli/base/values.h"
#include "cli/cache/request.h"
#include "cli/commands.h"

static const option_spec options[] = {
    {"--cache", "FILE", "the cache (default: $KPICK_CACHE, else ~/.cache/kpick/cache.jsonl)",
     .offset = offsetof(cache_request, path), .read = read_text},
    {"--op", "NAME", "list, or prune, the entries of this op",
     .offset = offsetof(cache_request, op), .read = read_text},
    {"--other-devices", NULL, "prune the entries of devices that this process cannot use",
     .offset = offsetof(cache_request, other_devices)},
    {"--dry-run", NULL, "say what merge, prune or clear would do, and change nothing",
     .offset = offsetof(cache_request, dry_run)},
    {"--json", NULL, "print JSON", .offset = offsetof(cache_request, json)},
    {0},
};

typedef struct {
    const char *name;
    exit_status (*run)(const cache_request *request);
    bool takes_op, takes_other_devices, takes_dry_run, takes_files;
} action;

static const action actions[] = {
    {"list", list_cache, .takes_op = true},
    {"merge", merge_caches, .takes_dry_run = true, .takes_files = true},
    {"prune", prune_cache, .takes_op = true, .takes_other_devices = true, .takes_dry_run = true},
    {"clear", clear_cache, .takes_dry_run = true},
};

static const action *find_action(const char *name)
{
    word_list known = {0};
    for (size_t i = 0; i < sizeof actions / sizeof *actions; i++) {
        if (name && strcmp(name, actions[i].name) == 0)
            return &actions[i];
        word_list_add(&known, actions[i].name);
    }
    if (name)
        complain("unknown action \"%.200s\"; choose from %s", name, known.text);
    else
        complain("needs an action; choose from %s", known.text);
    return NULL;
}

static const char *unwanted_option(const action *chosen, const cache_request *request)
{
    if (request->op && !chosen->takes_op)
        return "--op";
    if (request->other_devices && !chosen->takes_other_devices)
        return "--other-devices";
    return request->dry_run && !chosen->takes_dry_run ? "--dry-run" : NULL;
}

static bool is_complete(const action *chosen, const cache_request *request)
{
    if (unwanted_option(chosen, request))
        complain("%s does not take %s", chosen->name, unwanted_option(chosen, request));
    else if (!chosen->takes_files && request->sources[0])
        complain("unexpected argument \"%.200s\"; name the cache with --cache FILE",
                 request->sources[0]);
    else if (chosen->takes_files && !request->sources[0])
        complain("%s needs the files whose entries it should add", chosen->name);
    else if (!request->path)
        complain("there is no default cache without HOME, XDG_CACHE_HOME or KPICK_CACHE; name one "
                 "with --cache FILE");
    else
        return true;
    return false;
}

static exit_status run_cache(char **arguments)
{
    cache_request request = {.path = NULL};
    if (!command_read_options(&cache_command, arguments, &request))
        return EXIT_USAGE;
    const action *chosen = find_action(arguments[0]);
    request.sources = arguments + 1;
    request.is_default_path = !request.path;
    if (request.is_default_path)
        request.path = kpick_default_cache_path();
    return chosen && is_complete(chosen, &request) ? chosen->run(&request) : EXIT_USAGE;
}

const command cache_command = {
    .name = "cache",
    .operands = "list|merge FILE...|prune|clear",
    .summary = "list, merge, prune or clear cached decisions",
    .description =
        "  list   shows the decisions and models\n"
        "  merge  adds the entries of other caches; of two with one key, the later file's stays\n"
        "  prune  drops superseded and damaged lines; with --op or --other-devices also those\n"
        "         entries, and with both only the entries that match both\n"
        "  clear  empties the cache\n"
        "\nA change is atomic, and safe while programs are writing to the cache. Only clear drops\n"
        "the entries of a newer kpick. A file that is no cache is left as it is.\n",
    .examples = "  kpick cache list --op sgemm\n"
                "  kpick cache merge node1.jsonl node2.jsonl --cache shipped.jsonl\n"
                "  kpick cache prune --other-devices --dry-run\n",
    .options = options,
    .run = run_cache,
};
