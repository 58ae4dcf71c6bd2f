#include <dlfcn.h>
#include <link.h>

#include "cli/check/check.h"

static void add_digest(json_t *build, const char *name, const char *path)
{
    FILE *file = fopen(path, "re");
    uint64_t hash = 0;
    for (int byte; file && (byte = getc_unlocked(file)) != EOF;)
        hash = (hash + (unsigned)byte + 1) * 0x100000001B3U ^ hash >> 32;
    if (!file || ferror(file))
        refuse("cannot read %.900s: %s", path, strerror(errno));
    fclose(file);
    char *key = TEXT("%s", name);
    text_make_printable(key);
    json_object_set_new(build, key, json_sprintf("%016" PRIx64, hash));
}

/* The command, the plugin and what it loads. The system's libraries may differ between the machines
 * of one run, as their drivers do. */
static json_t *describe_build(const char *plugin)
{
    json_t *build = json_object();
    add_digest(build, "kpick", own_program_path());
    const struct link_map *loaded = NULL;
    if (plugin && dlinfo(workshop_load_plugin(plugin), RTLD_DI_LINKMAP, &loaded) == 0)
        add_digest(build, "plugin", loaded->l_name);
    while (loaded && (loaded = loaded->l_next)) {
        const char *path = loaded->l_name, *rest = path + (strncmp(path, "/usr/", 5) == 0 ? 4 : 0);
        if (strchr(path, '/') && strncmp(rest, "/lib/", 5) != 0 && strncmp(rest, "/lib64/", 7) != 0)
            add_digest(build, strrchr(path, '/') + 1, path);
    }
    return build;
}

static void list_in_worker(void *data)
{
    const check_job *job = data;
    worker_step("listing the cases of %s", job->device);
    json_t *build = json_object_size(job->run->build) ? json_object()
                                                      : describe_build(job->run->request.plugin);
    suite_pair suites = suites_open(&job->run->request, job->device);
    const kpick_device_info *device = kpick_device_describe(suites.tested.device);
    if (suites.lacks_openmp)
        complain("no threaded impl is checked: this kpick was built without OpenMP");
    worker_send(json_pack("{so s{so}}", "build", build, "devices", kpick_arch_name(device->arch),
                          json_from_text(device->name)));
    const kpick_case *each;
    for (size_t i = 0; (each = kpick_suite_case_at(suites.tested.offered, i)); i++) {
        bool is_stray =
            device->arch != KPICK_ARCH_CPU && kpick_op_device(each->op) != suites.tested.device;
        /* With "threaded", shards that checked different impls differ in their inventories. */
        worker_send(json_pack("{ss si ss ss so sI sI so* so*}", "record", "case", "case", 0, "arch",
                              is_stray ? "cpu" : kpick_arch_name(device->arch), "op",
                              kpick_op_name(each->op), "shape",
                              shape_json(each->shape, kpick_op_rank(each->op)), "flops",
                              bounded_amount(each->flops), "bytes", bounded_amount(each->bytes),
                              "threaded", suites.threaded ? json_integer(suites.threaded) : NULL,
                              "left_on_cpu", is_stray ? json_true() : NULL));
    }
}

/* What a plugin left on the CPU when it was given a GPU is checked there, once. */
static void list_device(check_run *run, const char *device, json_t *offered, json_t *on_cpu)
{
    json_t *sent = json_array();
    job_end end = run_isolated(list_in_worker, &(check_job){run, .device = device},
                               sizeof(check_job), START_TIMEOUT_NS, sent);
    bool lacks_reference = strstr(end.failure, "there is no reference on the CPU");
    if (end.status == EXIT_ABSENT && !lacks_reference && !run->request.arch)
        complain("%s is not checked: %s", device, end.failure);
    else if (end.status != EXIT_HOLDS)
        give_up(lacks_reference ? EXIT_FAILED : end.status, "%s", end.failure);
    FOR_ITEMS (each, sent) {
        json_object_update(run->build, json_object_get(each, "build"));
        json_object_update(run->devices, json_object_get(each, "devices"));
        if (each_at == 0 ||
            (json_object_get(each, "left_on_cpu") && json_object_get(on_cpu, case_name(each).text)))
            continue;
        if (same(text_in(each, "arch"), "cpu"))
            json_object_set_new(on_cpu, case_name(each).text, json_true());
        json_array_append(offered, each);
    }
    json_decref(sent);
}

static bool agree_on(const json_t *one, const json_t *other, const char *field)
{
    return json_equal(json_object_get(one, field), json_object_get(other, field));
}

/* One that matches nothing is a mistake or is stale, unless its arch is not checked here. */
static void exclude(const json_t *exclusion, const json_t *offered, const json_t *devices)
{
    bool is_used = !json_object_get(devices, text_in(exclusion, "arch"));
    FOR_ITEMS (each, offered)
        if (agree_on(exclusion, each, "arch") && agree_on(exclusion, each, "op") &&
            (!json_object_get(exclusion, "shape") || agree_on(exclusion, each, "shape")))
            is_used |= json_object_set(each, "excluded", json_object_get(exclusion, "reason")) == 0;
    if (!is_used)
        refuse("--exclude %s:%.200s matches no case", text_in(exclusion, "arch"),
               text_in(exclusion, "op"));
}

void inventory_take(check_run *run)
{
    const check_request *request = &run->request;
    json_t *offered = json_array(), *on_cpu = json_object(), *is_wanted = json_object();
    run->devices = json_object();
    run->build = json_object();
    run->cases = json_array();
    if (request->arch)
        list_device(run, request->arch, offered, on_cpu);
    for (kpick_arch arch = KPICK_ARCH_CPU; !request->arch && arch <= KPICK_ARCH_HIP; arch++)
        list_device(run, kpick_arch_name(arch), offered, on_cpu);
    if (json_object_size(run->devices) == 0)
        give_up(EXIT_ABSENT, "no arch is present that the plugin serves");
    FOR_ITEMS (each, offered)
        json_object_set_new(is_wanted, text_in(each, "op"), json_boolean(!request->ops));
    FOR_ITEMS (name, request->ops) {
        if (!json_object_get(is_wanted, json_string_value(name)))
            refuse("--op \"%.200s\" has no cases; choose from %s", json_string_value(name),
                   list_keys(is_wanted).text);
        json_object_set_new(is_wanted, json_string_value(name), json_true());
    }
    FOR_ITEMS (exclusion, request->exclusions)
        exclude(exclusion, offered, run->devices);
    FOR_ITEMS (each, offered) {
        json_integer_set(json_object_get(each, "case"), (json_int_t)json_array_size(run->cases));
        if (flag_in(is_wanted, text_in(each, "op")))
            json_array_append(run->cases, each);
    }
    if (json_array_size(run->cases) > LOG_MAX_CASES)
        refuse("there are over %d cases", LOG_MAX_CASES);
    json_decref(offered);
    json_decref(on_cpu);
    json_decref(is_wanted);
}
