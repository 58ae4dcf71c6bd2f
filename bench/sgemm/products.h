/* Times one shape: each form of the product by kpick and by each peer, in the same rounds. */
#ifndef KPICK_BENCH_SGEMM_PRODUCTS_H
#define KPICK_BENCH_SGEMM_PRODUCTS_H

#include <kpick/ops.h>

#include "support/blas.h"
#include "support/rounds.h"

typedef enum { PLAIN, TRANSPOSED, ACCUMULATING, FORMS } product_form;

typedef struct {
    kpick_op *sgemm, *sgemm_nt;
    blas peers[MAX_BLAS_PEERS];
    size_t peer_count;
} entrants;

typedef struct {
    const char *winner;
    contender kpick;
    contender sgemm, sgemv; /* of the fastest peer; run is NULL if there is none */
    contender peers[MAX_BLAS_PEERS];
} form_times;

typedef struct {
    size_t rounds;
    form_times forms[FORMS];
    double peak_ns[MAX_ROUNDS];  /* for its FLOPs at the FMA peak; 0 if that is unknown */
    double bound_ns[MAX_ROUNDS]; /* the longer of that and one read of B */
} shape_times;

/* Tunes and times the first form_count forms. Exits with 2 if a peer's result differs from kpick's.
 */
void time_shape(const entrants *who, const int64_t shape[3], size_t form_count, shape_times *out);

#endif
