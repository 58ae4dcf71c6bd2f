/* Where a cache is. kpick_default_cache_path is defined here too. */
#ifndef KPICK_CACHE_PATH_H
#define KPICK_CACHE_PATH_H

/* A copy for you to free that stays right when the working folder changes. Gives 0 or errno. */
int path_anchor(const char *path, char **anchored);

#endif
