#ifndef KPICK_CLI_REPORT_QUALITY_H
#define KPICK_CLI_REPORT_QUALITY_H

#include <kpick/kpick.h>

static inline const char *sample_quality_word(kpick_sample_quality quality)
{
    static const char *const words[] = {
        [KPICK_SAMPLE_UNCHECKED] = "unchecked",
        [KPICK_SAMPLE_CLEAN] = "clean",
        [KPICK_SAMPLE_STALLED] = "stalled",
        [KPICK_SAMPLE_IMPOSSIBLE] = "impossible",
    };
    return words[quality];
}

#endif
