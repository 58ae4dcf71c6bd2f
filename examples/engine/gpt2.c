/* The forward pass. -ffast-math lets the compiler vectorise these loops, with expf. */
#include "gpt2.h"

#include <math.h>

#include "require.h"

VECTORISED static void normalise(const gpt2 *model, norm by, const float *x, int64_t rows, float *y)
{
    int64_t width = model->width;
    for (int64_t row = 0; row < rows; row++, x += width, y += width) {
        float mean = 0, variance = 0;
        for (int64_t i = 0; i < width; i++)
            mean += x[i];
        mean /= (float)width;
        for (int64_t i = 0; i < width; i++)
            variance += (x[i] - mean) * (x[i] - mean);
        float scale = 1 / sqrtf(variance / (float)width + model->epsilon);
        for (int64_t i = 0; i < width; i++)
            y[i] = (x[i] - mean) * scale * by.gain[i] + by.bias[i];
    }
}

VECTORISED static void gelu(float *x, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        float exponent = -1.5957691F * x[i] * (1 + 0.044715F * x[i] * x[i]);
        x[i] /= 1 + expf(fmaxf(fminf(exponent, 40), -40));
    }
}

int32_t gpt2_next(gpt2 *model, const int32_t *tokens, int64_t count)
{
    int64_t width = model->width, start = model->length;
    REQUIRE(count > 0 && count <= model->most_tokens - start, "the text must have 1 to %d tokens",
            (int)model->most_tokens);
    model->length += count;
    float *state = model->state, *scratch = model->scratch;
    for (int64_t row = 0; row < count; row++)
        for (int64_t i = 0; i < width; i++)
            state[row * width + i] = model->of_token[tokens[row] * width + i] +
                                     model->of_position[(start + row) * width + i];

    for (layer *each = model->layers; each < model->layers + model->layer_count; each++) {
        normalise(model, each->before_attention, state, count, scratch);
        project(model, &each->qkv, scratch, count, each->cache + start * 3 * width, false);
        /* Past the last keys and values, only the last position counts. */
        if (each == model->layers + model->layer_count - 1) {
            state += (count - 1) * width;
            count = 1;
        }
        attend(model, each, count, scratch);
        project(model, &each->mix, scratch, count, state, true);
        normalise(model, each->before_mlp, state, count, scratch);
        project(model, &each->up, scratch, count, model->hidden, false);
        gelu(model->hidden, count * each->up.outputs);
        project(model, &each->down, model->hidden, count, state, true);
    }
    normalise(model, model->last_norm, state, 1, scratch);
    project(model, &model->output, scratch, 1, model->logits, false);

    int32_t best = 0;
    for (int32_t token = 1; token < model->vocabulary; token++)
        best = model->logits[token] > model->logits[best] ? token : best;
    return best;
}
