/* A model's folder, as Hugging Face publishes it. */
#include <jansson.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "gpt2.h"
#include "require.h"

typedef struct {
    FILE *file;
    json_t *tensors;
    int64_t data_start;
    char prefix[64]; /* of the names that are being read */
    kpick_dtype dtype;
} reader;

static float *floats(int64_t count)
{
    return allocate((size_t)count * sizeof(float));
}

static float *read_tensor(const reader *in, const char *part, const char *kind, int64_t count)
{
    char name[128];
    snprintf(name, sizeof name, "transformer.%s%s.%s", in->prefix, part, kind);
    json_t *tensor = json_object_get(in->tensors, name);
    tensor = tensor ? tensor : json_object_get(in->tensors, name + sizeof "transformer");
    json_int_t start = 0, end = 0;
    const char *dtype = "";
    json_unpack(tensor, "{s:s, s:[II]}", "dtype", &dtype, "data_offsets", &start, &end);
    REQUIRE(!strcmp(dtype, "F32") && start >= 0 && end >= start && end - start == 4 * count,
            "the model has no %s of %ld floats", name, (long)count);
    float *values = floats(count);
    REQUIRE(start < LONG_MAX / 2 && !fseek(in->file, in->data_start + start, SEEK_SET) &&
                fread(values, 4, (size_t)count, in->file) == (size_t)count,
            "the model's file ends before %s", name);
    return values;
}

static norm read_norm(const reader *in, const char *part, int64_t width)
{
    return (norm){read_tensor(in, part, "weight", width), read_tensor(in, part, "bias", width)};
}

/* Only the output's weights are transposed, and they have no bias. */
static projection read_projection(const reader *in, const char *part, int64_t inputs,
                                  int64_t outputs, bool is_output)
{
    size_t count = (size_t)(inputs * outputs), bytes = count * (in->dtype == KPICK_F32 ? 4 : 2);
    projection made = {inputs, outputs, is_output, in->dtype, .weights = allocate(bytes)};
    made.bias = is_output ? NULL : read_tensor(in, part, "bias", outputs);
    float *stored = read_tensor(in, part, "weight", inputs * outputs);
    REQUIRE(!kpick_convert_floats(stored, count, in->dtype, made.weights) &&
                !kpick_constant_create(made.weights, bytes, &made.constant),
            "%s", kpick_last_error());
    free(stored);
    return made;
}

static gpt2 read_config(const char *folder)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/config.json", folder);
    json_error_t error;
    json_t *config = json_load_file(path, 0, &error);
    int sizes[5];
    double epsilon;
    REQUIRE(config && !json_unpack_ex(config, &error, 0, "{s:i, s:i, s:i, s:i, s:i, s:F}", "n_embd",
                                      &sizes[0], "n_head", &sizes[1], "n_layer", &sizes[2],
                                      "vocab_size", &sizes[3], "n_positions", &sizes[4],
                                      "layer_norm_epsilon", &epsilon),
            "%s: %s", path, error.text);
    json_decref(config);
    for (size_t i = 0; i < 5; i++)
        REQUIRE(sizes[i] > 0 && sizes[i] <= 1 << 20, "%s: a size is not from 1 to 2^20", path);
    REQUIRE(sizes[0] % sizes[1] == 0, "%s: n_head does not divide n_embd", path);
    return (gpt2){sizes[0], sizes[1], sizes[2], sizes[3], sizes[4], .epsilon = (float)epsilon};
}

/* The file has its index's size, then that index in JSON, then the data. */
static reader open_tensors(const char *folder, kpick_dtype dtype)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/model.safetensors", folder);
    reader in = {.file = fopen(path, "rb"), .dtype = dtype};
    if (!in.file)
        err(1, "%s", path);
    uint32_t index_bytes[2];
    if (fread(index_bytes, sizeof index_bytes, 1, in.file) == 1)
        in.tensors = json_loadf(in.file, JSON_DISABLE_EOF_CHECK, NULL);
    REQUIRE(in.tensors, "%s is no safetensors file", path);
    in.data_start = (int64_t)sizeof index_bytes + index_bytes[0];
    return in;
}

gpt2 gpt2_load(const char *folder, kpick_dtype dtype)
{
    gpt2 model = read_config(folder);
    reader in = open_tensors(folder, dtype);
    int64_t width = model.width, cells = model.most_tokens * width;
    model.of_token = read_tensor(&in, "wte", "weight", model.vocabulary * width);
    model.of_position = read_tensor(&in, "wpe", "weight", cells);
    model.last_norm = read_norm(&in, "ln_f", width);
    model.output = read_projection(&in, "wte", width, model.vocabulary, true);
    model.layers = allocate((size_t)model.layer_count * sizeof(layer));
    for (int i = 0; i < model.layer_count; i++) {
        snprintf(in.prefix, sizeof in.prefix, "h.%d.", i);
        model.layers[i] = (layer){
            .before_attention = read_norm(&in, "ln_1", width),
            .before_mlp = read_norm(&in, "ln_2", width),
            .qkv = read_projection(&in, "attn.c_attn", width, 3 * width, false),
            .mix = read_projection(&in, "attn.c_proj", width, width, false),
            .up = read_projection(&in, "mlp.c_fc", width, 4 * width, false),
            .down = read_projection(&in, "mlp.c_proj", 4 * width, width, false),
            .cache = floats(3 * cells),
        };
    }
    model.state = floats(cells);
    model.scratch = floats(cells);
    model.hidden = floats(4 * cells);
    model.logits = floats(model.vocabulary);
    json_decref(in.tensors);
    fclose(in.file);
    return model;
}

static void free_projection(const projection *which)
{
    kpick_constant_destroy(which->constant);
    free(which->weights);
    free(which->bias);
}

static void free_norm(norm which)
{
    free(which.gain);
    free(which.bias);
}

void gpt2_free(gpt2 *model)
{
    for (layer *each = model->layers; each < model->layers + model->layer_count; each++) {
        free_norm(each->before_attention);
        free_norm(each->before_mlp);
        free_projection(&each->qkv);
        free_projection(&each->mix);
        free_projection(&each->up);
        free_projection(&each->down);
        free(each->cache);
    }
    free_norm(model->last_norm);
    free_projection(&model->output);
    void *arrays[] = {model->layers,  model->of_token, model->of_position, model->state,
                      model->scratch, model->hidden,   model->logits};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free(arrays[i]);
}
