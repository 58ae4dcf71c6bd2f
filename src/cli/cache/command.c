/* kpick cache */
#include "cli/base/workshop.h"
#include "cli/cache/list.h"

static const char *path, *op;
static bool other_devices, dry_run;
static json_t *local_devices; /* keyed as entries name them */

static const option_spec options[] = {
    {"--cache", "FILE", "the cache (default: $KPICK_CACHE, else ~/.cache/kpick/cache.jsonl)", &path,
     .read = read_text},
    {"--op", "NAME", "list, or prune, the entries of this op", &op, .read = read_text},
    {"--other-devices", NULL, "prune the entries of devices that this process cannot use",
     .field = &other_devices},
    {"--dry-run", NULL, "say what merge, prune or clear would do, and change nothing",
     .field = &dry_run},
    JSON_OPTION,
    {0},
};

static void note_device(const probed_device *device)
{
    if (device->status == EXIT_ABSENT)
        return;
    if (device->status != EXIT_HOLDS)
        give_up(EXIT_FAILED, "cannot tell which devices are here: %s", device->reason);
    const char *name =
        device->is_cpu ? device->identity : TEXT("%s: %s", device->arch, device->identity);
    json_object_set_new_nocheck(local_devices, name, json_true());
    /* Where the host's time is in the samples, the key names the host too. */
    json_object_set_new_nocheck(local_devices, TEXT("%s; host: %s", name, CPU_IDENTITY),
                                json_true());
}

static bool drops(const char *its_op, const char *device, void *user)
{
    (void)user;
    return (!op || same(op, its_op)) && !json_object_get(local_devices, device);
}

static void print_counts(const kpick_cache_counts *counts)
{
#define NAMED(field) #field, (json_int_t)counts->field
    if (wants_json) {
        print_json(json_pack("{si so sb sI sI sI sI sI sI}", "kpick_cache_edit", 1, "cache",
                             json_from_text(path), "dry_run", dry_run, NAMED(entries), NAMED(added),
                             NAMED(replaced), NAMED(dropped), NAMED(superseded), NAMED(damaged)));
        return;
    }
    print_line(COLOUR_BOLD, "%s %s %" PRIu64 " %s", path,
               dry_run ? "is unchanged; it would hold" : "now holds", counts->entries,
               counts->entries == 1 ? "entry" : "entries");
    const char *const labels[] = {"entries added", "entries replaced", "entries dropped",
                                  "superseded lines dropped", "damaged lines dropped"};
    const uint64_t values[] = {counts->added, counts->replaced, counts->dropped, counts->superseded,
                               counts->damaged};
    for (size_t i = 0; i < LENGTH_OF(values); i++)
        if (values[i] > 0)
            say("  %-24s %6" PRIu64, labels[i], values[i]);
}

static exit_status run_cache(char **operands)
{
    const char *action = *operands;
    bool lists = same(action, "list"), merges = same(action, "merge"),
         prunes = same(action, "prune");
    if (!lists && !merges && !prunes && !same(action, "clear"))
        refuse("%s; choose from list, merge, prune, clear",
               action ? TEXT("unknown action \"%.200s\"", action) : "needs an action");
    const char *unwanted = op && !lists && !prunes    ? "--op"
                           : other_devices && !prunes ? "--other-devices"
                           : dry_run && lists         ? "--dry-run"
                                                      : NULL;
    if (unwanted)
        refuse("%s does not take %s", action, unwanted);
    if (!merges && operands[1])
        refuse("unexpected argument \"%.200s\"; name the cache with --cache FILE", operands[1]);
    if (merges && !operands[1])
        refuse("merge needs the files whose entries it should add");
    bool is_default = !path;
    path = path ? path : kpick_default_cache_path();
    if (!path)
        refuse("there is no default cache without HOME, XDG_CACHE_HOME or KPICK_CACHE; name one "
               "with --cache FILE");
    if (lists) {
        list_cache(path, is_default, op);
        return EXIT_HOLDS;
    }
    if (prunes && !is_default && access(path, F_OK) != 0)
        refuse("cannot change \"%s\": %s", path, strerror(errno));
    local_devices = json_object();
    if (other_devices)
        probe_all(note_device);
    /* Devices that were not yet seen must not lose their entries. */
    interruption_deliver();
    const kpick_cache_changes changes = {
        sizeof changes, (const char *const *)operands + 1, op || other_devices ? drops : NULL,
        .flags = (dry_run ? KPICK_CACHE_DRY_RUN : 0) | (merges || prunes ? 0 : KPICK_CACHE_CLEAR)};
    kpick_cache_counts counts = {.struct_size = sizeof counts};
    if (kpick_cache_edit(path, &changes, &counts) != KPICK_OK)
        refuse("%s", kpick_last_error());
    print_counts(&counts);
    return EXIT_HOLDS;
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
    .details =
        "A hidden GPU, another driver or another count of usable cores makes another device, so\n"
        "try --other-devices with --dry-run first. The margin is the runner-up's time over the\n"
        "winner's. Running programs keep what they had loaded.\n",
    .options = options,
    .run = run_cache,
};
