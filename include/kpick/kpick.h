/* kpick: register several impls of an op, race them, and call the fastest for each shape.
 *
 * Unless a declaration says otherwise:
 *  - a function may be called from any thread, also from inside an impl or another callback;
 *  - strings, shapes and structs that you pass are copied, and stay yours;
 *  - a struct that you fill starts with struct_size = sizeof the struct; any other field left
 *    zero or NULL takes its default;
 *  - on failure an `out` handle is set to NULL and kpick_last_error() names the cause.
 * kpick holds no lock while it runs your code. Callbacks must return: no longjmp or exception.
 *
 * The library never aborts or exits. A calling thread needs 28 kB of stack, and may be cancelled
 * inside an impl. One that has run a trial keeps a file of /proc open until it ends. A set-user-
 * ID program ignores every KPICK_ variable. */
#ifndef KPICK_KPICK_H
#define KPICK_KPICK_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KPICK_VERSION_MAJOR 0
#define KPICK_VERSION_MINOR 1
#define KPICK_VERSION_PATCH 0

#if defined(__GNUC__) && !defined(__clang__)
/* noplt saves a jump on each call into the shared library. */
#define KPICK_API __attribute__((visibility("default"), noplt))
#elif defined(__GNUC__)
#define KPICK_API __attribute__((visibility("default")))
#else
#define KPICK_API
#endif

#define KPICK_MAX_RANK 16    /* integers in a shape */
#define KPICK_MAX_IMPLS 4096 /* impls of one op */
#define KPICK_MAX_NAME 255   /* bytes in a name, a version or a cache tag */

/* ---- Statuses ------------------------------------------------------------------------------ */

typedef enum {
    KPICK_OK = 0,
    KPICK_ERROR_INVALID = 1,      /* a bad argument, struct or environment variable */
    KPICK_ERROR_NO_MEMORY = 2,    /* nothing was changed, and the call can be repeated */
    KPICK_ERROR_DUPLICATE = 3,    /* the name is taken */
    KPICK_ERROR_NOT_FOUND = 4,    /* no such op or shape */
    KPICK_ERROR_LIMIT = 5,        /* past a stated limit of size */
    KPICK_ERROR_UNSUPPORTED = 6,  /* no impl (or not the forced one) can serve the shape */
    KPICK_ERROR_DECLINED = 7,     /* every impl declined: nothing was written */
    KPICK_ERROR_IMPL_FAILED = 8,  /* an impl failed, and may have half written its outputs */
    KPICK_ERROR_ABSENT = 9,       /* this machine or this build lacks the arch or device */
    KPICK_ERROR_TIMEOUT = 10,     /* device work passed its deadline, and may still be running */
    KPICK_ERROR_DEVICE_LOST = 11, /* the device is of no more use to this process */
    KPICK_ERROR_DRIVER = 12,      /* a driver refused a request; the device may still be sound */
    KPICK_ERROR_CANCELLED = 13,
    KPICK_ERROR_DISAGREEMENT = 14 /* a collective op's ranks differ, or their transport failed */
} kpick_status;

/* The linked library's version, such as "0.1.0". Static storage. */
KPICK_API const char *kpick_version(void);

/* A few words for a status. Static storage. */
KPICK_API const char *kpick_status_name(kpick_status status);

/* The message of this thread's latest failure, or "". Valid until its next kpick call. */
KPICK_API const char *kpick_last_error(void);

/* The code that the impl returned, if an impl reported this thread's latest failure; else 0. */
KPICK_API int kpick_last_impl_code(void);

/* For libraries built on kpick: makes `message` this thread's latest failure. Returns status. */
KPICK_API kpick_status kpick_set_error(kpick_status status, const char *message);

/* ---- Contexts ------------------------------------------------------------------------------ */

typedef struct kpick_context kpick_context;

typedef enum {
    KPICK_LOG_DEFAULT = 0, /* $KPICK_LOG, else KPICK_LOG_WARNING */
    KPICK_LOG_OFF = 1,
    KPICK_LOG_WARNING = 2,
    KPICK_LOG_INFO = 3, /* and each decision */
    KPICK_LOG_DEBUG = 4 /* and each trial */
} kpick_log_level;

/* For reproducible runs: never read a clock. The forced impl runs, else the cached one, else the
 * one that the cache predicts, else the default. */
#define KPICK_CONTEXT_FROZEN 1U

/* Changes nothing: every context caches provisional verdicts. */
#define KPICK_CONTEXT_CACHE_PROVISIONAL 2U

/* The callbacks run on whichever threads call kpick, and so perhaps on several at once. */
typedef struct {
    size_t struct_size;
    const char *cache_path;         /* NULL: $KPICK_CACHE, else nothing is stored; "": nothing */
    uint64_t seed;                  /* trial order; the same seed and clock give the same race */
    uint64_t (*now_ns)(void *user); /* times trials and budgets; not hang or lock deadlines */
    /* Running total of the time that this thread was kept off the CPU. NULL beside a now_ns: no
     * such evidence exists. */
    uint64_t (*stalled_ns)(void *user);
    void *clock_user;
    /* Takes each diagnostic: one line, valid during the call. NULL: standard error. */
    void (*log)(kpick_log_level level, const char *message, void *user);
    void *log_user;
    uint32_t log_level;    /* a kpick_log_level */
    uint32_t flags;        /* KPICK_CONTEXT_... */
    const char *force;     /* "op:impl,op2:impl2"; NULL: $KPICK_FORCE */
    const char *cache_tag; /* decisions cached under another tag are not used */
    /* A cache that is only read, under the writable one. NULL: $KPICK_SHIPPED_CACHE; "": none. */
    const char *shipped_cache_path;
    /* Each shape that an op meets is appended here with its calls, for `kpick tune --shapes`. NULL:
     * $KPICK_SHAPE_LOG; "": none. */
    const char *shape_log_path;
} kpick_context_options;

/* Reads the environment and the cache. options may be NULL. You own *out. */
KPICK_API kpick_status kpick_context_create(const kpick_context_options *options,
                                            kpick_context **out);

/* Destroys the context with its ops and plans, none of which may be in use. Accepts NULL. */
KPICK_API void kpick_context_destroy(kpick_context *context);

/* The file that `kpick tune` writes by default, to pass as cache_path: $KPICK_CACHE, else
 * kpick/cache.jsonl in the XDG cache folder. NULL if there is no HOME either. Valid until this
 * thread asks again. */
KPICK_API const char *kpick_default_cache_path(void);

/* The decisions that the context would cache, loaded and raced, as the text of a cache file, with a
 * NUL after its *size bytes. Needs no cache_path. Release *text with free(). */
KPICK_API kpick_status kpick_cache_export(kpick_context *context, char **text, size_t *size);

/* Adds such text to what the context knows, and writes it to no file. Shapes with no final verdict
 * yet take theirs from it, but for those that a collective op has met. Damaged lines are logged and
 * skipped; text that is no cache at all is KPICK_ERROR_INVALID. No op of the context may be
 * destroyed during either of these two. */
KPICK_API kpick_status kpick_cache_import(kpick_context *context, const char *text, size_t size);

/* You set struct_size, and kpick fills in what fits. Entries are decisions, models and searches. */
typedef struct {
    size_t struct_size;
    uint64_t entries;
    uint64_t newer;               /* of those, in a format that this version cannot read */
    uint64_t superseded, damaged; /* lines of the file, which an edit drops */
    uint64_t added, replaced, dropped;
} kpick_cache_counts;

/* Gives each entry of a cache file as a JSON object, in order of op and shape. `kind` is "entries",
 * "models" or "searches". KPICK_ERROR_NOT_FOUND: there is no such file. counts may be NULL. */
KPICK_API kpick_status kpick_cache_list(const char *path,
                                        void (*visit)(const char *kind, const char *json,
                                                      void *user),
                                        void *user, kpick_cache_counts *counts);

#define KPICK_CACHE_CLEAR 1U   /* drop each of the file's entries, even a newer kpick's */
#define KPICK_CACHE_DRY_RUN 2U /* only count */

typedef struct {
    size_t struct_size;
    const char *const *sources; /* files whose entries to add, later over earlier; ends with NULL */
    bool (*drops)(const char *op, const char *device,
                  void *user); /* of the file's own entries; may be asked twice */
    void *user;
    uint64_t flags; /* KPICK_CACHE_... */
} kpick_cache_changes;

/* Rewrites a cache file atomically, even while programs add to it. Only sources make one where
 * there is none. changes and counts may be NULL. Both functions warn of unusable lines on standard
 * error. */
KPICK_API kpick_status kpick_cache_edit(const char *path, const kpick_cache_changes *changes,
                                        kpick_cache_counts *counts);

/* ---- Devices ------------------------------------------------------------------------------- */

/* A device belongs to no context, and may serve many. No driver is loaded until one of these
 * functions, or one in cuda.h, hip.h or vulkan.h, asks for its arch. */
typedef struct kpick_device kpick_device;

typedef enum {
    KPICK_ARCH_DEFAULT = 0, /* for an impl: its op's arch */
    KPICK_ARCH_CPU = 1,
    KPICK_ARCH_VULKAN = 2,
    KPICK_ARCH_CUDA = 3,
    KPICK_ARCH_HIP = 4
} kpick_arch;

/* Made by kpick; later versions add fields. */
typedef struct {
    kpick_arch arch;
    uint32_t index;             /* among the arch's devices, in this process */
    const char *name;           /* the model */
    const char *identity;       /* what the cache knows it by: model, size and driver */
    double event_resolution_ns; /* 0: it has no device events, only the wall clock */
    bool is_software;           /* a GPU arch that runs on the CPU, such as lavapipe */
} kpick_device_info;

/* "cpu", "vulkan", "cuda" or "hip". Static storage. */
KPICK_API const char *kpick_arch_name(kpick_arch arch);

/* On KPICK_OK there is at least one. KPICK_ERROR_ABSENT comes with the reason. */
KPICK_API kpick_status kpick_device_count(kpick_arch arch, size_t *count);

/* Opens a device with a stream or queue of its own, for simple programs; to use the application's,
 * adopt them through the arch's header. name is an arch with an optional index, such as "cuda" or
 * "vulkan:1". "auto" (or NULL) is the first device of cuda, hip or vulkan, and never the cpu arch
 * (but see is_software). You own *out. */
KPICK_API kpick_status kpick_device_open(const char *name, kpick_device **out);

/* Gives up your hold; the device lasts until its ops are destroyed too. Accepts NULL.
 *
 * It waits up to 2 s for kpick's unfinished work there, and leaks whatever that may still use. */
KPICK_API void kpick_device_close(kpick_device *device);

/* Lives as long as the device. NULL for NULL. */
KPICK_API const kpick_device_info *kpick_device_describe(const kpick_device *device);

/* Waits for the work so far on a stream (NULL: the device's own), for at most timeout_ns (0: 10 s).
 * Also tells whether the device is lost. */
KPICK_API kpick_status kpick_device_wait(kpick_device *device, void *stream, uint64_t timeout_ns);

/* A function of the device's driver by its exact exported name, so that an impl need not link the
 * driver; NULL if there is none. Cast it to its real type. Valid as long as the device. */
typedef void (*kpick_function)(void);
KPICK_API kpick_function kpick_device_function(kpick_device *device, const char *name);

/* ---- Ops and impls ------------------------------------------------------------------------- */

typedef struct kpick_op kpick_op;

typedef struct {
    size_t struct_size;
    const char *name; /* spelled like an impl's; unique among the context's ops on that device */
    size_t rank;      /* 0: one shape, passed as NULL */
    /* Restores args for kpick_tune: before each run, outside the timed interval, and once after
     * the last. Live calls never use it. */
    void (*reset)(void *args, const int64_t *shape, void *user);
    void *user;           /* the op's hooks get it; it stays yours */
    kpick_device *device; /* NULL: the CPU. The op takes its own hold on it */
    /* What reports call the integers of a shape, such as "m,n,k". May be NULL. */
    const char *shape_names;
} kpick_op_desc;

/* Made by kpick, and valid during the run. */
typedef struct {
    size_t struct_size;
    void *user; /* the impl's */
    const int64_t *shape;
    void *state;  /* from the impl's prepare hook */
    void *stream; /* CUstream, hipStream_t or VkCommandBuffer; NULL on the CPU */
} kpick_launch;

/* An impl returns this when it wrote nothing and the next best impl should take the call. */
#define KPICK_DECLINE INT_MIN

/* The impl that serves while nothing is known, stays on a tie, and runs in a frozen context. An
 * op has at most one; without it the first supported impl is the default. */
#define KPICK_IMPL_DEFAULT 1U

/* The impl never runs on a stream that is being captured into a graph. */
#define KPICK_IMPL_UNSAFE_TO_CAPTURE 2U

typedef struct {
    size_t struct_size;
    const char *name;    /* any UTF-8 but ':', ',', control codes, outer spaces or "?" alone */
    const char *version; /* a change voids cached decisions; a rebuild only puts them in doubt */
    /* 0: done. KPICK_DECLINE: wrote nothing, try the next best. Anything else: failed, and the
     * caller can get that code from kpick_last_impl_code. */
    int (*run)(void *args, const kpick_launch *launch);
    /* Must give the same answer each time for a shape. NULL: every shape. */
    bool (*supports)(const int64_t *shape, void *user);
    void *user;
    void (*destroy)(void *user); /* runs once, when the op is destroyed */
    uint32_t flags;              /* KPICK_IMPL_... */
    /* A kpick_arch. A device's op races the impls of its own arch, and those of KPICK_ARCH_CPU,
     * which must wait for the stream themselves if they need its results. Others never run. */
    uint32_t arch;
    /* Makes launch->state for a shape (or its bucket): compiles, packs or allocates. It runs before
     * the impl's first run on that shape, outside any timed interval. Nonzero is a failure, and the
     * next best impl takes the call. Threads share a state. It never runs during a graph capture.
     */
    int (*prepare)(const int64_t *shape, void *user, void **state);
    /* Runs once for each state, when no call is using it: once the impl has lost or the op has
     * forgotten the shape, or else with the op. */
    void (*release)(void *state, void *user);
} kpick_impl_desc;

/* The context owns *out, until kpick_op_destroy or its own end. */
KPICK_API kpick_status kpick_op_create(kpick_context *context, const kpick_op_desc *desc,
                                       kpick_op **out);

/* Destroys the op with its plans, none of which may be in use, and runs each impl's destroy.
 * kpick keeps no pointer to the impls' code afterwards. Accepts NULL. */
KPICK_API void kpick_op_destroy(kpick_op *op);

/* Finds an op on the CPU, or on a device. The context still owns *out. */
KPICK_API kpick_status kpick_op_find(kpick_context *context, const char *name, kpick_op **out);
KPICK_API kpick_status kpick_op_find_on(kpick_context *context, const kpick_device *device,
                                        const char *name, kpick_op **out);

/* Safe while other threads call the op. Reopens the decision of each shape that the impl
 * supports. On failure desc->destroy is not run, and desc->user stays yours. */
KPICK_API kpick_status kpick_op_add(kpick_op *op, const kpick_impl_desc *desc);

/* Impls count from 0 in the order added. Names live as long as the op. A NULL op, or an index
 * past the end, gives NULL or 0. */
KPICK_API const char *kpick_op_name(const kpick_op *op);
KPICK_API size_t kpick_op_rank(const kpick_op *op);
KPICK_API size_t kpick_op_impl_count(const kpick_op *op);
KPICK_API const char *kpick_op_impl_name(const kpick_op *op, size_t index);

/* Whether that impl is of an arch that the op runs, and takes the shape. Runs its `supports` and
 * nothing else. False too for a NULL op, a missing shape, or an index past the end. */
KPICK_API bool kpick_op_impl_supports(const kpick_op *op, size_t index, const int64_t *shape);

/* Lives as long as the op, with no hold of yours. NULL for an op on the CPU, or a NULL op. */
KPICK_API kpick_device *kpick_op_device(const kpick_op *op);

typedef enum {
    KPICK_FAULT_IMPL = 0,      /* the impl leaves the shape's race, and is retried later */
    KPICK_FAULT_ARGUMENTS = 1, /* the caller's mistake: KPICK_ERROR_INVALID, and no blame */
    KPICK_FAULT_TRANSIENT = 2, /* such as a lack of memory: the impl stays in the race */
    KPICK_FAULT_EITHER = 3 /* the impl's or the caller's: it leaves, unless it is the last there */
} kpick_fault;

/* For an impl's run: `return kpick_fail(KPICK_FAULT_ARGUMENTS, EINVAL, "lda is below k");`. Says
 * whose fault a failure is and why, and returns code (-1 in place of 0 or KPICK_DECLINE). Takes
 * no lock and allocates nothing. reason may be NULL.
 *
 * An impl that leaves is retried after 256 calls, then 1,024, 4,096 and 16,384. After that, or
 * after a crash, a hang or a wrong result, only kpick_rerace lets it back. One that is forced,
 * alone or in a frozen context stays. 16 declines in a row also end an impl's race. */
KPICK_API int kpick_fail(kpick_fault fault, int code, const char *reason);

/* For impls in a language that has a runtime. Whether this thread is inside a run that the host's
 * clock is timing; most are not. */
KPICK_API bool kpick_run_is_timed(void);

/* Takes time that was not the impl's doing, such as a garbage collection, off this thread's current
 * run. With may_be_more, the sample is no longer evidence that nothing else disturbed it. */
KPICK_API void kpick_excuse(uint64_t ns, bool may_be_more);

/* ---- How an op races ----------------------------------------------------------------------- */

/* A period for kpick_policy.watch_every at which the watch costs about 1 ns a call. */
#define KPICK_WATCH_PERIOD 32768U

typedef enum {
    KPICK_CLOCK_DEFAULT = 0, /* device events, unless the device has none or a host impl races */
    KPICK_CLOCK_WALL = 1 /* on a device: around a synchronised run, so trials block the caller */
} kpick_clock;

/* Before each trial, empty a device's L2 cache or the CPU's caches. Runs are then not batched.
 *
 * This is part of the cache's key. On a CPU it reads a buffer of three times the L3 cache, which
 * takes milliseconds; on HIP and Vulkan it holds up to 512 MiB. */
#define KPICK_POLICY_FLUSH_CACHES 1U
#define KPICK_POLICY_MARK_TRIALS 2U /* as NVTX or ROCTx ranges, or Vulkan debug labels */
/* kpick_tune runs impls in a forked child, so that one which crashes, aborts or passes its timeout
 * is named and leaves the race. For CPU ops; `kpick tune` isolates devices too. */
#define KPICK_POLICY_ISOLATE 4U

#define KPICK_MAX_TRIALS 1000000U /* for each count in a policy */

typedef struct {
    size_t struct_size;
    /* Exact counts for each impl. Setting active_trials turns them on, and a warmup count of
     * zero then means none. By default the race takes the trials that it needs. */
    uint32_t active_trials;
    uint32_t warmup_trials;        /* in a shape's first race */
    uint32_t rerace_warmup_trials; /* in its later races */
    /* A race without exact counts that reaches either budget ends with a provisional verdict. */
    uint32_t max_trials;     /* of all impls together; the default grows with their number */
    uint64_t tune_budget_ns; /* undisturbed time that kpick_tune spends on close impls; 300 ms */
    /* Triggers that race a final verdict again. Each is off at zero, whatever the others are. */
    uint64_t rerace_after_calls; /* locked-in calls */
    uint64_t rerace_after_ns;    /* time since the decision */
    uint32_t watch_every; /* the watch times about one call in this many, and drift starts a race */
    /* Shapes that an op lists, and that it keeps decisions for; 65,536. Past it, shapes are still
     * predicted, but do not race. Serve-only plans and kpick_tune are not held to it. */
    uint32_t max_shapes;
    /* Changing the clock, or whether caches are flushed, reopens the decisions. The clock and the
     * timeouts are for ops on a device, or isolated. */
    uint32_t clock;                /* a kpick_clock */
    uint32_t flags;                /* KPICK_POLICY_... */
    uint64_t timeout_ns;           /* for one trial; 10 s */
    uint64_t first_run_timeout_ns; /* for an impl's first, which may compile; 12 times the above */
} kpick_policy;

/* Replaces the op's whole policy; NULL restores the defaults. Decisions stay, triggers count from
 * now, and unfinished live races start again. */
KPICK_API kpick_status kpick_op_set_policy(kpick_op *op, const kpick_policy *policy);

/* For changing one field and keeping the rest. You set struct_size, and kpick fills in what fits:
 * the policy as it was set, but with both timeouts in full. */
KPICK_API kpick_status kpick_op_get_policy(kpick_op *op, kpick_policy *out);

#define KPICK_BUCKET_POWER_OF_TWO (-1)

/* Shapes in one bucket share a race and a decision, if the same impls support them. */
typedef struct {
    size_t struct_size;
    /* For each integer of a shape: 0 keeps it exact, N rounds it up to a multiple of N, and
     * KPICK_BUCKET_POWER_OF_TWO to a power of two. Samples are scaled as if cost grew in proportion
     * to each rounded integer. */
    const int64_t *steps;
    /* Or this: fills in the bucket, of the same rank. It must give the same answer each time. */
    void (*bucket_of)(const int64_t *shape, int64_t *bucket, void *user);
    void *user; /* stays yours, and must outlive the op */
} kpick_buckets;

/* Only before the op has met a shape, and not while another thread uses it.
 *
 * An impl gets the exact shape, and its prepare hook the bucket. Samples are not scaled for a
 * step over 65,536 or for bucket_of, whose buckets should hold like costs. */
KPICK_API kpick_status kpick_op_set_buckets(kpick_op *op, const kpick_buckets *buckets);

/* Takes an impl out of a shape's races, as if it had failed, until kpick_rerace. reason may be
 * NULL. */
KPICK_API kpick_status kpick_exclude(kpick_op *op, const int64_t *shape, const char *impl_name,
                                     const char *reason);

/* Runs the named impl for every shape, with no timing; NULL lifts that. Replaces what KPICK_FORCE
 * said of this op. An unknown name warns once, at the next call, and the op races. */
KPICK_API kpick_status kpick_force(kpick_op *op, const char *impl_name);

/* Reopens a shape's decision (or its bucket's), cached or raced, and lets failed impls back in. The
 * next calls, or kpick_tune, race again. A shape that the op has not met is no error. */
KPICK_API kpick_status kpick_rerace(kpick_op *op, const int64_t *shape);

/* The same for every shape that has been decided. The op also forgets what it has learned. */
KPICK_API kpick_status kpick_rerace_all(kpick_op *op);

/* ---- Checking impls against a reference ---------------------------------------------------- */

typedef enum {
    KPICK_F32 = 0,
    KPICK_F64 = 1,
    KPICK_F16 = 2,
    KPICK_BF16 = 3,
    KPICK_I8 = 4,
    KPICK_U8 = 5,
    KPICK_I16 = 6,
    KPICK_I32 = 7,
    KPICK_I64 = 8,
    KPICK_U16 = 9,
    KPICK_U32 = 10,
    KPICK_U64 = 11
} kpick_dtype;

/* One array that an op writes. kpick zeroes this, and your `output` hook fills it in. */
typedef struct {
    void *data;
    size_t columns;    /* elements in a row */
    size_t rows;       /* 0: one */
    size_t row_stride; /* in elements; 0: columns */
    kpick_dtype dtype;
    bool is_input;          /* it is read too: restored before each run, and not poisoned */
    double tolerance_scale; /* for errors that grow with the shape; 0: 1 */
    const char *name;       /* for messages; must outlive the call or tuning */
} kpick_output;

typedef struct {
    size_t struct_size;
    const char *reference; /* the impl that is trusted; already added */
    /* Describes output `index` of a call, from 0, or returns false past the last. At most 64. */
    bool (*output)(size_t index, void *args, const int64_t *shape, kpick_output *out, void *user);
    /* In place of the tolerances: whether `actual` will do. Both arrays are on the host, with their
     * rows packed. It may write up to KPICK_MAX_NAME bytes and a NUL to `why`. */
    bool (*compare)(size_t index, const kpick_output *output, const void *expected,
                    const void *actual, char *why, void *user);
    /* For outputs that the host cannot address: copies to or from one, and returns 0 when done. */
    int (*copy)(void *to, const void *from, size_t bytes, bool to_output, void *user);
    void *user; /* stays yours, and must outlive the op */
} kpick_check;

/* Turns checking on: an impl is checked against the reference on a shape before it may serve or
 * race there (unless it is forced). A live call that checks one runs both, and leaves the
 * reference's result. Only before the op has met a shape, and not while another thread uses it.
 *
 * Rejections are cached, so raise an impl's version when you mend it or change `compare`. If an
 * impl has written to an input, kpick_tune says so and rejects nothing. */
KPICK_API kpick_status kpick_op_set_check(kpick_op *op, const kpick_check *check);

/* An element passes if |actual - expected| <= absolute + relative * |expected|, or if both are NaN
 * or the same infinity. This sets both for a dtype, on impls of one arch, or with
 * KPICK_ARCH_DEFAULT on any that has none of its own. After kpick_op_set_check, and under the same
 * conditions.
 *
 * The defaults, absolute and relative, are: F32 1e-5 and 1e-4; F64 1e-12 and 1e-9; F16 1e-3 and
 * 4e-3; BF16 1e-2 and 3e-2; integers exact. */
KPICK_API kpick_status kpick_op_set_tolerance(kpick_op *op, kpick_dtype dtype, kpick_arch arch,
                                              double absolute, double relative);

/* ---- Collective ops ------------------------------------------------------------------------ */

/* How a group of processes agrees, over any transport; <kpick/mpi.h> fills it in for MPI. */
typedef struct {
    size_t struct_size;
    uint64_t ranks; /* processes in the group */
    /* Every rank calls this at the same point, with the same count. It replaces each value with the
     * greatest that any rank gave, and returns 0 once it has. */
    int (*agree)(uint64_t *values, size_t count, void *user);
    void *user;
    void (*destroy)(void *user); /* runs once, with the op; not if setting this fails */
} kpick_agreement;

/* Makes every rank run the same impl on every call, trials included, ranked by the slowest rank's
 * time. Ranks agree on which impls they all have and support, on cache hits and on failed trials;
 * a locked-in call does not communicate. Its impls may not decline.
 *
 * Each rank must make the same calls, tunings and changes to the op, with the same shapes, in the
 * same order, from one thread at a time. Set this before the op has met a shape. It rules out
 * buckets, checking, isolation, serve-only plans, suites, the watch and rerace_after_ns. */
KPICK_API kpick_status kpick_op_set_collective(kpick_op *op, const kpick_agreement *agreement);

/* ---- Calling ------------------------------------------------------------------------------- */

/* Does the work exactly once. An op's first shape races, so that run is also a trial. A later shape
 * is served by the impl predicted best, and races once it has a real share of the op's calls or
 * time. With a final verdict and no trigger set, a call takes no lock, allocates nothing and makes
 * no system call, but for the few that the watch times or gives to a loser. Only an impl changes
 * errno. */
KPICK_API kpick_status kpick_call(kpick_op *op, const int64_t *shape, void *args);

/* Races to a decision now, running impls many times on args, which are scratch. Runs nothing if
 * the shape has a final or cached verdict. An impl that fails leaves the race, and is reported in
 * the log, the evidence and kpick_last_error; the status is an error only if no impl is left.
 *
 * Short runs are timed in batches, unless the op has a reset hook. */
KPICK_API kpick_status kpick_tune(kpick_op *op, const int64_t *shape, void *args);

/* An op bound to a shape. Threads may share one. */
typedef struct kpick_plan kpick_plan;

/* *out is valid until you release it or its op is destroyed, whichever comes first. */
KPICK_API kpick_status kpick_plan_get(kpick_op *op, const int64_t *shape, kpick_plan **out);

/* The same, for real-time threads: calls through *out never run a trial, lock, allocate or log.
 * They run the best guess until another thread reaches a decision, and then its winner. Getting
 * the plan does lock and allocate. */
KPICK_API kpick_status kpick_plan_get_serve_only(kpick_op *op, const int64_t *shape,
                                                 kpick_plan **out);

/* Once for each time that you got the plan; the decision stays. Accepts NULL. */
KPICK_API void kpick_plan_release(kpick_plan *plan);

/* kpick_call without the lookup. Macros inline both; the symbols are there for other languages. */
KPICK_API kpick_status kpick_plan_call(kpick_plan *plan, void *args);

/* The same three on a stream of the op's device; NULL is the device's own, which the forms above
 * use. A call returns once the work is queued. While the stream is being captured it runs no trial,
 * and kpick_tune_on is an error.
 *
 * At most 2 trials of an impl are out at once. A call waits only when 200 have queued behind a
 * running trial, so that a hang is reported before the driver's queue fills. */
KPICK_API kpick_status kpick_call_on(kpick_op *op, const int64_t *shape, void *args, void *stream);
KPICK_API kpick_status kpick_tune_on(kpick_op *op, const int64_t *shape, void *args, void *stream);
KPICK_API kpick_status kpick_plan_call_on(kpick_plan *plan, void *args, void *stream);

/* The rest of this section serves the inline forms of the two calls, and is not for direct use.
 * They rely on one thing: a plan starts with a pointer, never NULL and replaced atomically, to an
 * immutable target that lives as long as the op. */
typedef struct {
    int (*run)(void *args, const kpick_launch *launch);
    /* NULL, or the watch's 256 counts of calls, 64 bytes apart. They are counted inline because a
     * jump into a shared library and back can cost 3 ns. */
    uint32_t *countdowns;
    kpick_launch launch;
} kpick_target;

/* Finds the shape's target, notes it in *ran and jumps to it, so that the impl returns straight to
 * the caller. */
KPICK_API int kpick_call_start(void *args, kpick_op *op, const int64_t *shape,
                               const kpick_target **ran);

/* Turns a target's nonzero code into a status, falling back after a decline. plan is NULL after
 * kpick_call_start. */
KPICK_API kpick_status kpick_call_recover(kpick_plan *plan, const kpick_target *ran, void *args,
                                          int code);

/* Runs a watched target as a sample, and restarts the countdown that has run out. */
KPICK_API int kpick_call_watched(const kpick_target *target, void *args, uint32_t *countdown);

#ifdef __GNUC__
#ifdef __cplusplus
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wold-style-cast"
#pragma GCC diagnostic ignored "-Wzero-as-null-pointer-constant"
#endif

static inline int kpick_target_run(const kpick_target *target, void *args)
{
    if (__builtin_expect(target->countdowns != NULL, 0)) {
        /* Two threads in 256 share a count, which slows them but does no harm. */
#if (defined(__x86_64__) || defined(__aarch64__)) &&                                               \
    (__GNUC__ >= 11 || (defined(__clang__) && __clang_major__ >= 14))
        uint64_t thread = (uintptr_t)__builtin_thread_pointer();
#else
        uint64_t thread = (uintptr_t)__builtin_frame_address(0) >> 16;
#endif
        uint32_t *countdown = target->countdowns + (thread * 0x9E3779B97F4A7C15U >> 56) * 16;
        uint32_t left = __atomic_load_n(countdown, __ATOMIC_RELAXED);
        if (__builtin_expect(left == 0, 0))
            return kpick_call_watched(target, args, countdown);
        __atomic_store_n(countdown, left - 1, __ATOMIC_RELAXED);
    }
    return target->run(args, &target->launch);
}

static inline kpick_status kpick_call_inline(kpick_op *op, const int64_t *shape, void *args)
{
    int (*start)(void *, kpick_op *, const int64_t *, const kpick_target **) = kpick_call_start;
#ifdef __clang__
    __asm__("" : "+r"(start)); /* as noplt does for gcc */
#endif
    const kpick_target *ran;
    int code = start(args, op, shape, &ran);
    return __builtin_expect(code == 0, 1) ? KPICK_OK : kpick_call_recover(NULL, ran, args, code);
}

static inline kpick_status kpick_plan_call_inline(kpick_plan *plan, void *args)
{
    if (__builtin_expect(!plan, 0))
        return kpick_call_recover(NULL, NULL, args, 0);
    const kpick_target *ready =
        __atomic_load_n((const kpick_target *const *)(const void *)plan, __ATOMIC_ACQUIRE);
    int code = kpick_target_run(ready, args);
    return __builtin_expect(code == 0, 1) ? KPICK_OK : kpick_call_recover(plan, ready, args, code);
}

#ifdef __cplusplus
#pragma GCC diagnostic pop
#endif

/* Variadic, so that an argument may be a compound literal with commas. */
#define kpick_call(...) kpick_call_inline(__VA_ARGS__)
#define kpick_plan_call(...) kpick_plan_call_inline(__VA_ARGS__)
#endif

/* ---- What it came to ----------------------------------------------------------------------- */

/* You set struct_size, and kpick fills in what fits. */
typedef struct {
    size_t struct_size;
    /* Calls that succeeded, by how their shape's impl was chosen. Fixed: forced, or the only one.
     */
    uint64_t cached, predicted, raced, fixed;
    uint64_t trials;  /* among those calls */
    double trial_ns;  /* what they took beyond the best impl */
    double tuning_ns; /* in kpick_tune and suites */
    double saved_ns; /* estimated: the default impl's time for those calls, less all that it took */
    /* Calls that go straight to an impl are not counted: on the CPU, those that are fixed, frozen,
     * collective, serve-only or under 40 ns. With a shape log, all are. */
    bool has_uncounted;
} kpick_usage;

KPICK_API kpick_status kpick_op_usage(kpick_op *op, kpick_usage *out);

/* Prints that for each op, as a table. No op may be destroyed meanwhile. */
KPICK_API kpick_status kpick_print_summary(kpick_context *context, FILE *to);

/* ---- Decisions and their evidence ---------------------------------------------------------- */

typedef enum {
    KPICK_UNDECIDED = 0,
    KPICK_CLEAR = 1,      /* final: the winner beat every other impl that raced */
    KPICK_TIE = 2,        /* final: no other is faster by more than about 2% and the clock's step */
    KPICK_PROVISIONAL = 3 /* the best estimate: too noisy, out of budget, or never measured */
} kpick_verdict;

typedef enum {
    KPICK_SOURCE_NONE = 0,
    KPICK_SOURCE_RACED = 1,
    KPICK_SOURCE_CACHED = 2,
    KPICK_SOURCE_FORCED = 3,
    KPICK_SOURCE_ONLY_CANDIDATE = 4,
    KPICK_SOURCE_DEFAULT = 5,
    KPICK_SOURCE_PREDICTED = 6 /* by the op's model, from other shapes; no race has confirmed it */
} kpick_source;

typedef enum {
    KPICK_STATE_UNTRIED = 0,     /* it has not raced */
    KPICK_STATE_RACING = 1,      /* its race is not over */
    KPICK_STATE_WINNER = 2,      /* it is locked in */
    KPICK_STATE_SLOWER = 3,      /* shown to be slower than the winner */
    KPICK_STATE_TIED = 4,        /* shown to be within about 2% of the winner */
    KPICK_STATE_UNRESOLVED = 5,  /* the race ended before it was shown slower or tied */
    KPICK_STATE_DECLINED = 6,    /* it kept declining its trials */
    KPICK_STATE_FAILED = 7,      /* it returned an error */
    KPICK_STATE_UNSUPPORTED = 8, /* its `supports` refused the shape */
    KPICK_STATE_REJECTED = 9,    /* its output differed from the reference's */
    KPICK_STATE_UNCHECKED = 10   /* checking is on, and it has yet to pass on this shape */
} kpick_impl_state;

typedef enum {
    KPICK_SAMPLE_UNCHECKED = 0, /* there is no evidence of whether it was disturbed */
    KPICK_SAMPLE_CLEAN = 1,     /* the thread was never kept off the CPU */
    KPICK_SAMPLE_STALLED = 2,   /* it was, for stalled_ns */
    KPICK_SAMPLE_IMPOSSIBLE = 3 /* such as a clock that stepped back; never used */
} kpick_sample_quality;

/* kpick makes the three structs below. Later versions add fields and enum values, so reach each
 * struct only through the pointer that you are given. Times are per run, and 0 if unknown. */

typedef struct {
    const char *impl;
    double elapsed_ns;
    double stalled_ns; /* the part of elapsed_ns that is not charged to the impl */
    uint32_t runs;     /* more than 1 where kpick_tune batched them */
    kpick_sample_quality quality;
    bool warmup;
} kpick_sample;

typedef struct {
    const char *name;
    const char *reason; /* why it won or lost, in words */
    double estimate_ns; /* its cost with no outside disturbance */
    kpick_impl_state state;
    int failure_code;
    uint32_t trials;     /* warmup and active, declined ones too */
    uint32_t samples;    /* usable measurements from active trials */
    uint32_t disturbed;  /* samples that held a stall */
    uint32_t impossible; /* measurements that were thrown out */
    uint32_t declines;
    double prepare_ns; /* what its prepare hook took */
    double release_ns;
    double first_call_ns; /* its first run on the shape, if that was timed alone */
    double predicted_ns;  /* what the model expects, where the impl has not raced on the shape */
} kpick_impl_evidence;

typedef struct {
    const char *op;
    const int64_t *shape;
    size_t rank;
    const char *winner; /* NULL while undecided */
    const char *clock;  /* what times its races: "wall", "events" or "synchronised wall" */
    kpick_verdict verdict;
    kpick_source source;
    double estimate_ns;    /* the winner's; like all these times, scaled to the bucket */
    double margin;         /* the runner-up's estimate over the winner's; 0 without both */
    size_t impl_count;     /* every impl of the op */
    size_t sample_count;   /* of the latest race */
    uint32_t races;        /* finished in this process */
    bool racing;           /* trials are under way; an earlier winner may still stand */
    bool verified;         /* the winner is the reference, or has passed against it */
    const int64_t *bucket; /* of the same rank; the shape itself if the op has no buckets */
    /* The shortest run that its race could rank; 0 with no race. See kpick_calibrate. */
    double floor_ns;
    bool below_floor; /* the winner and a rival were both that short, so their order is in doubt */
    double shape_estimate_ns; /* estimate_ns is for the bucket; this is scaled to the shape */
    /* The impl that serves the shape while its source is KPICK_SOURCE_PREDICTED; else NULL. */
    const char *prediction;
    const char *shape_names; /* the op's; NULL if it has none */
} kpick_decision;

/* The impl locked in or cached for this shape, of any verdict; NULL until there is one, and so
 * while the shape is only predicted, or its cached decision is a guess. It stands while the shape
 * races again. The name lives as long as the op. */
KPICK_API const char *kpick_winner(kpick_op *op, const int64_t *shape);
KPICK_API kpick_verdict kpick_verdict_of(kpick_op *op, const int64_t *shape);

/* A snapshot of a shape that is cached, or that the op has met, or that shares its bucket's race
 * with one; else KPICK_ERROR_NOT_FOUND. You own *out, which outlives the op, and everything reached
 * through it lives as long as it does. */
KPICK_API kpick_status kpick_decision_get(kpick_op *op, const int64_t *shape, kpick_decision **out);

/* Accepts NULL. */
KPICK_API void kpick_decision_destroy(kpick_decision *decision);

/* Impls come best first, and samples in the order taken. NULL past the end. */
KPICK_API const kpick_impl_evidence *kpick_decision_impl(const kpick_decision *decision,
                                                         size_t index);
KPICK_API const kpick_sample *kpick_decision_sample(const kpick_decision *decision, size_t index);

/* The shapes that the op has met, in that order, up to max_shapes. A shape lives as long as the op;
 * NULL past the end. */
KPICK_API size_t kpick_op_shape_count(kpick_op *op);
KPICK_API const int64_t *kpick_op_shape(kpick_op *op, size_t index);

/* The words that the docs use, such as "clear" or "only candidate". Static storage. */
KPICK_API const char *kpick_verdict_name(kpick_verdict verdict);
KPICK_API const char *kpick_source_name(kpick_source source);
KPICK_API const char *kpick_impl_state_name(kpick_impl_state state);

#ifdef __cplusplus
}
#endif

#endif
