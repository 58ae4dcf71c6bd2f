/* An application's Vulkan device on lavapipe, under the validation layer, with no feature but
 * buffer device addresses. */
#ifndef KPICK_TESTS_OPS_GPU_LAVAPIPE_H
#define KPICK_TESTS_OPS_GPU_LAVAPIPE_H

#include <kpick/vulkan.h>

/* False if lavapipe or the layer is not installed. */
bool lavapipe_open(kpick_vulkan_handles *handles);
void lavapipe_close(const kpick_vulkan_handles *handles);

/* Warnings and errors from the layer, which are also printed. */
long lavapipe_messages(void);

#endif
