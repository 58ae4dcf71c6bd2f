// A locked-in call through kpick.hpp, beside the same work through the C API.
#include <kpick/kpick.hpp>

#include <cstdio>

extern "C" {
#include "support/rounds.h"
#include "support/targets.h"
}

namespace
{

enum { CALLS = 10000, ROUNDS = 101 };

struct store_args {
    size_t *to;
    size_t value;
};

int store_in_c(void *args, const kpick_launch * /*launch*/)
{
    auto *store = static_cast<store_args *>(args);
    *store->to = store->value;
    return 0;
}

template <class Call> contender repeating(const char *name, Call &call)
{
    auto run = [](void *user) {
        Call local = *static_cast<Call *>(user);
        for (size_t i = 0; i < CALLS; i++)
            local(i);
    };
    return {name, run, &call, {}};
}

} // namespace

int main() // NOLINT(bugprone-exception-escape): a failure ends the benchmark
{
    static size_t stored;
    static volatile int64_t size = 100;
    kpick::context context;
    kpick::op<void(size_t *, size_t)> typed(context, "typed", 1), plain(context, "plain", 1);
    for (const char *name : {"a", "b"}) {
        typed.add(name, [](size_t *to, size_t value) { *to = value; });
        kpick_impl_desc desc{};
        desc.struct_size = sizeof desc;
        desc.name = name;
        desc.run = store_in_c;
        require(kpick_op_add(plain.get(), &desc));
    }
    store_args scratch{&stored, 0};
    typed.tune({size}, &stored, 0);
    require(kpick_tune(plain.get(), kpick::shape(size).data(), &scratch));
    auto typed_plan = typed.plan({size}), plain_plan = plain.plan({size});

    auto c_call = [&](size_t i) {
        const int64_t shape[] = {size};
        store_args args{&stored, i};
        if (kpick_status status = kpick_call(plain.get(), shape, &args))
            require(status);
    };
    auto c_plan = [&](size_t i) {
        store_args args{&stored, i};
        if (kpick_status status = kpick_plan_call(plain_plan.get(), &args))
            require(status);
    };
    auto cpp_call = [&](size_t i) { typed({size}, &stored, i); };
    auto cpp_plan = [&](size_t i) { typed_plan(&stored, i); };
    contender ways[] = {repeating("by shape", c_call), repeating("by shape", cpp_call),
                        repeating("through a plan", c_plan), repeating("through a plan", cpp_plan)};
    time_rounds(ways, 4, ROUNDS, 1e6);

    printf("A locked-in call in C and in C++: medians of %d rounds\n", ROUNDS);
    for (const contender *c : {&ways[0], &ways[2]}) {
        spread ratio = spread_of_ratios(c[1].ns, c->ns, ROUNDS);
        printf("%-15s %5.2f ns and %5.2f ns; %.2fx, at most 1.10: %s\n", c->name,
               spread_of(c->ns, ROUNDS).median / CALLS, spread_of(c[1].ns, ROUNDS).median / CALLS,
               ratio.median, figure(ratio, "x C", at_most(1.1), "%s", c->name));
    }
    return finish_benchmark("cpp");
}
