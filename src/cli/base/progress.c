#include "cli/base/progress.h"

#include <inttypes.h>

#include "cli/base/output.h"
#include "cli/base/values.h"
#include "support/monotonic.h"

static const char FULL_BAR[] = "####################";
enum { BAR_WIDTH = sizeof FULL_BAR - 1 };

progress progress_start(const char *unit, uint64_t total)
{
    progress meter = {.unit = unit, .total = total, .as_bar = is_terminal(stderr)};
    meter.start_ns = monotonic_ns();
    meter.next_show_ns = meter.start_ns + (meter.as_bar ? 0 : SECOND_NS);
    return meter;
}

void progress_show(progress *meter, uint64_t done, const char *note)
{
    uint64_t now_ns = monotonic_ns(), spent_ns = now_ns - meter->start_ns;
    if (now_ns < meter->next_show_ns)
        return;
    /* Lines thin out, so that a long job leaves a short log. */
    uint64_t line_gap_ns = spent_ns < 60 * SECOND_NS ? spent_ns : 60 * SECOND_NS;
    meter->next_show_ns = now_ns + (meter->as_bar ? 100 * MILLISECOND_NS : line_gap_ns);

    char left[40] = "";
    if (done > 0)
        snprintf(left, sizeof left, ", about %.0f s left",
                 (double)spent_ns / 1e9 * (double)(meter->total - done) / (double)done);
    char text[160];
    snprintf(text, sizeof text, "%" PRIu64 " of %" PRIu64 " %s, %s%s", done, meter->total,
             meter->unit, note, left);
    if (meter->as_bar)
        fprintf(stderr, "\r[%-*.*s] %s\033[K", BAR_WIDTH, (int)(done * BAR_WIDTH / meter->total),
                FULL_BAR, text);
    else
        fprintf(stderr, "%s\n", text);
}

void progress_end(const progress *meter)
{
    if (meter->as_bar)
        fputs("\r\033[K", stderr);
}
