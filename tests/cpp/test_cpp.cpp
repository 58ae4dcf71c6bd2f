// kpick.hpp, on a fake clock that impls advance.
#include <kpick/kpick.hpp>

#include <cstring>
#include <numeric>
#include <pthread.h>
#include <thread>

extern "C" {
#include "support/testing.h"
}

namespace
{

thread_local uint64_t clock_ns;

kpick::context fake_context()
{
    kpick_context_options options{};
    options.now_ns = [](void *) { return clock_ns; };
    options.stalled_ns = [](void *) { return uint64_t{0}; };
    options.log_level = KPICK_LOG_OFF;
    return kpick::context(options);
}

auto costing(uint64_t ns)
{
    return [ns](auto &&...) { clock_ns += ns; };
}

// What `work` throws as an Exception, or nothing.
template <class Exception, class Work> std::optional<Exception> thrown_by(Work work)
{
    try {
        work();
    } catch (const Exception &caught) {
        return caught;
    }
    return std::nullopt;
}

template <class Work> kpick_status status_of(Work work)
{
    auto caught = thrown_by<kpick::error>(work);
    return caught ? caught->status() : KPICK_OK;
}

TEST(live_calls_do_the_work_once_and_lock_in_the_fastest)
{
    kpick::op<int(int, int &)> twice(fake_context(), "twice", 2);
    for (uint64_t ns : {50000U, 5000U})
        twice.add(std::to_string(ns), [ns](int value, int &runs) {
            clock_ns += ns;
            runs++;
            return 2 * value;
        });
    size_t size = 7;
    assert_true(twice.winner({size, -1}).empty());
    assert_true(!twice.decision({size, -1}));
    int runs = 0;
    for (int i = 0; i < 200; i++)
        assert_int_equal(twice({size, -1}, i, runs), 2 * i);
    assert_int_equal(runs, 200);
    assert_true(twice.winner({7, -1}) == "5000");
    assert_int_equal(twice.decision({7, -1})->verdict, KPICK_CLEAR);
    twice.rerace({7, -1});
    assert_true(twice.winner({7, -1}).empty());
}

TEST(misuse_is_an_error_with_its_cause)
{
    kpick::context context = fake_context();
    kpick::op<void()> op(context, "op", 1);
    assert_int_equal(status_of([&] { op({1}); }), KPICK_ERROR_UNSUPPORTED);
    auto held = std::make_shared<int>();
    op.add("a", [] {});
    assert_int_equal(status_of([&] { op.add("a", [held] {}); }), KPICK_ERROR_DUPLICATE);
    assert_int_equal(held.use_count(), 1);
    assert_int_equal(status_of([&] { kpick::op<void()>(context, "op"); }), KPICK_ERROR_DUPLICATE);
    auto wrong_rank = thrown_by<kpick::error>([&] { op({1, 2}); });
    assert_string_equal(wrong_rank->what(), "a shape of \"op\" has 1 integers, not 2");
    const int64_t many[KPICK_MAX_RANK + 1] = {};
    assert_int_equal(status_of([&] { op({many, COUNT_OF(many)}); }), KPICK_ERROR_LIMIT);
    assert_int_not_equal(status_of([] { kpick::device("no such"); }), KPICK_OK);
}

struct unusual {
    int number;
};

TEST(an_exception_reaches_the_caller_as_it_was_and_its_impl_loses)
{
    for (bool thrower_is_first : {true, false}) {
        kpick::op<void()> op(fake_context(), "op");
        auto thrower = [] { throw unusual{42}; };
        if (thrower_is_first)
            op.add("throws", thrower).add("works", costing(1000));
        else
            op.add("works", costing(1000)).add("throws", thrower);
        int throws = 0;
        for (int i = 0; i < 200; i++) {
            auto caught = thrown_by<unusual>([&] { op({}); });
            throws += caught && caught->number == 42;
        }
        assert_int_equal(throws, 1);
        assert_true(op.winner({}) == "works");
    }
}

TEST(a_callers_mistake_does_not_unseat_the_winner)
{
    kpick::op<void(int)> op(fake_context(), "op");
    op.add("slow", costing(9000)).add("fast", [](int size) {
        if (size < 0)
            throw std::invalid_argument("negative");
        clock_ns += 1000;
    });
    op.tune({}, 1);
    auto caught = thrown_by<std::invalid_argument>([&] { op({}, -1); });
    assert_string_equal(caught->what(), "negative");
    assert_true(op.winner({}) == "fast");
}

TEST(input_that_every_impl_throws_on_leaves_the_op_working)
{
    kpick::op<void(bool)> op(fake_context(), "op", 1);
    for (uint64_t ns : {9000U, 1000U, 5000U})
        op.add(std::to_string(ns), [ns](bool is_singular) {
            if (is_singular)
                throw std::runtime_error("singular");
            clock_ns += ns;
        });
    for (int shape = 1; shape < 4; shape++) {
        for (int i = 0; i < 20; i++)
            assert_true(thrown_by<std::runtime_error>([&] { op({shape}, true); }).has_value());
        for (int i = 0; i < 5000; i++)
            op({shape}, false);
        assert_true(op.winner({shape}) == "1000");
    }
}

TEST(two_impls_that_throw_at_once_leave_one_to_serve)
{
    kpick::op<void(int)> op(fake_context(), "op", 2);
    const std::vector<size_t> sizes{3, 4};
    auto impl = [&](int depth) {
        if (depth > 1)
            thrown_by<unusual>([&] { op(sizes, depth - 1); });
        if (depth > 0)
            throw unusual{depth};
    };
    op.add("a", impl).add("b", impl);
    assert_true(thrown_by<unusual>([&] { op(sizes, 4); }).has_value());
    assert_int_equal(status_of([&] { op({3, 4}, 0); }), KPICK_OK);
}

TEST(tuning_throws_only_when_no_impl_is_left)
{
    kpick::op<void()> op(fake_context(), "op", 1);
    auto held = std::make_shared<int>();
    op.add("throws", [&] { throw std::shared_ptr<int>(held); }); // NOLINT: a value that counts
    op.add_if("small", costing(1000), [](kpick::integers shape) { return shape[0] < 10; });
    op.tune({1});
    assert_true(op.winner({1}) == "small");
    assert_int_equal(held.use_count(), 1);
    assert_true(thrown_by<std::shared_ptr<int>>([&] { op({10}); }) == held);
}

TEST(exceptions_pass_through_nested_ops_and_stay_on_their_threads)
{
    kpick::context context = fake_context();
    kpick::op<void(int)> inner(context, "inner"), outer(context, "outer");
    inner.add("throws", [](int number) { throw unusual{number}; });
    outer.add("calls", [&](int number) { inner({}, number); });
    auto count_own = [&](int first, int &own) {
        for (int i = first; i < first + 300; i++)
            own += thrown_by<unusual>([&] { outer({}, i); })->number == i;
    };
    int own[2] = {};
    std::thread other(count_own, 1000, std::ref(own[1]));
    count_own(0, own[0]);
    other.join();
    assert_int_equal(own[0] + own[1], 600);
}

TEST(a_decline_goes_to_the_next_impl)
{
    kpick::op<std::string(std::string)> op(fake_context(), "op");
    op.add("any", [](std::string text) {
        clock_ns += 9000;
        return text += "!";
    });
    op.add("short", [](std::string text) {
        if (text.size() > 3)
            throw kpick::decline();
        clock_ns += 1000;
        return text += "?";
    });
    op.tune({}, "a");
    assert_true(op({}, "a") == "a?");
    assert_true(op({}, "far too long to be kept in the string") ==
                "far too long to be kept in the string!");
}

TEST(values_that_only_move_and_references_pass)
{
    kpick::context context = fake_context();
    using box = std::unique_ptr<int>;
    kpick::op<box(box)> add(context, "add");
    add.add("boxed", [amount = std::make_unique<int>(2)](box value) {
        *value += *amount;
        return value;
    });
    assert_int_equal(*add({}, std::make_unique<int>(3)), 5);

    kpick::op<int &(std::vector<int> &)> last(context, "last");
    last.add("back", [](std::vector<int> &all) -> int & { return all.back(); });
    std::vector<int> all{1, 2};
    assert_ptr_equal(&last({}, all), &all[1]);

    kpick::op<size_t(const char *)> length(context, "length");
    length.add("function", std::strlen);
    assert_int_equal(length({}, "four"), 4);
}

TEST(handles_may_end_in_any_order)
{
    auto held = std::make_shared<int>(8);
    std::optional<kpick::plan<int64_t()>> plan;
    {
        kpick::op<int64_t()> op(fake_context(), "op", 1);
        op.add("a", [held](const kpick_launch &launch) { return *held + launch.shape[0]; });
        assert_int_equal(op.serve_only_plan({1})(), 9);
        plan = op.plan({2});
    }
    assert_int_equal((*plan)(), 10);
    plan.reset();
    assert_int_equal(held.use_count(), 1);
}

TEST(prepared_impls_are_made_for_a_shape_and_destroyed)
{
    auto held = std::make_shared<int>();
    {
        kpick::op<int64_t()> op(fake_context(), "op", 1);
        op.add_prepared(
            "refuses", [](kpick::integers) -> int64_t (*)() { throw std::invalid_argument("no"); });
        op.add_prepared("square", [&](kpick::integers shape) {
            return [held, square = shape[0] * shape[0]] { return square; };
        });
        assert_int_equal(op({3}), 9);
        assert_int_equal(op({4}), 16);
    }
    assert_int_equal(held.use_count(), 1);
}

TEST(a_space_is_searched_past_points_that_throw)
{
    kpick::op<void()> op(fake_context(), "op");
    op.add_space(
        "tiled", {{"x", {1, 2, 4, 8}}, {"y", {1, 2, 4}}},
        [](kpick::integers point, kpick::integers) {
            if (point[0] == 8)
                throw std::runtime_error("does not compile");
            return costing(static_cast<uint64_t>(100000 / (point[0] * point[1])));
        },
        [](kpick::integers point, kpick::integers) { return point[1] != 4; }, 12);
    op.tune({});
    assert_string_equal(std::string(op.winner({})).c_str(), "tiled/x=4/y=2");
}

TEST(a_check_covers_the_result_and_the_arrays)
{
    kpick::op<float(float *, size_t)> scan(fake_context(), "scan", 1);
    auto summing = [](uint64_t ns, float to_array, float to_result) {
        return [=](float *values, size_t count) {
            clock_ns += ns;
            std::partial_sum(values, values + count, values);
            values[0] += to_array;
            return values[count - 1] + to_result;
        };
    };
    scan.add("reference", summing(90000, 0, 0)).add("right", summing(9000, 0, 0));
    scan.add("bad array", summing(1000, 1, 0)).add("bad result", summing(1000, 0, 1));
    scan.check("reference",
               [](float *values, size_t count) { return kpick::output(values, count, true); });
    for (int i = 0; i < 2000; i++) {
        float values[] = {1, 2, 3};
        assert_true(scan({3}, values, 3) == 6 && values[0] == 1 && values[1] == 3);
    }
    assert_true(scan.winner({3}) == "right");
}

TEST(a_result_alone_can_be_checked)
{
    kpick::op<bool(int)> is_odd(fake_context(), "is_odd");
    is_odd.add("reference", [](int number) { return clock_ns += 9000, number % 2 == 1; });
    is_odd.add("wrong", [](int) { return clock_ns += 100, false; }).check("reference");
    is_odd.tune({}, 3);
    assert_true(is_odd.winner({}) == "reference");
    is_odd.force("wrong");
    assert_false(is_odd({}, 3));
    is_odd.force("");
    assert_true(is_odd({}, 3));
}

TEST(a_thread_may_end_inside_an_impl)
{
    kpick::op<void(bool)> op(fake_context(), "op");
    auto ending = [](bool ends) {
        clock_ns += 1000;
        if (ends)
            pthread_exit(nullptr);
    };
    op.add("a", ending).add("b", ending);
    pthread_t thread;
    auto call = [](void *shared) {
        (*static_cast<decltype(op) *>(shared))({}, true);
        return shared;
    };
    void *returned = &op;
    assert_int_equal(pthread_create(&thread, nullptr, call, &op), 0);
    pthread_join(thread, &returned);
    assert_null(returned);
    op.tune({}, false);
    assert_false(op.winner({}).empty());
}

} // namespace

int main()
{
    const CMUnitTest tests[] = {
        cmocka_unit_test(live_calls_do_the_work_once_and_lock_in_the_fastest),
        cmocka_unit_test(misuse_is_an_error_with_its_cause),
        cmocka_unit_test(an_exception_reaches_the_caller_as_it_was_and_its_impl_loses),
        cmocka_unit_test(a_callers_mistake_does_not_unseat_the_winner),
        cmocka_unit_test(input_that_every_impl_throws_on_leaves_the_op_working),
        cmocka_unit_test(two_impls_that_throw_at_once_leave_one_to_serve),
        cmocka_unit_test(tuning_throws_only_when_no_impl_is_left),
        cmocka_unit_test(exceptions_pass_through_nested_ops_and_stay_on_their_threads),
        cmocka_unit_test(a_decline_goes_to_the_next_impl),
        cmocka_unit_test(values_that_only_move_and_references_pass),
        cmocka_unit_test(handles_may_end_in_any_order),
        cmocka_unit_test(prepared_impls_are_made_for_a_shape_and_destroyed),
        cmocka_unit_test(a_space_is_searched_past_points_that_throw),
        cmocka_unit_test(a_check_covers_the_result_and_the_arrays),
        cmocka_unit_test(a_result_alone_can_be_checked),
        cmocka_unit_test(a_thread_may_end_inside_an_impl),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
