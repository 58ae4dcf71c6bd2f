/* The public names of versions and enum values. */
#include <kpick/kpick.h>

#define WORD_FOR(words, value)                                                                     \
    ((size_t)(value) < sizeof(words) / sizeof((words)[0]) ? (words)[value] : "unknown")
#define QUOTE(text) #text
#define VERSION_TEXT(major, minor, patch) QUOTE(major) "." QUOTE(minor) "." QUOTE(patch)

const char *kpick_version(void)
{
    return VERSION_TEXT(KPICK_VERSION_MAJOR, KPICK_VERSION_MINOR, KPICK_VERSION_PATCH);
}

const char *kpick_status_name(kpick_status status)
{
    static const char *const words[] = {
        [KPICK_OK] = "ok",
        [KPICK_ERROR_INVALID] = "invalid input",
        [KPICK_ERROR_NO_MEMORY] = "out of memory",
        [KPICK_ERROR_DUPLICATE] = "duplicate name",
        [KPICK_ERROR_NOT_FOUND] = "not found",
        [KPICK_ERROR_LIMIT] = "past a limit",
        [KPICK_ERROR_UNSUPPORTED] = "unsupported shape",
        [KPICK_ERROR_DECLINED] = "every impl declined",
        [KPICK_ERROR_IMPL_FAILED] = "an impl failed",
        [KPICK_ERROR_ABSENT] = "absent arch or device",
        [KPICK_ERROR_TIMEOUT] = "timeout",
        [KPICK_ERROR_DEVICE_LOST] = "device lost",
        [KPICK_ERROR_DRIVER] = "driver error",
        [KPICK_ERROR_CANCELLED] = "cancelled",
        [KPICK_ERROR_DISAGREEMENT] = "ranks disagree",
    };
    return WORD_FOR(words, status);
}

const char *kpick_arch_name(kpick_arch arch)
{
    static const char *const words[] = {
        [KPICK_ARCH_DEFAULT] = "default", [KPICK_ARCH_CPU] = "cpu", [KPICK_ARCH_VULKAN] = "vulkan",
        [KPICK_ARCH_CUDA] = "cuda",       [KPICK_ARCH_HIP] = "hip",
    };
    return WORD_FOR(words, arch);
}

const char *kpick_verdict_name(kpick_verdict verdict)
{
    static const char *const words[] = {
        [KPICK_UNDECIDED] = "undecided",
        [KPICK_CLEAR] = "clear",
        [KPICK_TIE] = "tie",
        [KPICK_PROVISIONAL] = "provisional",
    };
    return WORD_FOR(words, verdict);
}

const char *kpick_source_name(kpick_source source)
{
    static const char *const words[] = {
        [KPICK_SOURCE_NONE] = "none",
        [KPICK_SOURCE_RACED] = "raced",
        [KPICK_SOURCE_CACHED] = "cached",
        [KPICK_SOURCE_FORCED] = "forced",
        [KPICK_SOURCE_ONLY_CANDIDATE] = "only candidate",
        [KPICK_SOURCE_DEFAULT] = "default",
        [KPICK_SOURCE_PREDICTED] = "predicted",
    };
    return WORD_FOR(words, source);
}

const char *kpick_impl_state_name(kpick_impl_state state)
{
    static const char *const words[] = {
        [KPICK_STATE_UNTRIED] = "untried",
        [KPICK_STATE_RACING] = "racing",
        [KPICK_STATE_WINNER] = "winner",
        [KPICK_STATE_SLOWER] = "slower",
        [KPICK_STATE_TIED] = "tied",
        [KPICK_STATE_UNRESOLVED] = "unresolved",
        [KPICK_STATE_DECLINED] = "declined",
        [KPICK_STATE_FAILED] = "failed",
        [KPICK_STATE_UNSUPPORTED] = "unsupported",
        [KPICK_STATE_REJECTED] = "rejected",
        [KPICK_STATE_UNCHECKED] = "unchecked",
    };
    return WORD_FOR(words, state);
}
