/* GPT-2, in few lines. Trouble is printed, and ends the program. */
#ifndef ENGINE_GPT2_H
#define ENGINE_GPT2_H

#include <kpick/ops.h>

#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define VECTORISED
#endif

/* y = x W + bias. */
typedef struct {
    int64_t inputs, outputs;
    bool transposed;
    kpick_dtype dtype;
    void *weights;
    float *bias;              /* may be NULL */
    kpick_constant *constant; /* of the weights */
} projection;

typedef struct {
    float *gain, *bias;
} norm;

typedef struct {
    norm before_attention, before_mlp;
    projection qkv, mix, up, down;
    float *cache; /* a row for each position: its query, key and value */
} layer;

typedef struct {
    int64_t width, heads, layer_count, vocabulary, most_tokens;
    float epsilon;
    float *of_token, *of_position;
    layer *layers;
    norm last_norm;
    projection output;

    int64_t length; /* of the text so far; 0 starts another */
    float *state, *scratch, *hidden, *logits;
    kpick_context *context;
    kpick_op *linear, *attention;
} gpt2;

/* load.c: reads config.json and model.safetensors, and rounds the projections to `dtype`. */
gpt2 gpt2_load(const char *folder, kpick_dtype dtype);
void gpt2_free(gpt2 *model);

/* gpt2.c: takes more of the text, and gives the likeliest token to follow. */
int32_t gpt2_next(gpt2 *model, const int32_t *tokens, int64_t count);

/* products.c: all the arithmetic that matters. */
void products_start(gpt2 *model, uint32_t threads);
void products_end(gpt2 *model);
void project(gpt2 *model, projection *by, const float *x, int64_t rows, float *y, bool adds);
/* For the last `rows` positions of the layer's cache. */
void attend(gpt2 *model, const layer *in, int64_t rows, float *out);

#endif
