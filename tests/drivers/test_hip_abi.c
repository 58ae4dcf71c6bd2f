/* What kpick assumes of HIP, against its header and library. */
#include <dlfcn.h>

#include "device/hip/abi.h"
#include "device/streams/codes.h"
#include "support/testing.h"

#ifdef HAS_HIP_SDK
#include <hip/hip_runtime_api.h>

typedef hipError_t hip_result;
typedef hipStream_t hip_stream;
typedef hipEvent_t hip_event;
typedef hipDeviceAttribute_t hip_attribute;
typedef hipStreamCaptureStatus hip_capture_status;
typedef hipStreamCaptureMode hip_capture_mode;
#endif

#define SKIP_WITHOUT_HIP() (print_message("HIP's development files are not installed\n"), skip())

TEST(hip_prototypes_and_names_match_the_header)
{
#ifdef HAS_HIP_SDK
#define TEXT(name) #name
/* NOLINTBEGIN(bugprone-macro-parentheses): a type */
#define CHECK_FUNCTION(result, name, parameters)                                                   \
    assert_string_equal(TEXT(name), #name);                                                        \
    assert_true(__builtin_types_compatible_p(__typeof__(name), result parameters));
    /* NOLINTEND(bugprone-macro-parentheses) */
    HIP_FUNCTIONS(CHECK_FUNCTION)

    const size_t enums[] = {sizeof(hip_result), sizeof(hip_attribute), sizeof(hip_capture_status),
                            sizeof(hip_capture_mode)};
    for (size_t i = 0; i < COUNT_OF(enums); i++)
        assert_int_equal(enums[i], sizeof(int));
#else
    SKIP_WITHOUT_HIP();
#endif
}

TEST(hip_constants_match_the_header)
{
#ifdef HAS_HIP_SDK
#define CHECK_CODE(name, value) assert_int_equal(name, value);
    HIP_STICKY_CODES(CHECK_CODE)
    assert_int_equal(DRIVER_OK, hipSuccess);
    assert_int_equal(DRIVER_INVALID_VALUE, hipErrorInvalidValue);
    assert_int_equal(DRIVER_NO_DEVICE, hipErrorNoDevice);
    assert_int_equal(DRIVER_NOT_READY, hipErrorNotReady);
    assert_int_equal(DRIVER_CAPTURED_EVENT, hipErrorCapturedEvent);
    assert_int_equal(CAPTURE_STATUS_NONE, hipStreamCaptureStatusNone);
    assert_int_equal(CAPTURE_MODE_RELAXED, hipStreamCaptureModeRelaxed);
    assert_int_equal(EVENT_FLAGS_DEFAULT, hipEventDefault);
    assert_int_equal(EVENT_FLAGS_UNTIMED, hipEventDisableTiming);
    assert_int_equal(DRIVER_NO_MEMORY, hipErrorOutOfMemory);
    assert_int_equal(STREAM_FLAGS_DEFAULT, hipStreamDefault);
    assert_int_equal(HIP_CAPABILITY_MAJOR, hipDeviceAttributeComputeCapabilityMajor);
    assert_int_equal(HIP_CAPABILITY_MINOR, hipDeviceAttributeComputeCapabilityMinor);
    assert_int_equal(HIP_MULTIPROCESSORS, hipDeviceAttributeMultiprocessorCount);
    assert_int_equal(HIP_VERSION_MAJOR * HIP_MAJOR_UNIT + HIP_VERSION_MINOR * HIP_MINOR_UNIT +
                         HIP_VERSION_PATCH,
                     HIP_VERSION);
#ifdef hipEventDisableSystemFence
    assert_int_equal(HIP_EVENT_NO_SYSTEM_FENCE, hipEventDisableSystemFence);
#endif
#else
    SKIP_WITHOUT_HIP();
#endif
}

TEST(hip_names_are_exported_by_the_runtime)
{
#ifdef HIP_LIBRARY
    void *runtime = dlopen(HIP_LIBRARY, RTLD_LAZY);
    assert_non_null(runtime);
#define CHECK_EXPORTED(result, name, parameters) assert_non_null(dlsym(runtime, #name));
    HIP_FUNCTIONS(CHECK_EXPORTED)
#else
    SKIP_WITHOUT_HIP();
#endif
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hip_prototypes_and_names_match_the_header),
        cmocka_unit_test(hip_constants_match_the_header),
        cmocka_unit_test(hip_names_are_exported_by_the_runtime),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
