/* Which build is being checked, so that `kpick verify` can tell shards of two apart. */
#ifndef KPICK_CLI_CHECK_BUILD_H
#define KPICK_CLI_CHECK_BUILD_H

#include <jansson.h>

#include <kpick/kpick.h>

/* Adds a digest of each file: the command, the plugin (which may be NULL) and the libraries that
 * loading it brings in. Call it in a child that has loaded neither it nor a driver. */
kpick_status build_describe(const char *plugin, json_t *digests);

#endif
