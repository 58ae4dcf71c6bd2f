#include "support/blas.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/targets.h"

typedef struct {
    const char *setting;   /* of the variable that chooses the kernels */
    const char *as_strong; /* the kernel sets that make it needless */
} kernel_choice;

typedef struct {
    const char *name, *file, *version_function, *kernel_variable;
    const char *(*kernels)(void *handle);
    kernel_choice avx2, avx512;
} blas_library;

/* ISO C has no cast from dlsym's result to a function. */
#define FIND(pointer, handle, name) (*(void **)&(pointer) = dlsym(handle, name))

static const char *text_from(void *handle, const char *function)
{
    const char *(*get)(void);
    return FIND(get, handle, function) ? get() : "unknown";
}

static const char *openblas_kernels(void *handle)
{
    return text_from(handle, "openblas_get_corename");
}

static const char *blis_kernels(void *handle)
{
    void (*start)(void);
    int (*id)(void);
    const char *(*name_of)(int);
    if (!FIND(start, handle, "bli_init") || !FIND(id, handle, "bli_arch_query_id") ||
        !FIND(name_of, handle, "bli_arch_string"))
        return "unknown";
    start();
    return name_of(id());
}

/* BLIS numbers its kernel sets: 3 is haswell, and 0 is skx. */
static const blas_library libraries[] = {
    {"OpenBLAS",
     "libopenblas.so.0",
     "openblas_get_config",
     "OPENBLAS_CORETYPE",
     openblas_kernels,
     {"Haswell", "Haswell Zen"},
     {"SkylakeX", "SkylakeX Cooperlake SapphireRapids"}},
    {"BLIS",
     "libblis.so.4",
     "bli_info_get_version_str",
     "BLIS_ARCH_TYPE",
     blis_kernels,
     {"3", "haswell zen zen2 zen3"},
     {"0", "skx zen4 zen5"}},
};

static const kernel_choice *widest_for_this_cpu(const blas_library *library)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq"))
        return &library->avx512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return &library->avx2;
#endif
    (void)library;
    return NULL;
}

static bool bind_peer(const blas_library *library, void *handle, blas *out)
{
    if (!handle || !FIND(out->sgemm, handle, "cblas_sgemm") ||
        !FIND(out->sgemv, handle, "cblas_sgemv") || !FIND(out->saxpy, handle, "cblas_saxpy"))
        return false;
    out->library = library->name;
    snprintf(out->name, sizeof out->name, "%s/%s", library->name, library->kernels(handle));
    return true;
}

/* In a namespace of its own, since a library chooses its kernels once. */
static bool open_copy(const blas_library *library, blas *out)
{
    return bind_peer(library, dlmopen(LM_ID_NEWLM, library->file, RTLD_NOW), out);
}

/* BLIS aborts if it was built without the kernels asked for. */
static bool copy_opens(const blas_library *library)
{
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        blas unused;
        close(STDERR_FILENO);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        _exit(!open_copy(library, &unused));
    }
    int status = 1;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

static size_t open_library(const blas_library *library, blas *out)
{
    unsetenv(library->kernel_variable);
    void *handle = dlopen(library->file, RTLD_NOW | RTLD_LOCAL);
    if (!bind_peer(library, handle, out)) {
        skipped(library->name, "not installed with CBLAS; `make deps-bench` installs it");
        return 0;
    }
    fact(out->name, text_from(handle, library->version_function));
    const kernel_choice *widest = widest_for_this_cpu(library);
    if (!widest || strstr(widest->as_strong, library->kernels(handle)))
        return 1;

    setenv(library->kernel_variable, widest->setting, 1);
    bool opened = copy_opens(library) && open_copy(library, out + 1);
    unsetenv(library->kernel_variable);
    if (opened)
        fact(out[1].name, "forced, since the library passes over its widest kernels on this CPU");
    else
        skipped(library->name, "it passes over this CPU's widest kernels, and cannot be forced");
    return 1 + opened;
}

size_t blas_open_all(blas peers[MAX_BLAS_PEERS])
{
    unsetenv("OPENBLAS_L2_SIZE");
    setenv("OPENBLAS_NUM_THREADS", "1", 1);
    setenv("BLIS_NUM_THREADS", "1", 1);
    size_t count = 0;
    for (size_t i = 0; i < sizeof libraries / sizeof *libraries; i++)
        count += open_library(&libraries[i], peers + count);
    return count;
}
