/* The process's control groups for the CPU. `root` goes before each path, and is "" but in tests.
 */
#ifndef KPICK_SUPPORT_CGROUP_H
#define KPICK_SUPPORT_CGROUP_H

/* Visits the folder of its own group and of each above it, since a quota may be set at any level.
 */
void cgroup_visit(const char *root, void (*visit)(const char *folder, void *user), void *user);

/* How many CPUs' time its tightest quota allows, rounded up; INT_MAX if it has none. */
int cgroup_quota_cpus(const char *root);

#endif
