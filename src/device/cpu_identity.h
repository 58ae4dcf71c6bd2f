/* What the cache knows a CPU by. */
#ifndef KPICK_DEVICE_CPU_IDENTITY_H
#define KPICK_DEVICE_CPU_IDENTITY_H

/* Its model, the features that matter to kernels and the cores that the process may use now, such
 * as "AMD EPYC (25/1), x86-64-v3, 2 cores". The text is ASCII, in static storage, and never
 * changes; a call after a change of affinity gives another. Never fails, locks or allocates. */
const char *cpu_identity(void);

#endif
