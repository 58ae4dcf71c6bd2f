#include "suite/case_args.h"

#include <stdlib.h>

#include "common/arguments.h"
#include "suite/array.h"

typedef struct {
    any_args args; /* first, since the op gets this struct's address */
    seeded_array arrays[LISTED_ARRAYS];
    kpick_constant *constant;
} case_args;

static const char *shape_fault(const op_listing *listing, const int64_t *shape)
{
    for (size_t i = 0; i < listing->rank; i++) {
        if (shape[i] < 0)
            return "a size is negative";
        if (shape[i] > KPICK_OPS_SUITE_MAX_FLOATS)
            return "a size is over the limit of 2^28";
    }
    op_demands demands = listing->demands(shape);
    for (size_t i = 0; i < LISTED_ARRAYS; i++)
        if (demands.floats[i] > (double)KPICK_OPS_SUITE_MAX_FLOATS)
            return "an array would be over the limit of 2^28 floats (1 GiB)";
    return demands.flops > (double)KPICK_OPS_SUITE_MAX_FLOPS
               ? "a call would be over the limit of 2^40 FLOPs"
               : NULL;
}

int case_args_make(const op_listing *listing, kpick_device *gpu, const int64_t *shape, void **args)
{
    const char *fault = shape_fault(listing, shape);
    if (fault)
        return refuse_arguments(fault);
    case_args *made = calloc(1, sizeof *made);
    if (!made)
        return kpick_fail(KPICK_FAULT_TRANSIENT, ENOMEM, "out of memory");

    op_demands demands = listing->demands(shape);
    float *addresses[LISTED_ARRAYS];
    for (uint32_t i = 0; i < LISTED_ARRAYS; i++) {
        seeded_array *array = &made->arrays[i];
        kpick_status status = seeded_array_make(array, gpu, (size_t)demands.floats[i], i);
        if (status != KPICK_OK) {
            case_args_free(made, NULL);
            return status == KPICK_ERROR_NO_MEMORY
                       ? kpick_fail(KPICK_FAULT_TRANSIENT, ENOMEM, kpick_last_error())
                       : kpick_fail(KPICK_FAULT_IMPL, EIO, kpick_last_error());
        }
        addresses[i] = array->address;
    }
    made->args = listing->bind(shape, addresses);
    kpick_status status = listing->make_constant
                              ? listing->make_constant(&made->args, addresses, &made->constant)
                              : KPICK_OK;
    if (status != KPICK_OK) {
        case_args_free(made, NULL);
        return status == KPICK_ERROR_NO_MEMORY
                   ? kpick_fail(KPICK_FAULT_TRANSIENT, ENOMEM, kpick_last_error())
                   : refuse_arguments(kpick_last_error());
    }
    *args = made;
    return 0;
}

void case_args_free(void *args, void *user)
{
    (void)user;
    case_args *made = args;
    kpick_constant_destroy(made->constant);
    for (size_t i = 0; i < LISTED_ARRAYS; i++)
        seeded_array_free(&made->arrays[i]);
    free(made);
}
