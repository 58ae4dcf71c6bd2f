#include "simulate/loads.h"

#include <math.h>

#include "support/random.h"

enum { KERNELS = 8, CALLS_EACH = 12 };

const char *load_name(load_kind kind)
{
    static const char *const names[] = {
        [LOAD_PROMPTS] = "400 prompt lengths x 4 weight sizes",
        [LOAD_GROWING] = "one length growing to 2,048",
        [LOAD_SCATTERED] = "20,000 calls on new shapes",
        [LOAD_FIXED] = "4 fixed shapes",
        [LOAD_IRRELEVANT] = "an integer that does not matter",
        [LOAD_QUADRATIC] = "one quadratic impl among four",
    };
    return names[kind];
}

/* A larger tile does more work for each load, but pads the shape, and fills the cores less evenly.
 */
typedef struct {
    double rows, columns, depth;
    double flops_per_ns, start_ns, cores;
} tiled_kernel;

static double between(uint64_t *random, double least, double most)
{
    return least * pow(most / least, random_unit(random));
}

static void draw_kernels(uint64_t *random, tiled_kernel *kernels)
{
    static const double tiles[KERNELS][2] = {{1, 256}, {4, 128},  {8, 64},    {16, 64},
                                             {32, 64}, {64, 128}, {128, 128}, {256, 128}};
    double hunger = between(random, 0.3, 0.6), cores = 1 << random_below(random, 5);
    for (size_t i = 0; i < KERNELS; i++) {
        size_t place = random_below(random, (uint32_t)i + 1);
        double reuse = tiles[i][0] * tiles[i][1] / (tiles[i][0] + tiles[i][1]);
        kernels[i] = kernels[place];
        kernels[place] = (tiled_kernel){
            .rows = tiles[i][0],
            .columns = tiles[i][1],
            .depth = 8 << random_below(random, 4),
            .flops_per_ns = 400 * pow(reuse / 85, hunger) * between(random, 0.85, 1.15),
            .start_ns = between(random, 1000, 3000) * (1 + reuse / 20),
            .cores = cores,
        };
    }
}

static void set_product(const tiled_kernel *kernels, double m, double n, double k,
                        program_shape *out)
{
    out->shape[0] = (int64_t)m;
    out->shape[1] = (int64_t)n;
    out->shape[2] = (int64_t)k;
    for (size_t i = 0; i < KERNELS; i++) {
        const tiled_kernel *each = &kernels[i];
        double tiles = ceil(floor(m) / each->rows) * ceil(floor(n) / each->columns);
        double flops = 2 * ceil(tiles / each->cores) * each->cores * each->rows * each->columns *
                       ceil(floor(k) / each->depth) * each->depth;
        out->cost_ns[i] = each->start_ns + flops / each->flops_per_ns;
    }
}

/* Each group of shapes is called in turn, `repeats` times over, as a network's layers would. */
static void call_in_groups(program *out, size_t group, size_t repeats)
{
    for (size_t call = 0; call < out->call_count; call++)
        out->calls[call] = (uint32_t)(call / (group * repeats) * group + call % group);
}

static const double WEIGHTS[4][2] = {{2304, 768}, {768, 768}, {3072, 768}, {768, 3072}};

static bool make_prompts(uint64_t *random, const tiled_kernel *kernels, program *out)
{
    enum { LENGTHS = 400, LONGEST = 1024 };
    if (!program_reserve(out, 4 * (size_t)LENGTHS, 4 * (size_t)LENGTHS * CALLS_EACH))
        return false;
    bool is_taken[LONGEST + 1] = {0};
    for (size_t i = 0; i < LENGTHS;) {
        size_t length = (size_t)between(random, 1, LONGEST);
        for (size_t j = 0; j < 4 && !is_taken[length]; j++)
            set_product(kernels, (double)length, WEIGHTS[j][0], WEIGHTS[j][1],
                        &out->shapes[4 * i + j]);
        i += !is_taken[length];
        is_taken[length] = true;
    }
    call_in_groups(out, 4, CALLS_EACH);
    return true;
}

/* With a fourth integer, the same shapes are new ones after every 8 calls of each. */
static bool make_fixed(uint64_t *random, const tiled_kernel *kernels, program *out)
{
    size_t repeats = out->rank == 3 ? 500 : 8, groups = out->rank == 3 ? 1 : 250;
    if (!program_reserve(out, 4 * groups, 4 * groups * repeats))
        return false;
    for (size_t i = 0; i < out->shape_count; i++) {
        if (i < 4)
            set_product(kernels, between(random, 8, 512), WEIGHTS[i][0], WEIGHTS[i][1],
                        &out->shapes[i]);
        out->shapes[i] = out->shapes[i % 4];
        out->shapes[i].shape[3] = out->rank == 3 ? 0 : (int64_t)(i / 4);
    }
    call_in_groups(out, 4, repeats);
    return true;
}

static bool make_quadratic(uint64_t *random, program *out)
{
    *out = (program){.rank = 1, .impl_count = 4};
    if (!program_reserve(out, 1000, 1000 * (size_t)CALLS_EACH))
        return false;
    size_t first = random_below(random, 4);
    for (program_shape *each = out->shapes; each < out->shapes + out->shape_count; each++) {
        double n = floor(between(random, 16, 100000));
        const double costs[] = {50 + n * n / 8, 400 + 4 * n * log2(n), 20000 + 30 * n,
                                200 + 7 * n * log2(n)};
        each->shape[0] = (int64_t)n;
        for (size_t i = 0; i < 4; i++)
            each->cost_ns[(first + i) % 4] = costs[i];
    }
    call_in_groups(out, 1, CALLS_EACH);
    return true;
}

bool load_make(load_kind kind, uint64_t seed, program *out)
{
    tiled_kernel kernels[KERNELS] = {0};
    draw_kernels(&seed, kernels);
    *out = (program){.rank = kind == LOAD_IRRELEVANT ? 4 : 3, .impl_count = KERNELS};
    if (kind == LOAD_PROMPTS)
        return make_prompts(&seed, kernels, out);
    if (kind == LOAD_FIXED || kind == LOAD_IRRELEVANT)
        return make_fixed(&seed, kernels, out);
    if (kind == LOAD_QUADRATIC)
        return make_quadratic(&seed, out);

    size_t shapes = kind == LOAD_GROWING ? 2048 : 20000;
    size_t repeats = kind == LOAD_GROWING ? CALLS_EACH : 1;
    if (!program_reserve(out, shapes, shapes * repeats))
        return false;
    for (size_t i = 0; i < shapes; i++) {
        double m = between(&seed, 1, 512), n = between(&seed, 32, 4096);
        if (kind == LOAD_GROWING)
            set_product(kernels, (double)i + 1, 1024, 128, &out->shapes[i]);
        else
            set_product(kernels, m, n, between(&seed, 32, 4096), &out->shapes[i]);
    }
    call_in_groups(out, 1, repeats);
    return true;
}
