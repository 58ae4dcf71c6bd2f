/* A contender is run with the model's folder, the weights' kpick_dtype and a count of threads, and
 * is a peer process (see peers/process.h). It is asked for the seed and length of a prompt. It
 * answers with the ns to the first token, the ns for the rest, and then the tokens. */
#ifndef KPICK_BENCH_ENGINE_SERVE_H
#define KPICK_BENCH_ENGINE_SERVE_H

#include <kpick/kpick.h>

enum { NEW_TOKENS = 16, LONGEST_PROMPT = 300 };

/* Each contender defines these. The first gives its version. */
const char *contender_start(const char *folder, kpick_dtype dtype, uint32_t threads);
int32_t contender_next(int32_t *tokens, int32_t count, bool starts_text);
void contender_end(void);

extern const char *products_version; /* NULL: kpick's */

#endif
