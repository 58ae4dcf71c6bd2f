/* Compiles a kernel's source at run time, for an AMD GPU that no code object of the build fits. */
#ifndef KPICK_IMPLS_GPU_HIPRTC_H
#define KPICK_IMPLS_GPU_HIPRTC_H

#include "gpu/source.h"

/* With a NULL target it compiles for the current device. *out lasts as long as the process, and is
 * given again for the same source and `model`. KPICK_ERROR_ABSENT if hiprtc is not installed, or
 * cannot compile it. */
kpick_status hiprtc_compile(const char *source, const char *model, const char *target,
                            gpu_image *out);

#endif
