/* The textbook softmax, with scores in double precision. It scores each key twice, and so needs no
 * memory. */
#include "attention/attention.h"

static double score(const attention_problem *head, size_t query, size_t key)
{
    const float *q = head->q + query * head->ldq, *k = head->k + key * head->ldk;
    double dot = 0;
    for (size_t i = 0; i < head->head_size; i++)
        dot += (double)q[i] * (double)k[i];
    return dot * (double)head->scale;
}

static void attend_one(const attention_problem *head, size_t query)
{
    size_t keys = attention_keys_seen(head, query);
    double highest = score(head, query, 0), total = 0;
    for (size_t key = 1; key < keys; key++)
        highest = fmax(highest, score(head, query, key));

    float *restrict o = head->o + query * head->ldo;
    for (size_t i = 0; i < head->head_size; i++)
        o[i] = 0;
    for (size_t key = 0; key < keys; key++) {
        const float *restrict v = head->v + key * head->ldv;
        float weight = (float)exp(score(head, query, key) - highest);
        total += (double)weight;
        for (size_t i = 0; i < head->head_size; i++)
            o[i] += weight * v[i];
    }
    for (size_t i = 0; i < head->head_size; i++)
        o[i] /= (float)total;
}

static void attend(const attention_problem *problem, void *user)
{
    (void)user;
    for (size_t i = 0; i < problem->heads; i++) {
        attention_problem head = attention_heads(problem, i, 1);
        for (size_t query = 0; query < head.queries; query++)
            attend_one(&head, query);
    }
}

static int run(void *args, const kpick_launch *launch)
{
    return attention_run(args, launch, attend);
}

const bundled_impl attention_reference = {
    .name = "reference",
    .version = "1",
    .run = run,
    .general = true,
};
