/* The files of page/, which `embed` joins at build time. Each array ends with a zero. */
#ifndef KPICK_CLI_REPORT_TEMPLATE_H
#define KPICK_CLI_REPORT_TEMPLATE_H

extern const unsigned char page_before_data[], page_after_data[];

#endif
