/* The GPT-2 example, on tiny seeded weights, against a plain forward pass in doubles. */
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "../examples/engine/tokens.h"
#include "cli/launch.h"
#include "support/random.h"

enum { WIDTH = 20, HEADS = 2, HEAD = WIDTH / HEADS, LAYERS = 2, LETTERS = 26, POSITIONS = 24 };

static float weights[20000];
static size_t weight_count;
static json_t *tensors;

/* Made at its first use. The values are exact in each dtype. */
static const float *tensor(int layer, const char *part, const char *kind, size_t count)
{
    char name[64], prefix[16] = "";
    if (layer >= 0)
        snprintf(prefix, sizeof prefix, "h.%d.", layer);
    snprintf(name, sizeof name, "%s%s.%s", prefix, part, kind);
    if (!json_object_get(tensors, name)) {
        json_object_set_new(tensors, name,
                            json_pack("{s:s, s:[ii]}", "dtype", "F32", "data_offsets",
                                      (int)(4 * weight_count), (int)(4 * (weight_count + count))));
        uint64_t seed = weight_count + 1;
        float scale = !strcmp(part, "wpe")   ? 2.F
                      : *kind == 'b'         ? 64.F
                      : strstr(part, "proj") ? 16.F
                                             : 8.F;
        while (count--)
            weights[weight_count++] = ((float)random_below(&seed, 17) - 8) / scale;
    }
    json_t *offsets = json_object_get(json_object_get(tensors, name), "data_offsets");
    return weights + json_integer_value(json_array_get(offsets, 0)) / 4;
}

static void normalise(int layer, const char *part, const double *x, double *y)
{
    double mean = 0, variance = 0;
    for (int i = 0; i < WIDTH; i++)
        mean += x[i] / WIDTH;
    for (int i = 0; i < WIDTH; i++)
        variance += pow(x[i] - mean, 2) / WIDTH;
    const float *gain = tensor(layer, part, "weight", WIDTH);
    const float *bias = tensor(layer, part, "bias", WIDTH);
    for (int i = 0; i < WIDTH; i++)
        y[i] = (x[i] - mean) / sqrt(variance + 1e-5) * gain[i] + bias[i];
}

static void add_product(int layer, const char *part, const double *x, int k, double *y, int n)
{
    const float *w = tensor(layer, part, "weight", (size_t)k * n);
    const float *bias = tensor(layer, part, "bias", n);
    for (int j = 0; j < n; j++) {
        y[j] += bias[j];
        for (int p = 0; p < k; p++)
            y[j] += x[p] * w[p * n + j];
    }
}

static void attend(double qkv[][3 * WIDTH], int place, double *out)
{
    for (int i = 0; i < WIDTH; i++) {
        double sum = 0, total = 0;
        for (int key = 0, first = i / HEAD * HEAD; key <= place; key++) {
            double score = 0;
            for (int d = first; d < first + HEAD; d++)
                score += qkv[place][d] * qkv[key][WIDTH + d] / sqrt(HEAD);
            total += exp(score);
            sum += exp(score) * qkv[key][2 * WIDTH + i];
        }
        out[i] = sum / total;
    }
}

static char letter_after(char letter, int place)
{
    static double qkv[LAYERS][POSITIONS][3 * WIDTH];
    const float *of_token = tensor(-1, "wte", "weight", (size_t)LETTERS * WIDTH);
    const float *of_place = tensor(-1, "wpe", "weight", (size_t)POSITIONS * WIDTH);
    double x[WIDTH], y[WIDTH], scores[LETTERS] = {0};
    for (int i = 0; i < WIDTH; i++)
        x[i] = of_token[(letter - 'a') * WIDTH + i] + of_place[place * WIDTH + i];
    for (int layer = 0; layer < LAYERS; layer++) {
        double h[4 * WIDTH] = {0};
        memset(qkv[layer][place], 0, sizeof **qkv);
        normalise(layer, "ln_1", x, y);
        add_product(layer, "attn.c_attn", y, WIDTH, qkv[layer][place], 3 * WIDTH);
        attend(qkv[layer], place, y);
        add_product(layer, "attn.c_proj", y, WIDTH, x, WIDTH);
        normalise(layer, "ln_2", x, y);
        add_product(layer, "mlp.c_fc", y, WIDTH, h, 4 * WIDTH);
        for (int i = 0; i < 4 * WIDTH; i++)
            h[i] *= (1 + tanh(sqrt(2 / M_PI) * (h[i] + 0.044715 * pow(h[i], 3)))) / 2;
        add_product(layer, "mlp.c_proj", h, 4 * WIDTH, x, WIDTH);
    }
    normalise(-1, "ln_f", x, y);
    int best = 0;
    for (int token = 0; token < LETTERS; token++) {
        for (int i = 0; i < WIDTH; i++)
            scores[token] += y[i] * of_token[token * WIDTH + i];
        best = scores[token] > scores[best] ? token : best;
    }
    return (char)('a' + best);
}

static void save(const char *path, json_t *value)
{
    assert_int_equal(json_dump_file(value, path, 0), 0);
    json_decref(value);
}

/* Writes a model, and gives the line with which it continues "prompt". */
static const char *write_model(void)
{
    static char text[POSITIONS + 3] = "prompt";
    tensors = json_object();
    weight_count = 0;
    for (int place = 0; place < POSITIONS; place++) {
        char next = letter_after(text[place], place);
        if (place >= 5)
            text[place + 1] = next;
    }
    text[POSITIONS + 1] = '\n';

    char *index = json_dumps(tensors, 0);
    FILE *file = fopen("model.safetensors", "wb");
    assert_int_equal(fwrite(&(uint64_t){strlen(index)}, 8, 1, file), 1);
    fputs(index, file);
    assert_int_equal(fwrite(weights, 4, weight_count, file), weight_count);
    fclose(file);
    free(index);
    json_decref(tensors);
    save("config.json", json_pack("{s:i, s:i, s:i, s:i, s:i, s:f}", "n_embd", WIDTH, "n_head",
                                  HEADS, "n_layer", LAYERS, "vocab_size", LETTERS, "n_positions",
                                  POSITIONS, "layer_norm_epsilon", 1e-5));
    json_t *vocabulary = json_object();
    for (int i = 0; i < LETTERS; i++)
        json_object_set_new(vocabulary, (char[]){(char)('a' + i), 0}, json_integer(i));
    save("vocab.json", vocabulary);
    link_built("examples/engine", "engine");
    use_program("./engine");
    return text;
}

TEST(it_prints_what_the_model_says_until_the_positions_end)
{
    const char *expected = write_model();
    size_t changes = 0;
    for (size_t i = 7; i < POSITIONS; i++)
        changes += expected[i] != expected[i - 1];
    assert_true(changes > 5);
    const char *const runs[] = {". prompt", "-w f16 . prompt", "-w bf16 . prompt", "-t 2 . prompt"};
    for (size_t i = 0; i < (is_built("openmp") ? 4U : 3U); i++) {
        assert_int_equal(run_kpick(runs[i]), 0);
        assert_string_equal(printed, expected);
        assert_contains(complained, "\nlinear ");
        assert_contains(complained, "\nattention ");
    }
    assert_int_equal(run_kpick("-n 3 . prompt"), 0);
    assert_int_equal(strlen(printed), strlen("promptabc\n"));
}

TEST(trouble_is_named)
{
    write_model();
    setenv("ASAN_OPTIONS", "detect_leaks=0", 1);
    assert_int_equal(run_kpick(". abcdefghijklmnopqrstuvwxyz"), 1);
    assert_contains(complained, "1 to 24 tokens");
    assert_int_equal(run_kpick("nowhere a"), 1);
    assert_contains(complained, "nowhere/config.json");
    assert_int_equal(truncate("model.safetensors", 20000), 0);
    assert_int_equal(run_kpick(". a"), 1);
    assert_contains(complained, "the model's file ends before");
    unsetenv("ASAN_OPTIONS");
}

TEST(merges_go_in_order_and_stay_within_words)
{
    assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
    const char *const spellings[] = {"a",  "b",  "1",  "'",  "s",       "\u0120",
                                     "bb", "ab", "'s", "b1", "\u0120a", "\u0120\u0120"};
    json_t *vocabulary = json_object();
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        json_object_set_new(vocabulary, spellings[i], json_integer((json_int_t)i));
    save("vocab.json", vocabulary);
    json_t *numbers = tokens_load(".", COUNT_OF(spellings));
    int32_t tokens[16], expected[] = {0, 6, 2, 5, 10, 8, 11};
    assert_int_equal(tokens_encode(numbers, "abb1  a's  ", tokens), COUNT_OF(expected));
    assert_memory_equal(tokens, expected, sizeof expected);
    json_decref(numbers);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cli_test(it_prints_what_the_model_says_until_the_positions_end),
        cli_test(trouble_is_named),
        cli_test(merges_go_in_order_and_stay_within_words),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
