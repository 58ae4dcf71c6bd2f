/* Races in the Trace Event format, which Perfetto and chrome://tracing open. Each race is a
 * process, each impl a thread, each sample a slice, and its stall a slice inside it. */
#include "cli/report/report.h"

enum { TRACE_MAX_RACES = 100 };

typedef struct {
    FILE *stream;
    const char *separator;
    int process;
} event_writer;

/* Takes the event. */
static void put_event(event_writer *out, json_t *event)
{
    size_t style = JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15);
    fputs(out->separator, out->stream);
    out->separator = ",\n";
    json_dumpf(event, out->stream, style);
    json_decref(event);
}

static int thread_of(const event_writer *out, size_t impl)
{
    return out->process + 1 + (int)impl;
}

static void put_metadata(event_writer *out, int thread, const char *kind, json_t *args)
{
    put_event(out, json_pack("{ss ss si si so}", "ph", "M", "name", kind, "pid", out->process,
                             "tid", thread, "args", args));
}

/* A viewer would obey bidi controls. */
static json_t *name_args(const char *name, const char *detail, const char *label)
{
    char *text = TEXT("%s %s%s%s", name, detail, label ? ", " : "", label ? label : "");
    text_make_printable(text);
    return json_pack("{ss}", "name", text);
}

static void put_names(event_writer *out, const evidence_decision *decision)
{
    put_metadata(
        out, out->process, "process_name",
        name_args(decision->op, shape_text(decision->shape, decision->rank).text, decision->label));
    for (size_t i = 0; i < decision->impl_count; i++) {
        const char *state = TEXT("(%s)", kpick_impl_state_name(decision->impls[i].state));
        put_metadata(out, thread_of(out, i), "thread_name",
                     name_args(decision->impls[i].name, state, NULL));
        put_metadata(out, thread_of(out, i), "thread_sort_index",
                     json_pack("{si}", "sort_index", (int)i));
    }
}

/* Whole nanoseconds, up to 11 days, which 15 digits hold. */
static double whole_ns(double ns)
{
    return round(fmin(fmax(ns, 0), 1e15));
}

/* Takes the args. */
static void put_slice(event_writer *out, const evidence_sample *taken, const char *name,
                      double length_ns, json_t *args)
{
    /* Rounding both ends keeps neighbours from overlapping. */
    double start_ns = whole_ns(taken->at_ns), end_ns = whole_ns(taken->at_ns + length_ns);
    put_event(out, json_pack("{ss ss ss si si sf sf so}", "ph", "X", "cat", "kpick", "name", name,
                             "pid", out->process, "tid", thread_of(out, taken->impl), "ts",
                             start_ns / 1000, "dur", (end_ns - start_ns) / 1000, "args", args));
}

static void put_sample(event_writer *out, const evidence_sample *taken, size_t trial)
{
    bool is_possible = taken->quality != KPICK_SAMPLE_IMPOSSIBLE;
    bool is_stalled = taken->quality == KPICK_SAMPLE_STALLED;
    const char *name = !is_possible    ? "impossible"
                       : taken->warmup ? "warmup"
                       : is_stalled    ? "disturbed"
                                       : "sample";
    put_slice(out, taken, name, is_possible ? taken->elapsed_ns * taken->runs : 0,
              json_pack("{sI sf sf sI ss}", "trial", (json_int_t)trial, "elapsed_ns",
                        taken->elapsed_ns, "stalled_ns", taken->stalled_ns, "runs",
                        (json_int_t)taken->runs, "quality", sample_quality_word(taken->quality)));
    if (is_stalled)
        put_slice(
            out, taken, "stall", fmin(taken->stalled_ns, taken->elapsed_ns) * taken->runs,
            json_pack("{ss}", "note", "its length is measured, its place in the trial is not"));
}

size_t count_races(void)
{
    size_t count = 0;
    for (size_t i = 0; i < chosen.count; i++)
        count += chosen.decisions[i]->sample_count > 0;
    return count;
}

void write_chrome_trace(FILE *stream)
{
    size_t races = count_races();
    if (races == 0)
        refuse("--trace: no chosen decision has samples; one that was cached, forced or "
               "the only candidate had no race");
    if (races > TRACE_MAX_RACES)
        refuse("--trace: %zu races are over the limit of %d; choose fewer with --op, "
               "--shape or --label",
               races, TRACE_MAX_RACES);
    event_writer out = {stream, .separator = "\n", .process = 1};
    fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", stream);
    for (size_t i = 0; i < chosen.count; i++) {
        const evidence_decision *decision = chosen.decisions[i];
        if (decision->sample_count == 0)
            continue;
        put_names(&out, decision);
        for (size_t trial = 0; trial < decision->sample_count; trial++)
            put_sample(&out, &decision->samples[trial], trial + 1);
        /* No two processes or threads share an id. */
        out.process = thread_of(&out, decision->impl_count);
    }
    fputs("\n]}\n", stream);
}
