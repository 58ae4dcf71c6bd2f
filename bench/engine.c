/* distilgpt2 from cold, with default options, beside the same engine on OpenBLAS and llama.cpp.
 * Each contender is a fresh process. They take turns at each request, and are stopped in between,
 * so that none's idle threads take a core. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "engine/serve.h"
#include "peers/process.h"
#include "support/monotonic.h"
#include "support/random.h"
#include "support/targets.h"

enum { REQUESTS = 30, MOST_THREADS = 2 };
enum { OWN_F32, OWN_F16, OPENBLAS, LLAMA, NATIVE_LLAMA, CONTENDERS };

/* Of distilgpt2: the weights that each token reads, and the floats cached for a position. */
static const double WEIGHTS = 6 * 12 * 768 * 768 + 50257 * 768, CACHED_FLOATS = 6 * 2 * 768;

static const struct {
    const char *name, *program;
    kpick_dtype dtype;
} entries[] = {{"kpick, f32", "contenders/kpick", KPICK_F32},
               {"kpick, f16", "contenders/kpick", KPICK_F16},
               {"OpenBLAS, f32", "contenders/openblas", KPICK_F32},
               {"llama.cpp, f16", "contenders/conda-peers", KPICK_F16},
               {"the same, native", "contenders/llama-native", KPICK_F16}};

typedef struct {
    peer_process process;
    struct {
        double first_ns, rest_ns, tokens[NEW_TOKENS];
    } answers[REQUESTS];
    double first_ns, rest_ns, decoded_bytes;
} contender;

enum { STREAMS = 4, READ_BYTES = 320 << 20 };

/* The fastest way found to read memory: a few streams on huge pages, with prefetches. */
static void *read_share(void *share)
{
    const size_t length = READ_BYTES / MOST_THREADS / STREAMS;
    for (size_t at = 0; at < length; at += 64) {
        for (size_t s = 0; s < STREAMS; s++) {
            const char *line = (const char *)share + s * length + at;
            __builtin_prefetch(line + 2048, 0, 2);
            (void)*(const volatile char *)line;
        }
    }
    return NULL;
}

static double read_bytes_per_ns(char *memory, int threads)
{
    uint64_t start_ns = monotonic_ns();
    pthread_t other;
    bool has_other = threads > 1 && !pthread_create(&other, NULL, read_share, memory);
    read_share(memory + READ_BYTES / 2);
    if (has_other)
        pthread_join(other, NULL);
    else
        read_share(memory);
    return READ_BYTES / (double)(monotonic_ns() - start_ns);
}

static void send_signal(const contender *who, int number)
{
    if (who->process.pid)
        kill(who->process.pid, number);
}

static void start(contender *who, int entry, int threads)
{
    path_string program = beside_this_program(entries[entry].program);
    path_string model = beside_this_program("../distilgpt2");
    char dtype[] = {(char)('0' + entries[entry].dtype), 0}, count[] = {(char)('0' + threads), 0};
    who->process = peer_start(entries[entry].name, &program,
                              (char *[]){program.text, model.text, dtype, count, NULL});
    send_signal(who, SIGSTOP);
}

static void ask(contender *who, int entry, int request, int length)
{
    if (!who->process.pid)
        return;
    double numbers[2 + NEW_TOKENS];
    send_signal(who, SIGCONT);
    peer_ask(&who->process, numbers, 2 + NEW_TOKENS, "%d %d", request + 1, length);
    send_signal(who, SIGSTOP);
    memcpy(&who->answers[request], numbers, sizeof numbers);
    who->first_ns += numbers[0];
    who->rest_ns += numbers[1];
    who->decoded_bytes +=
        (NEW_TOKENS - 1) * (WEIGHTS * (entries[entry].dtype == KPICK_F32 ? 4 : 2) +
                            4 * CACHED_FLOATS * (length + NEW_TOKENS / 2.0));
}

static int same_texts(const contender *a, const contender *b)
{
    int count = 0;
    for (int request = 0; request < REQUESTS; request++) {
        int same = 0;
        for (int i = 0; i < NEW_TOKENS; i++)
            same += a->answers[request].tokens[i] == b->answers[request].tokens[i];
        count += same == NEW_TOKENS;
    }
    return count;
}

static void judge(const char *what, double ratio, double least, int threads)
{
    printf("  %-44s %5.2fx, at least %.1f: %s\n", what, ratio, least,
           figure(exactly(ratio), "x", at_least(least), "%s, %d threads", what, threads));
}

static double total_ns(const contender *who)
{
    return who->first_ns + who->rest_ns;
}

static void report(const contender *all, int threads, double bandwidth)
{
    printf("\n%d thread(s); a bare read of memory gives %.1f GB/s\n", threads, bandwidth);
    printf("  %-16s %12s %10s %10s %9s %13s %11s\n", "", "first token", "1st request", "tokens/s",
           "total", "of bandwidth", "same texts");
    for (int entry = 0; entry < CONTENDERS; entry++) {
        const contender *who = &all[entry];
        if (who->rest_ns > 0)
            printf("  %-16s %9.1f ms %8.0f ms %10.1f %7.2f s %13.2f %8d/%d\n", entries[entry].name,
                   who->first_ns / REQUESTS / 1e6, who->answers[0].first_ns / 1e6,
                   REQUESTS * (NEW_TOKENS - 1) / who->rest_ns * 1e9, total_ns(who) / 1e9,
                   who->decoded_bytes / who->rest_ns / bandwidth, same_texts(who, &all[OWN_F32]),
                   REQUESTS);
    }
    const contender *f32 = &all[OWN_F32], *f16 = &all[OWN_F16], *blas = &all[OPENBLAS];
    if (blas->rest_ns > 0) {
        judge("f32 over OpenBLAS, in total", total_ns(blas) / total_ns(f32), 1.2, threads);
        judge("f32 over OpenBLAS, to the first token", blas->first_ns / f32->first_ns, 1, threads);
        judge("f16 over OpenBLAS, in total", total_ns(blas) / total_ns(f16), 1.7, threads);
        printf("  f32 gives OpenBLAS's tokens: %s\n",
               judge_target(same_texts(f32, blas) == REQUESTS, "same tokens, %d threads", threads));
    }
    static const char *const claims[][2] = {
        {"f16 over llama.cpp, in prompts", "f16 over llama.cpp, in decoding"},
        {"f16 over a native llama.cpp, in prompts", "f16 over a native llama.cpp, in decoding"}};
    for (int i = 0; i < 2; i++) {
        if (all[LLAMA + i].rest_ns == 0)
            continue;
        judge(claims[i][0], all[LLAMA + i].first_ns / f16->first_ns, 1, threads);
        judge(claims[i][1], all[LLAMA + i].rest_ns / f16->rest_ns, 1, threads);
    }
}

static void run(int threads, bool has_openblas, char *memory)
{
    contender *all = require_memory(CONTENDERS * sizeof *all);
    for (int entry = 0; entry < CONTENDERS; entry++)
        if (entry != OPENBLAS || has_openblas)
            start(&all[entry], entry, threads);
    double rates[REQUESTS];
    uint64_t random = 1;
    for (int request = 0; request < REQUESTS; request++) {
        int length = 1 + (int)random_below(&random, LONGEST_PROMPT);
        for (int turn = 0; turn < CONTENDERS; turn++) {
            int entry = (request + turn) % CONTENDERS;
            ask(&all[entry], entry, request, length);
        }
        rates[request] = read_bytes_per_ns(memory, threads);
    }
    report(all, threads, spread_of(rates, REQUESTS).median);
    fflush(stdout);
    for (int entry = 0; entry < CONTENDERS; entry++) {
        send_signal(&all[entry], SIGCONT);
        peer_stop(&all[entry].process);
    }
    free(all);
}

int main(void)
{
    path_string openblas = beside_this_program("../conda-peers/lib/libopenblas.so.0");
    setenv("KPICK_BENCH_OPENBLAS", openblas.text, 0);
    bool has_openblas = access(getenv("KPICK_BENCH_OPENBLAS"), F_OK) == 0;
    if (!has_openblas)
        skipped("OpenBLAS", PEER_NOT_INSTALLED);
    char *memory = aligned_alloc(2 << 20, READ_BYTES + (2 << 20));
    require_that(memory, "the buffer", "does not fit in memory");
    madvise(memory, READ_BYTES, MADV_HUGEPAGE);
    memset(memory, 1, READ_BYTES);
    for (int threads = 1; threads <= MOST_THREADS; threads++)
        run(threads, has_openblas, memory);
    free(memory);
    return finish_benchmark("engine");
}
