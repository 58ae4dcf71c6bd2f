#include "common/bundled.h"

#include "common/scratch.h"

static const bundled_impl *default_impl(const bundled_impl *const *impls)
{
    const bundled_impl *chosen = NULL;
    for (; *impls; impls++)
        if ((*impls)->general && cpu_runs((*impls)->isa))
            chosen = *impls;
    return chosen;
}

static kpick_status add_impl(kpick_op *op, const bundled_impl *impl, bool is_default)
{
    kpick_impl_desc desc = {
        .struct_size = sizeof desc,
        .name = impl->name,
        .version = impl->version,
        .run = impl->run,
        .flags = is_default ? KPICK_IMPL_DEFAULT : 0,
    };
    if (impl->scratch_bytes) {
        desc.user = scratch_pool_create(impl->scratch_bytes);
        desc.destroy = scratch_pool_destroy;
    }
    kpick_status status = kpick_op_add(op, &desc);
    if (status != KPICK_OK)
        scratch_pool_destroy(desc.user);
    return status;
}

kpick_status bundled_op_create(kpick_context *context, const char *name, size_t rank,
                               const char *shape_names, const bundled_impl *const *impls,
                               kpick_op **out)
{
    kpick_op_desc desc = {
        .struct_size = sizeof desc, .name = name, .rank = rank, .shape_names = shape_names};
    kpick_status status = kpick_op_create(context, &desc, out);
    if (status != KPICK_OK)
        return status;
    const bundled_impl *chosen = default_impl(impls);
    for (; *impls && status == KPICK_OK; impls++)
        if (cpu_runs((*impls)->isa))
            status = add_impl(*out, *impls, *impls == chosen);
    if (status != KPICK_OK) {
        kpick_op_destroy(*out);
        *out = NULL;
    }
    return status;
}
