/* llama.cpp, with its default settings, on the same weights as a GGUF file. */
#include <gguf.h>
#include <limits.h>
#include <llama.h>
#include <string.h>
#include <unistd.h>

#include "engine/gpt2.h"
#include "engine/require.h"
#include "engine/serve.h"

static struct llama_model *model;
static struct llama_context *context;

typedef struct {
    struct gguf_context *file;
    struct ggml_context *memory;
    char prefix[32];
} writer;

static void *add_tensor(writer *out, const char *part, const char *kind, enum ggml_type type,
                        int64_t columns, int64_t rows, const void *values)
{
    struct ggml_tensor *tensor = ggml_new_tensor_2d(out->memory, type, columns, rows);
    ggml_format_name(tensor, "%s%s.%s", out->prefix, part, kind);
    gguf_add_tensor(out->file, tensor);
    return memcpy(tensor->data, values, ggml_nbytes(tensor));
}

static void add_norm(writer *out, const char *part, norm which, int64_t width)
{
    add_tensor(out, part, "weight", GGML_TYPE_F32, width, 1, which.gain);
    add_tensor(out, part, "bias", GGML_TYPE_F32, width, 1, which.bias);
}

/* It keeps a row for each output. */
static void add_projection(writer *out, const char *part, const projection *which)
{
    int64_t k = which->inputs, n = which->outputs;
    const uint16_t *from = which->weights;
    uint16_t *to = add_tensor(out, part, "weight", GGML_TYPE_F16, k, n, from);
    for (int64_t i = 0; !which->transposed && i < n * k; i++)
        to[i] = from[i % k * n + i / k];
    if (which->bias)
        add_tensor(out, part, "bias", GGML_TYPE_F32, n, 1, which->bias);
}

static void write_gguf(const char *folder, const char *path)
{
    gpt2 own = gpt2_load(folder, KPICK_F16);
    writer out = {gguf_init_empty(), ggml_init((struct ggml_init_params){.mem_size = 1 << 30}), ""};
    gguf_set_val_str(out.file, "general.architecture", "gpt2");
    gguf_set_val_str(out.file, "tokenizer.ggml.model", "none");
    gguf_set_val_u32(out.file, "gpt2.vocab_size", (uint32_t)own.vocabulary);
    gguf_set_val_u32(out.file, "gpt2.context_length", (uint32_t)own.most_tokens);
    gguf_set_val_u32(out.file, "gpt2.embedding_length", (uint32_t)own.width);
    gguf_set_val_u32(out.file, "gpt2.feed_forward_length", 4 * (uint32_t)own.width);
    gguf_set_val_u32(out.file, "gpt2.block_count", (uint32_t)own.layer_count);
    gguf_set_val_u32(out.file, "gpt2.attention.head_count", (uint32_t)own.heads);
    gguf_set_val_f32(out.file, "gpt2.attention.layer_norm_epsilon", own.epsilon);
    add_projection(&out, "token_embd", &own.output);
    add_tensor(&out, "position_embd", "weight", GGML_TYPE_F32, own.width, own.most_tokens,
               own.of_position);
    add_norm(&out, "output_norm", own.last_norm, own.width);
    for (int i = 0; i < own.layer_count; i++) {
        const layer *each = &own.layers[i];
        snprintf(out.prefix, sizeof out.prefix, "blk.%d.", i);
        add_norm(&out, "attn_norm", each->before_attention, own.width);
        add_norm(&out, "ffn_norm", each->before_mlp, own.width);
        add_projection(&out, "attn_qkv", &each->qkv);
        add_projection(&out, "attn_output", &each->mix);
        add_projection(&out, "ffn_up", &each->up);
        add_projection(&out, "ffn_down", &each->down);
    }
    REQUIRE(gguf_write_to_file(out.file, path, false), "%s cannot be written", path);
    gguf_free(out.file);
    ggml_free(out.memory);
    gpt2_free(&own);
}

static void log_errors(enum ggml_log_level level, const char *text, void *user)
{
    (void)user;
    if (level == GGML_LOG_LEVEL_ERROR)
        fputs(text, stderr);
}

const char *contender_start(const char *folder, kpick_dtype dtype, uint32_t threads)
{
    REQUIRE(dtype == KPICK_F16, "llama.cpp is only given f16 weights");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/f16.gguf", folder);
    write_gguf(folder, path);
    llama_log_set(log_errors, NULL);
    llama_backend_init();
    struct llama_model_params loading = llama_model_default_params();
    loading.n_gpu_layers = 0;
    model = llama_model_load_from_file(path, loading);
    unlink(path);
    struct llama_context_params running = llama_context_default_params();
    running.n_threads = running.n_threads_batch = (int32_t)threads;
    /* On a CPU it decodes about a tenth faster without. */
    running.flash_attn_type = LLAMA_FLASH_ATTN_TYPE_DISABLED;
    context = model ? llama_init_from_model(model, running) : NULL;
    REQUIRE(context, "llama.cpp cannot load the model");
    static char version[100];
    snprintf(version, sizeof version, "ggml %s", ggml_version());
    return version;
}

int32_t contender_next(int32_t *tokens, int32_t count, bool starts_text)
{
    if (starts_text)
        llama_memory_clear(llama_get_memory(context), false);
    REQUIRE(!llama_decode(context, llama_batch_get_one(tokens, count)), "llama_decode failed");
    const float *logits = llama_get_logits_ith(context, -1);
    int32_t best = 0, words = llama_vocab_n_tokens(llama_model_get_vocab(model));
    for (int32_t token = 1; token < words; token++)
        best = logits[token] > logits[best] ? token : best;
    return best;
}

void contender_end(void)
{
    llama_free(context);
    llama_model_free(model);
}
