/* The HTML page: the template, around the evidence as JSON that page/model.js reads. */
#ifndef KPICK_CLI_REPORT_PAGE_H
#define KPICK_CLI_REPORT_PAGE_H

#include <stdio.h>

#include "cli/report/selection.h"

/* Past these a browser crawls. */
enum { PAGE_MAX_DECISIONS = 100000, PAGE_MAX_BYTES = 256 << 20 };

/* The stream must be in memory. */
kpick_status page_write(FILE *stream, const selection *from);

#endif
