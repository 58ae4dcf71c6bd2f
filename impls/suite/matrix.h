/* The check matrix: the cases on which `kpick check` runs the bundled ops. */
#ifndef KPICK_IMPLS_SUITE_MATRIX_H
#define KPICK_IMPLS_SUITE_MATRIX_H

#include <kpick/suite.h>

/* As kpick_ops_suite, with the op "block" too, and the matrix for its cases. Their order, costs and
 * arguments are the same on every arch and machine. Only device may be NULL. */
kpick_status ops_matrix(kpick_context *context, kpick_device *device, kpick_suite *suite);

#endif
