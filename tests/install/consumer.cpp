// Races a lambda against the bundled saxpy, from C++17, through an installed kpick.
#include <array>
#include <cstdio>
#include <kpick/ops.h>
#include <memory>

int main()
{
    kpick_context *created = nullptr;
    if (kpick_context_create(nullptr, &created) != KPICK_OK)
        return 1;
    std::unique_ptr<kpick_context, decltype(&kpick_context_destroy)> context(created,
                                                                             kpick_context_destroy);
    kpick_impl_desc mine{};
    mine.struct_size = sizeof mine;
    mine.name = "lambda";
    mine.run = [](void *args, const kpick_launch *) {
        auto *saxpy = static_cast<kpick_saxpy_args *>(args);
        for (int64_t i = 0; i < saxpy->n; i++)
            saxpy->y[i] += saxpy->alpha * saxpy->x[i];
        return 0;
    };

    const std::array<float, 2> x{1, 2};
    std::array<float, 2> y{};
    kpick_saxpy_args args{sizeof args, 2, x.data(), y.data(), 1, 0};
    kpick_op *op = nullptr;
    kpick_plan *plan = nullptr;
    bool failed = kpick_saxpy_op(context.get(), &op) || kpick_op_add(op, &mine) ||
                  kpick_plan_get(op, &args.n, &plan);
    for (int i = 0; i < 500 && !failed; i++)
        failed = kpick_call(op, &args.n, &args) || kpick_plan_call(plan, &args);
    kpick_plan_release(plan);
    if (failed)
        std::fprintf(stderr, "%s\n", kpick_last_error());
    return failed || y[0] != 1000 || y[1] != 2000;
}
