#include "gpu/source.h"

extern const gpu_program gpu_spin_program;

const gpu_source gpu_spin_source = {&gpu_spin_program, "spin", GPU_SPIN_THREADS, 0};
