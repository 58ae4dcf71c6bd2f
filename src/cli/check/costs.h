/* Gives each case of an inventory its cost, estimated or measured, and then its owner. */
#ifndef KPICK_CLI_CHECK_COSTS_H
#define KPICK_CLI_CHECK_COSTS_H

#include "cli/check/request.h"

/* Each arch is split on its own, so that its shards do not depend on which others are present. */
kpick_status costs_assign_owners(const check_request *request, json_t *cases);

#endif
