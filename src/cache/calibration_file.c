#include "cache/calibration_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cache/file.h"

#define SUFFIX ".calibration"
#define LINE_START "{\"kpick_calibration\":"

enum { FORMAT = 1, MAX_BYTES = 1 << 20 };

static const char *const evidence_names[] = {"absent", "works", "untested"};

static const struct {
    const char *name;
    size_t offset;
} times[] = {
    {"resolution_ns", offsetof(kpick_calibration, resolution_ns)},
    {"clock_cost_ns", offsetof(kpick_calibration, clock_cost_ns)},
    {"jitter_ns", offsetof(kpick_calibration, jitter_ns)},
    {"launch_ns", offsetof(kpick_calibration, launch_ns)},
    {"wall_launch_ns", offsetof(kpick_calibration, wall_launch_ns)},
    {"floor_ns", offsetof(kpick_calibration, floor_ns)},
    {"batched_floor_ns", offsetof(kpick_calibration, batched_floor_ns)},
};

const char *stall_evidence_name(uint32_t evidence)
{
    return evidence_names[evidence];
}

json_t *calibration_json(const char *identity, const kpick_calibration *made)
{
    json_t *entry = json_pack("{s:i,s:s,s:s,s:[]}", "kpick_calibration", FORMAT, "device", identity,
                              "stall_evidence", stall_evidence_name(made->stall_evidence), "noise");
    int failed = !entry;
    for (size_t i = 0; i < KPICK_NOISE_POINTS && !failed; i++)
        failed = json_array_append_new(
            json_object_get(entry, "noise"),
            json_pack("{s:f,s:f}", "at_ns", made->noise_at_ns[i], "spread", made->noise[i]));
    for (size_t i = 0; i < sizeof times / sizeof *times && !failed; i++) {
        double value;
        memcpy(&value, (const char *)made + times[i].offset, sizeof value);
        failed = json_object_set_new(entry, times[i].name, json_real(value));
    }
    if (failed)
        json_decref(entry);
    return failed ? NULL : entry;
}

static bool read_figure(const json_t *object, const char *name, void *out)
{
    const double minute_ns = 60e9;
    const json_t *field = json_object_get(object, name);
    double value = json_number_value(field);
    memcpy(out, &value, sizeof value);
    return json_is_number(field) && value >= 0 && value < minute_ns;
}

static bool read_entry(const json_t *entry, kpick_calibration *out)
{
    *out = (kpick_calibration){.struct_size = sizeof *out};
    const char *evidence = json_string_value(json_object_get(entry, "stall_evidence"));
    bool is_sound = false;
    for (uint32_t i = 0; evidence && !is_sound && i <= KPICK_STALLS_UNTESTED; i++) {
        is_sound = strcmp(evidence, evidence_names[i]) == 0;
        out->stall_evidence = i;
    }
    for (size_t i = 0; i < sizeof times / sizeof *times; i++)
        is_sound &= read_figure(entry, times[i].name, (char *)out + times[i].offset);
    for (size_t i = 0; i < KPICK_NOISE_POINTS; i++) {
        const json_t *point = json_array_get(json_object_get(entry, "noise"), i);
        is_sound &= read_figure(point, "at_ns", &out->noise_at_ns[i]) &&
                    read_figure(point, "spread", &out->noise[i]);
    }
    return is_sound;
}

/* Takes the first line off `rest`, with its newline. */
static text_span next_line(text_span *rest)
{
    const char *end = memchr(rest->bytes, '\n', rest->length);
    text_span line = {rest->bytes, end ? (size_t)(end - rest->bytes) + 1 : rest->length};
    *rest = (text_span){rest->bytes + line.length, rest->length - line.length};
    return line;
}

/* The device of an entry in this format, which lives as long as *entry; else NULL. */
static const char *parse_line(text_span line, json_t **entry)
{
    const char *close = memrchr(line.bytes, '}', line.length), *fault;
    *entry = NULL;
    if (!close || *line.bytes != '{' ||
        parse_json(line.bytes, (size_t)(close - line.bytes) + 1, entry, &fault) ||
        json_integer_value(json_object_get(*entry, "kpick_calibration")) != FORMAT)
        return NULL;
    return json_string_value(json_object_get(*entry, "device"));
}

static int read_whole(const shared_file *file, char **bytes, size_t *length)
{
    struct stat status;
    if (fstat(file->descriptor, &status) == 0 && status.st_size > MAX_BYTES)
        return FILE_FOREIGN;
    int error = handle_read(file, 0, bytes, length);
    size_t head = strlen(LINE_START);
    if (!error && *length > 0 && memcmp(*bytes, LINE_START, *length < head ? *length : head) != 0)
        return FILE_FOREIGN;
    return error;
}

void calibration_file_load(const char *cache_path, calibration_taker *take, void *user)
{
    char path[PATH_MAX], *bytes = NULL;
    size_t length = 0;
    shared_file file;
    if (snprintf(path, sizeof path, "%s" SUFFIX, cache_path) >= (int)sizeof path ||
        access(path, R_OK) != 0 || handle_open(&file, path, O_RDONLY, 0) != 0)
        return;
    handle_lock(&file, LOCK_OF_END_SHARED, true);
    int error = read_whole(&file, &bytes, &length);
    handle_close(&file);
    for (text_span rest = {bytes, length}; !error && rest.length > 0;) {
        json_t *entry;
        kpick_calibration found;
        const char *identity = parse_line(next_line(&rest), &entry);
        if (identity && read_entry(entry, &found))
            take(identity, &found, user);
        json_decref(entry);
    }
    free(bytes);
}

/* Keeps the whole lines of other devices and formats. The file is small, and can be measured
 * again, so it is rewritten in place. */
static int replace_entry(const shared_file *file, const char *identity, const char *added)
{
    char *bytes = NULL;
    size_t length = 0, kept = 0;
    int error = handle_lock(file, LOCK_OF_END, true);
    error = error ? error : read_whole(file, &bytes, &length);
    bool is_there = !error && length > 0 && memmem(bytes, length, added, strlen(added));
    for (text_span rest = {bytes, length}; !error && !is_there && rest.length > 0;) {
        json_t *entry;
        text_span line = next_line(&rest);
        const char *device = parse_line(line, &entry);
        if (line.bytes[line.length - 1] == '\n' && !(device && strcmp(device, identity) == 0)) {
            memmove(bytes + kept, line.bytes, line.length);
            kept += line.length;
        }
        json_decref(entry);
    }
    if (!error && !is_there) {
        error = ftruncate(file->descriptor, 0) == 0 ? 0 : errno;
        error = error ? error : handle_write(file, (text_span){added, strlen(added)});
        error = error || kept == 0 ? error : handle_write(file, (text_span){bytes, kept});
    }
    free(bytes);
    return error;
}

void calibration_file_store(const char *cache_path, const char *identity,
                            const kpick_calibration *made, const logger *log)
{
    char path[PATH_MAX];
    json_t *entry = calibration_json(identity, made);
    char *line = entry ? print_json_line(entry) : NULL;
    json_decref(entry);
    bool fits = snprintf(path, sizeof path, "%s" SUFFIX, cache_path) < (int)sizeof path;
    shared_file file;
    int error = !line ? ENOMEM : !fits ? ENAMETOOLONG : file_open_to_append(&file, path);
    if (line && !error) {
        error = replace_entry(&file, identity, line);
        handle_close(&file);
    }
    free(line);
    if (error)
        log_message(log, KPICK_LOG_WARNING, "the calibration is not stored in %s: %s", path,
                    error == FILE_FOREIGN ? "it is some other file" : file_error_text(error).text);
}
