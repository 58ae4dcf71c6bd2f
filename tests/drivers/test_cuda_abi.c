/* What kpick assumes of CUDA and NVTX, against the toolkit's headers and stub. */
#include <dlfcn.h>

#include "device/cuda/abi.h"
#include "device/cuda/nvtx.h"
#include "device/streams/codes.h"
#include "support/testing.h"

#ifdef HAS_CUDA_SDK
#include <cuda.h>
#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#endif

typedef CUresult cuda_result;
typedef CUcontext cuda_context;
typedef CUstream cuda_stream;
typedef CUevent cuda_event;
typedef CUdevice_attribute cuda_attribute;
typedef CUmodule cuda_module;
typedef CUfunction cuda_function;
typedef CUstreamCaptureStatus cuda_capture_status;
typedef CUstreamCaptureMode cuda_capture_mode;
#endif

/* The lists name what came with this version. */
#if defined(CUDA_VERSION) && CUDA_VERSION >= 13000
#define HAS_CUDA_13
#endif

#define SKIP_WITHOUT(what) (print_message("%s is not installed\n", what), skip())

TEST(cuda_prototypes_and_names_match_the_header)
{
#ifdef HAS_CUDA_13
#define TEXT(name) #name
/* NOLINTBEGIN(bugprone-macro-parentheses): a type */
#define CHECK_FUNCTION(name, exported, parameters)                                                 \
    assert_string_equal(TEXT(name), #exported);                                                    \
    assert_true(__builtin_types_compatible_p(__typeof__(name), CUresult parameters));
    /* NOLINTEND(bugprone-macro-parentheses) */
    CUDA_FUNCTIONS(CHECK_FUNCTION)
    CUDA_FUNCTIONS_WITH_FALLBACK(CHECK_FUNCTION)

    const size_t enums[] = {sizeof(cuda_result), sizeof(cuda_attribute),
                            sizeof(cuda_capture_status), sizeof(cuda_capture_mode)};
    for (size_t i = 0; i < COUNT_OF(enums); i++)
        assert_int_equal(enums[i], sizeof(int));
#else
    SKIP_WITHOUT("CUDA 13 or later");
#endif
}

TEST(cuda_constants_match_the_header)
{
#ifdef HAS_CUDA_13
#define CHECK_CODE(name, value) assert_int_equal(name, value);
    CUDA_STICKY_CODES(CHECK_CODE)
    assert_int_equal(DRIVER_OK, CUDA_SUCCESS);
    assert_int_equal(DRIVER_INVALID_VALUE, CUDA_ERROR_INVALID_VALUE);
    assert_int_equal(DRIVER_NO_DEVICE, CUDA_ERROR_NO_DEVICE);
    assert_int_equal(DRIVER_NOT_READY, CUDA_ERROR_NOT_READY);
    assert_int_equal(DRIVER_CAPTURED_EVENT, CUDA_ERROR_CAPTURED_EVENT);
    assert_int_equal(CUDA_STUB_LIBRARY, CUDA_ERROR_STUB_LIBRARY);
    assert_int_equal(CAPTURE_STATUS_NONE, CU_STREAM_CAPTURE_STATUS_NONE);
    assert_int_equal(CAPTURE_MODE_RELAXED, CU_STREAM_CAPTURE_MODE_RELAXED);
    assert_int_equal(EVENT_FLAGS_DEFAULT, CU_EVENT_DEFAULT);
    assert_int_equal(EVENT_FLAGS_UNTIMED, CU_EVENT_DISABLE_TIMING);
    assert_int_equal(DRIVER_NO_MEMORY, CUDA_ERROR_OUT_OF_MEMORY);
    assert_int_equal(STREAM_FLAGS_DEFAULT, CU_STREAM_DEFAULT);
    assert_int_equal(CUDA_MULTIPROCESSORS, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    assert_int_equal(CUDA_L2_BYTES, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
    assert_int_equal(CUDA_CAPABILITY_MAJOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
    assert_int_equal(CUDA_CAPABILITY_MINOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    assert_in_range((uintptr_t)CU_STREAM_LEGACY, 1, CUDA_LAST_SPECIAL_STREAM);
    assert_int_equal((uintptr_t)CU_STREAM_PER_THREAD, CUDA_LAST_SPECIAL_STREAM);
#else
    SKIP_WITHOUT("CUDA 13 or later");
#endif
}

TEST(cuda_names_are_exported_by_the_stub)
{
#if defined(HAS_CUDA_13) && defined(CUDA_STUB)
    void *stub = dlopen(CUDA_STUB, RTLD_LAZY);
    assert_non_null(stub);
#define CHECK_EXPORTED(name, exported, parameters) assert_non_null(dlsym(stub, #exported));
#define CHECK_FALLBACK(name, exported, parameters) assert_non_null(dlsym(stub, #name));
    CUDA_FUNCTIONS(CHECK_EXPORTED)
    CUDA_FUNCTIONS_WITH_FALLBACK(CHECK_EXPORTED)
    CUDA_FUNCTIONS_WITH_FALLBACK(CHECK_FALLBACK)
#else
    SKIP_WITHOUT("The stub of CUDA 13 or later");
#endif
}

TEST(the_nvtx_protocol_matches_the_header)
{
#ifdef NVTX_VERSION
    assert_int_equal(NVTX_PROTOCOL, NVTX_VERSION);
    assert_int_equal(NVTX_CALLBACKS_TABLE, NVTX_ETID_CALLBACKS);
    assert_int_equal(NVTX_VERSION_TABLE, NVTX_ETID_VERSIONINFO);
    assert_int_equal(NVTX_CORE_MODULE, NVTX_CB_MODULE_CORE);
    assert_int_equal(NVTX_MODULE_COUNT, NVTX_CB_MODULE_SIZE);
    assert_int_equal(NVTX_PUSH_SLOT, NVTX_CBID_CORE_RangePushA);
    assert_int_equal(NVTX_POP_SLOT, NVTX_CBID_CORE_RangePop);
    assert_int_equal(sizeof(nvtx_callbacks_table), sizeof(NvtxExportTableCallbacks));
    assert_int_equal(sizeof(nvtx_version_table), sizeof(NvtxExportTableVersionInfo));
    assert_int_equal(offsetof(nvtx_version_table, version),
                     offsetof(NvtxExportTableVersionInfo, version));
    assert_int_equal(offsetof(nvtx_version_table, set_profiler_version),
                     offsetof(NvtxExportTableVersionInfo, SetInjectionNvtxVersion));

    const NvtxExportTableCallbacks *theirs =
        NVTX_VERSIONED_IDENTIFIER(nvtxGetExportTable)(NVTX_ETID_CALLBACKS);
    const unsigned ours[NVTX_MODULE_COUNT] = {NVTX_SLOT_COUNTS};
    for (int module = NVTX_CORE_MODULE; module < NVTX_MODULE_COUNT; module++) {
        unsigned count = 0;
        assert_true(theirs->GetModuleFunctionTable(module, NULL, &count));
        assert_int_equal(ours[module], count);
        assert_in_range(count, 1, NVTX_MAX_SLOTS);
    }
#else
    SKIP_WITHOUT("NVTX");
#endif
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cuda_prototypes_and_names_match_the_header),
        cmocka_unit_test(cuda_constants_match_the_header),
        cmocka_unit_test(cuda_names_are_exported_by_the_stub),
        cmocka_unit_test(the_nvtx_protocol_matches_the_header),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
