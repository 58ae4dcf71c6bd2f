/* The search beside Kernel Tuner's, on exhaustive measurements of GPU kernels: spaces/NAME.csv.xz
 * in the folder that is the argument. A score is the best time over that of the point chosen. kpick
 * runs whole, with default settings, on a fake clock with jitter; Kernel Tuner sees exact times. */
#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <kpick/space.h>

#include "peers/process.h"
#include "support/random.h"
#include "support/tables.h"
#include "support/targets.h"

enum { BUDGETS = 3, SEEDS = 20 };
static const uint64_t budgets[BUDGETS] = {50, 100, 200};
static const double JITTER = 0.03, BUILD_NS = 1e9;

/* A row is a point and then its time in microseconds, or 0 if it failed. They are sorted. */
static number_table rows;
static double now_ns, points_built;
static uint64_t jitter_state;

static int compare_rows(const void *left, const void *right)
{
    const double *a = left, *b = right;
    size_t i = 0;
    while (i + 2 < rows.columns && a[i] == b[i])
        i++;
    return (a[i] > b[i]) - (a[i] < b[i]);
}

/* NULL if the point is outside the space. */
static double *time_of(const int64_t *point)
{
    double key[KPICK_MAX_PARAMETERS];
    for (size_t i = 0; i + 1 < rows.columns; i++)
        key[i] = (double)point[i];
    double *row = bsearch(key, rows.cells, rows.rows, rows.columns * sizeof *row, compare_rows);
    return row ? row + rows.columns - 1 : NULL;
}

static bool allows(const int64_t *point, const int64_t *shape, void *user)
{
    (void)shape, (void)user;
    return time_of(point) != NULL;
}

static int prepare(const int64_t *point, const int64_t *shape, void *user, void **state)
{
    (void)shape, (void)user;
    now_ns += BUILD_NS;
    points_built++;
    *state = time_of(point);
    return *time_of(point) == 0;
}

static int run(void *args, const kpick_launch *launch)
{
    (void)args;
    now_ns += 1000 * *(double *)launch->state * (1 + JITTER * (2 * random_unit(&jitter_state) - 1));
    return 0;
}

static uint64_t read_clock(void *user)
{
    (void)user;
    return (uint64_t)now_ns;
}

static double time_chosen(const kpick_parameter *parameters, uint64_t points, uint64_t seed)
{
    kpick_context *context;
    kpick_op *op;
    jitter_state = seed;
    kpick_context_options options = {sizeof options, "", seed, .now_ns = read_clock};
    kpick_space_desc space = {sizeof space,        "s",    NULL,    parameters,
                              rows.columns - 1,    allows, prepare, .run = run,
                              .max_points = points};
    require(kpick_context_create(&options, &context));
    require(kpick_op_create(context, &(kpick_op_desc){sizeof(kpick_op_desc), .name = "op"}, &op));
    require(kpick_op_add_space(op, &space));
    require(kpick_tune(op, NULL, NULL));
    double time = *time_of(kpick_winning_point(op, NULL));
    kpick_context_destroy(context);
    return time;
}

static void score_kpick(const char *path, double *scores)
{
    static char names[KPICK_MAX_PARAMETERS][8];
    rows = table_read(path);
    size_t rank = rows.columns - 1;
    require_that(rank > 0 && rank <= KPICK_MAX_PARAMETERS, path, "needs 1 to 64 parameters");
    qsort(rows.cells, rows.rows, rows.columns * sizeof(double), compare_rows);
    kpick_parameter parameters[KPICK_MAX_PARAMETERS];
    int64_t *values = require_memory(rank * rows.rows * sizeof *values);
    double best = HUGE_VAL;
    for (size_t i = 0; i < rank; i++) {
        snprintf(names[i], sizeof names[i], "p%u", (unsigned char)i);
        parameters[i] = (kpick_parameter){names[i], values + i * rows.rows, rows.rows};
        for (size_t row = 0; row < rows.rows; row++) {
            const double *cells = rows.cells + row * rows.columns;
            values[i * rows.rows + row] = (int64_t)cells[i];
            best = cells[rank] > 0 ? fmin(best, cells[rank]) : best;
        }
    }
    for (size_t i = 0; i < BUDGETS; i++)
        for (uint64_t seed = 0; seed < SEEDS; seed++)
            scores[i] +=
                best / time_chosen(parameters, budgets[i], 1000 * budgets[i] + seed) / SEEDS;
    free(values);
    free(rows.cells);
}

static void print_row(const char *name, const double *scores)
{
    printf("%-40s %7.3f %7.3f %7.3f", name, scores[0], scores[1], scores[2]);
}

static void run_kpick(const glob_t *files, double *means)
{
    static const double targets[BUDGETS] = {0.90, 0.98, 0.99};
    clock_t start = clock();
    for (size_t file = 0; file < files->gl_pathc; file++) {
        double scores[BUDGETS] = {0};
        score_kpick(files->gl_pathv[file], scores);
        print_row(strrchr(files->gl_pathv[file], '/') + 1, scores);
        puts("");
        fflush(stdout);
        for (size_t i = 0; i < BUDGETS; i++)
            means[i] += scores[i] / (double)files->gl_pathc;
    }
    double own_ms = 1e3 * (double)(clock() - start) / CLOCKS_PER_SEC / points_built;
    print_row("kpick; at least 0.90, 0.98 and 0.99", means);
    for (size_t i = 0; i < BUDGETS; i++)
        printf("  %s", figure(exactly(means[i]), "score", at_least(targets[i]),
                              "kpick at %d points", (int)budgets[i]));
    printf("\nIts own time for each point: %.1f ms, at most 10  %s\n", own_ms,
           figure(exactly(own_ms), "ms", at_most(10), "kpick's time for each point"));
}

static void run_kernel_tuner(const glob_t *files, const double *kpick)
{
    static const char *const strategies[] = {"random_sample", "genetic_algorithm", "pso",
                                             "simulated_annealing"};
    peer_process peer = peer_start_kernel_tuner(files->gl_pathv, files->gl_pathc);
    bool is_ahead = true;
    for (size_t turn = 0; peer.pid && turn < sizeof strategies / sizeof *strategies; turn++) {
        double scores[BUDGETS];
        char name[64];
        peer_ask(&peer, scores, BUDGETS, "%s %d 50 100 200", strategies[turn], SEEDS);
        snprintf(name, sizeof name, "Kernel Tuner, %s", strategies[turn]);
        print_row(name, scores);
        puts("");
        fflush(stdout);
        for (size_t i = 0; i < BUDGETS; i++) {
            figure(exactly(scores[i]), "score", no_target(), "%s at %d points", name,
                   (int)budgets[i]);
            is_ahead &= kpick[i] > scores[i];
        }
    }
    if (peer.pid)
        printf("kpick is ahead of each: %s\n",
               judge_target(is_ahead, "kpick is ahead of Kernel Tuner"));
    peer_stop(&peer);
}

int main(int argc, char **argv)
{
    char pattern[4096];
    glob_t files;
    if (argc < 2) {
        skipped("searching spaces", "no folder of measurements; give it as DATA=folder");
        return finish_benchmark("spaces");
    }
    snprintf(pattern, sizeof pattern, "%s/spaces/*.csv.xz", argv[1]);
    require_that(glob(pattern, 0, NULL, &files) == 0, pattern, "matches no file");
    printf("The best time over that of the point chosen: means of %d seeds\n", SEEDS);
    printf("%-40s %7d %7d %7d\n", "points", 50, 100, 200);
    double means[BUDGETS] = {0};
    run_kpick(&files, means);
    run_kernel_tuner(&files, means);
    globfree(&files);
    return finish_benchmark("spaces");
}
