/* Whole programs from cold, with default options, against an oracle that knows each call's best
 * impl. The clock is fake: the impls' costs are models, or public measurements in the folder that
 * is the argument. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "simulate/loads.h"
#include "support/random.h"
#include "support/tables.h"
#include "support/targets.h"

enum { MOST_SEEDS = 100, TABLE_CALLS = 40000 };

static const double JITTER = 0.03;

typedef struct {
    double kpick[MOST_SEEDS], single, racing;
    size_t seeds;
    bool lacks_evidence; /* of stalls, which Linux gives by default */
} results;

static void measure(const program *load, results *all)
{
    program_terms terms = {
        .seed = all->seeds, .jitter = JITTER, .has_evidence = !all->lacks_evidence};
    double regret = program_regret(load, terms), racing = program_regret_racing_each(load, terms);
    require_that(regret > 0 && racing > 0, "a program", kpick_last_error());
    all->kpick[all->seeds++] = regret;
    all->single += program_best_single_ns(load) / program_cost_ns(load, PROGRAM_MAX_IMPLS);
    all->racing += racing;
}

static void print_row(const char *name, const results *all, double most)
{
    double seeds = (double)all->seeds, mean = 0, worst = 0;
    for (size_t i = 0; i < all->seeds; i++) {
        mean += all->kpick[i] / seeds;
        worst = all->kpick[i] > worst ? all->kpick[i] : worst;
    }
    figure(exactly(all->single / seeds), "x", no_target(), "%s: best single impl", name);
    figure(exactly(all->racing / seeds), "x", no_target(), "%s: a race per shape", name);
    char bound[16] = "";
    if (most > 0)
        snprintf(bound, sizeof bound, "%.2f", most);
    printf("%-36s %5zu %9.2f %9.2f %7.3f %7.3f %7s  %s\n", name, all->seeds, all->racing / seeds,
           all->single / seeds, mean, worst, bound,
           figure(exactly(mean), "x", most > 0 ? at_most(most) : no_target(), "%s: kpick", name));
    fflush(stdout);
}

/* These seeds are not the tests'. */
static void run_load(load_kind kind, size_t seeds, double most, bool lacks_evidence)
{
    results all = {.lacks_evidence = lacks_evidence};
    while (all.seeds < seeds) {
        program load;
        require_that(load_make(kind, 1000000 + all.seeds, &load), "a load", "no memory");
        measure(&load, &all);
        program_free(&load);
    }
    char name[80];
    snprintf(name, sizeof name, "%s%s", load_name(kind),
             lacks_evidence ? ", no stall evidence" : "");
    print_row(name, &all, most);
}

typedef struct {
    const char *name;
    size_t rank, impl_count;
    double most;
} table;

static void run_table(const char *folder, table which)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/shapes/%s.csv.xz", folder, which.name);
    number_table rows = table_read(path);
    program load = {.rank = which.rank, .impl_count = which.impl_count};
    require_that(rows.columns == which.rank + which.impl_count, path, "has other columns");
    require_that(program_reserve(&load, rows.rows, TABLE_CALLS), path, "no memory");
    load.shape_count = rows.rows;
    /* A row is a shape's integers, then each impl's time in microseconds. */
    for (size_t cell = 0; cell < rows.rows * rows.columns; cell++) {
        size_t row = cell / rows.columns, column = cell % rows.columns;
        if (column < which.rank)
            load.shapes[row].shape[column] = (int64_t)rows.cells[cell];
        else
            load.shapes[row].cost_ns[column - which.rank] = 1000 * rows.cells[cell];
    }
    free(rows.cells);

    results all = {0};
    for (uint64_t random = 1000000; all.seeds < 8;) {
        for (size_t call = 0; call < TABLE_CALLS; call++)
            load.calls[call] = random_below(&random, (uint32_t)load.shape_count);
        measure(&load, &all);
    }
    program_free(&load);
    print_row(which.name, &all, which.most);
}

int main(int argc, char **argv)
{
    printf("A whole run from cold over an oracle's, on a fake clock with %.0f%% jitter: means over "
           "seeds\n",
           100 * JITTER);
    printf("%-36s %5s %9s %9s %7s %7s %7s\n", "", "", "a race", "the best", "", "its", "");
    printf("%-36s %5s %9s %9s %7s %7s %7s\n", "shapes", "seeds", "per shape", "one impl", "kpick",
           "worst", "target");
    run_load(LOAD_PROMPTS, 20, 1.05, false);
    run_load(LOAD_GROWING, 20, 1.05, false);
    run_load(LOAD_SCATTERED, 20, 1.08, false);
    run_load(LOAD_FIXED, MOST_SEEDS, 1.06, false);
    run_load(LOAD_FIXED, MOST_SEEDS, 0, true);
    run_load(LOAD_IRRELEVANT, 20, 0, false);
    run_load(LOAD_QUADRATIC, 40, 0, false);

    static const table tables[] = {{"conv_bwd_gfx90a", 13, 4, 1.08},
                                   {"conv_wrw_gfx1030", 7, 4, 1.60},
                                   {"spmv_loops", 3, 5, 1.12}};
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
        if (argc > 1)
            run_table(argv[1], tables[i]);
        else
            skipped(tables[i].name, "no folder of measurements; give it as DATA=folder");
    }
    return finish_benchmark("whole_run");
}
