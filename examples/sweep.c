/* A tile-size sweep: one function, registered once for each tile, transposes a matrix. kpick finds
 * the best tile for each size, and sets the hopeless ones aside early. */
#include <stdio.h>
#include <stdlib.h>

#include <kpick/kpick.h>

enum { LARGEST = 1024, SIDES = 7 };

typedef struct {
    int64_t rows, columns;
} tile;

static float from[LARGEST * LARGEST], to[LARGEST * LARGEST];

static int transpose(void *args, const kpick_launch *launch)
{
    (void)args;
    const tile size = *(const tile *)launch->user;
    const int64_t n = launch->shape[0];
    for (int64_t top = 0; top < n; top += size.rows)
        for (int64_t left = 0; left < n; left += size.columns)
            for (int64_t row = top; row < top + size.rows; row++)
                for (int64_t column = left; column < left + size.columns; column++)
                    to[column * n + row] = from[row * n + column];
    return 0;
}

static bool divides(const int64_t *shape, void *user)
{
    const tile *size = user;
    return shape[0] % size->rows == 0 && shape[0] % size->columns == 0;
}

static void check(kpick_status status)
{
    if (status != KPICK_OK) {
        fprintf(stderr, "sweep: %s\n", kpick_last_error());
        exit(EXIT_FAILURE);
    }
}

int main(void)
{
    static tile tiles[SIDES * SIDES];
    kpick_context *context;
    kpick_op *op;
    check(kpick_context_create(NULL, &context));
    check(kpick_op_create(context, &(kpick_op_desc){sizeof(kpick_op_desc), "transpose", .rank = 1},
                          &op));
    for (int i = 0; i < SIDES * SIDES; i++) {
        int rows = 2 << i / SIDES, columns = 2 << i % SIDES;
        char name[32];
        snprintf(name, sizeof name, "%dx%d", rows, columns);
        tiles[i] = (tile){rows, columns};
        check(kpick_op_add(op, &(kpick_impl_desc){sizeof(kpick_impl_desc), name, .run = transpose,
                                                  .supports = divides, .user = &tiles[i]}));
    }

    for (int i = 0; i < LARGEST * LARGEST; i++)
        from[i] = (float)i;
    const int64_t sizes[] = {96, 256, 1000, LARGEST};
    for (const int64_t *n = sizes; n < sizes + sizeof sizes / sizeof *sizes; n++) {
        kpick_decision *decision;
        check(kpick_tune(op, n, NULL));
        check(kpick_decision_get(op, n, &decision));
        printf("%4d by %-4d  tile %-7s %8.1f us  %s, after %zu trials\n", (int)*n, (int)*n,
               decision->winner, decision->estimate_ns / 1e3, kpick_verdict_name(decision->verdict),
               decision->sample_count);
        kpick_decision_destroy(decision);
    }
    kpick_context_destroy(context);
    return to[1] == from[LARGEST] ? EXIT_SUCCESS : EXIT_FAILURE;
}
