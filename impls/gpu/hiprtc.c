#include "gpu/hiprtc.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/arch.h"

typedef struct {
    int (*create)(void **program, const char *source, const char *name, int header_count,
                  const char **headers, const char **header_names);
    int (*compile)(void *program, int option_count, const char **options);
    int (*log_size)(void *program, size_t *size);
    int (*log)(void *program, char *text);
    int (*code_size)(void *program, size_t *size);
    int (*code)(void *program, char *bytes);
    int (*destroy)(void **program);
} compiler;

/* A source's kernels are loaded one by one, and compiling it takes seconds. */
typedef struct compiled {
    struct compiled *next;
    const char *source;
    char model[KPICK_MAX_NAME + 1];
    size_t size;
    _Alignas(16) char bytes[];
} compiled;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static compiled *all_compiled;

/* Through ROCm 6 it is also part of the runtime, which is loaded already. */
static void *open_library(void)
{
    static const char *const runtimes[] = {"libamdhip64.so.6", "libamdhip64.so.5"};
    static const char *const own[] = {"libhiprtc.so.7", "libhiprtc.so.6",
                                      "/opt/rocm/lib/libhiprtc.so"};
    void *library = NULL;
    for (size_t i = 0; i < 2 && !library; i++) {
        library = dlopen(runtimes[i], RTLD_LAZY | RTLD_NOLOAD);
        library = library && dlsym(library, "hiprtcCreateProgram") ? library : NULL;
    }
    for (size_t i = 0; i < 3 && !library; i++)
        library = dlopen(own[i], RTLD_LAZY);
    return library;
}

static bool find_compiler(compiler *rtc)
{
    void *library = open_library();
#define FIND(member, name) (*(void **)&rtc->member = dlsym(library, "hiprtc" name))
    return library && FIND(create, "CreateProgram") && FIND(compile, "CompileProgram") &&
           FIND(log_size, "GetProgramLogSize") && FIND(log, "GetProgramLog") &&
           FIND(code_size, "GetCodeSize") && FIND(code, "GetCode") &&
           FIND(destroy, "DestroyProgram");
}

static kpick_status report_failure(const compiler *rtc, void *program, int code)
{
    size_t size = 0;
    char *text = program && rtc->log_size(program, &size) == 0 ? calloc(1, size + 1) : NULL;
    if (text && size > 0)
        rtc->log(program, text);
    gpu_record_error("hiprtc gave error %d: %.300s", code, text ? text : "");
    free(text);
    return KPICK_ERROR_ABSENT;
}

/* Needs the mutex. Puts the result at the head of the list. */
static kpick_status compile(const char *source, const char *model, const char *target)
{
    compiler rtc;
    if (!find_compiler(&rtc))
        return gpu_error(KPICK_ERROR_ABSENT, "hiprtc is not installed");
    char target_option[64];
    snprintf(target_option, sizeof target_option, "--offload-arch=%s", target ? target : "");
    const char *options[] = {"-O3", "-std=c++17", target_option};
    void *program = NULL;
    size_t size = 0;
    int code = rtc.create(&program, source, "kernels.hip", 0, NULL, NULL);
    code = code ? code : rtc.compile(program, target ? 3 : 2, options);
    code = code ? code : rtc.code_size(program, &size);
    compiled *made = code ? NULL : calloc(1, sizeof *made + size + 1);
    code = made ? rtc.code(program, made->bytes) : code;
    kpick_status status = code    ? report_failure(&rtc, program, code)
                          : !made ? gpu_error(KPICK_ERROR_NO_MEMORY, "out of memory for a kernel")
                                  : KPICK_OK;
    if (program)
        rtc.destroy(&program);
    if (status != KPICK_OK) {
        free(made);
        return status;
    }
    made->next = all_compiled;
    made->source = source;
    made->size = size;
    snprintf(made->model, sizeof made->model, "%s", model);
    all_compiled = made;
    return KPICK_OK;
}

kpick_status hiprtc_compile(const char *source, const char *model, const char *target,
                            gpu_image *out)
{
    pthread_mutex_lock(&mutex);
    const compiled *known = all_compiled;
    while (known && (known->source != source || strcmp(known->model, model) != 0))
        known = known->next;
    kpick_status status = known ? KPICK_OK : compile(source, model, target);
    known = known ? known : all_compiled;
    if (status == KPICK_OK)
        *out = (gpu_image){"hiprtc", known->bytes, known->size};
    pthread_mutex_unlock(&mutex);
    return status;
}
