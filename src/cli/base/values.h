/* The kinds of value that options take. */
#ifndef KPICK_CLI_BASE_VALUES_H
#define KPICK_CLI_BASE_VALUES_H

#include "cli/base/command.h"

#define MILLISECOND_NS UINT64_C(1000000)
#define SECOND_NS UINT64_C(1000000000)
#define DAY_NS (86400 * SECOND_NS)

option_reader read_text;     /* into a const char * */
option_reader read_count;    /* into a uint64_t, within the option's limits */
option_reader read_duration; /* into a uint64_t of nanoseconds, within the option's limits */

/* For other readers. Each takes the whole text or gives false. */
bool parse_count(const char *text, uint64_t *count);     /* digits alone */
bool parse_decimal(const char *text, double *number);    /* 1.5 */
bool parse_duration(const char *text, uint64_t *length); /* 50us, 1.5s: in nanoseconds */

/* KPICK_ARCH_DEFAULT if there is none. */
kpick_arch arch_named(const char *name);

/* The valid choices, for a message: "cpu, vulkan, cuda". Starts zeroed. */
typedef struct {
    char text[512];
} word_list;

void word_list_add(word_list *list, const char *word);

#endif
