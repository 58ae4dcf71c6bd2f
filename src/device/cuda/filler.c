#include "device/cuda/filler.h"

/* It waits for nothing but the time, so an impl that synchronises behind it cannot deadlock. The
 * difference is unsigned, so a timer that is set back ends it too. */
static const char ptx[] = ".version 4.0\n"
                          ".target sm_50\n"
                          ".address_size 64\n"
                          ".visible .entry kpick_filler(.param .u64 length_ns) {\n"
                          "  .reg .u64 %length, %began, %passed;\n"
                          "  .reg .pred %early;\n"
                          "  ld.param.u64 %length, [length_ns];\n"
                          "  mov.u64 %began, %globaltimer;\n"
                          "AGAIN:\n"
                          "  mov.u64 %passed, %globaltimer;\n"
                          "  sub.u64 %passed, %passed, %began;\n"
                          "  setp.lt.u64 %early, %passed, %length;\n"
                          "  @%early bra AGAIN;\n"
                          "  ret;\n"
                          "}\n";

cuda_filler cuda_filler_load(void)
{
    cuda_filler filler = {0};
    int mode = driver_relax_capture(&cuda.driver);
    if (cuda.cuModuleLoadData(&filler.module, ptx) != DRIVER_OK)
        filler.module = NULL;
    else if (cuda.cuModuleGetFunction(&filler.function, filler.module, "kpick_filler") != DRIVER_OK)
        filler.function = NULL;
    driver_restore_capture(&cuda.driver, mode);
    return filler;
}

void cuda_filler_unload(const cuda_filler *filler)
{
    if (filler->module)
        cuda.cuModuleUnload(filler->module);
}

int cuda_filler_launch(const cuda_filler *filler, cuda_stream stream, uint64_t length_ns)
{
    void *arguments[] = {&length_ns};
    return cuda.cuLaunchKernel(filler->function, 1, 1, 1, 1, 1, 1, 0, stream, arguments, NULL);
}
