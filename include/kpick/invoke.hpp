// Part of kpick.hpp: carries a typed call's arguments, result and exception through the C library.
#ifndef KPICK_INVOKE_HPP
#define KPICK_INVOKE_HPP

#if __cplusplus < 201703L
#error "kpick.hpp needs C++17 or later"
#endif

#include <kpick/kpick.h>

#include <exception>
#include <functional>
#include <new>
#include <optional>
#include <stdexcept>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#ifdef __GLIBCXX__
#include <cxxabi.h>
#endif

namespace kpick
{

class error : public std::runtime_error
{
  public:
    error(kpick_status status, const std::string &message) : runtime_error(message), status_(status)
    {
    }

    kpick_status status() const noexcept
    {
        return status_;
    }

  private:
    kpick_status status_;
};

// An impl that has written and moved nothing throws this, and the next best takes the call.
struct decline {
};

namespace detail
{

[[noreturn, gnu::noinline, gnu::cold]] inline void raise(kpick_status status)
{
    throw error(status, kpick_last_error());
}

inline void require(kpick_status status)
{
    if (status != KPICK_OK)
        raise(status);
}

[[noreturn, gnu::noinline, gnu::cold]] inline void refuse_rank(const kpick_op *op, size_t size)
{
    throw error(KPICK_ERROR_INVALID, "a shape of \"" + std::string(kpick_op_name(op)) + "\" has " +
                                         std::to_string(kpick_op_rank(op)) + " integers, not " +
                                         std::to_string(size));
}

// The latest that an impl threw on this thread. It is kept apart from the call, which then has
// nothing to set up or tear down, and is told from an earlier call's by its failure's code.
struct thrown {
    std::exception_ptr exception;
    int code = 0;
};

[[gnu::visibility("default")]] inline thrown &latest_thrown()
{
    static thread_local thrown latest;
    return latest;
}

// In a handler; gives the code for the library. A run's arguments may be the cause.
[[gnu::noinline, gnu::cold]] inline int fail(bool is_run = false)
{
    kpick_fault fault = is_run ? KPICK_FAULT_EITHER : KPICK_FAULT_IMPL;
    const char *reason = "it threw";
    try {
        throw;
#ifdef __GLIBCXX__
    } catch (abi::__forced_unwind &) { // the thread is being cancelled
        throw;
#endif
    } catch (const decline &) {
        return KPICK_DECLINE;
    } catch (const std::bad_alloc &) {
        fault = KPICK_FAULT_TRANSIENT;
        reason = "out of memory";
    } catch (const std::invalid_argument &cause) {
        fault = is_run ? KPICK_FAULT_ARGUMENTS : fault;
        reason = cause.what();
    } catch (const std::exception &cause) {
        reason = cause.what();
    } catch (...) {
    }
    thrown &latest = latest_thrown();
    latest = {std::current_exception(), latest.code % 1000000 + 1};
    return kpick_fail(fault, latest.code, reason);
}

[[noreturn, gnu::noinline, gnu::cold]] inline void rethrow(kpick_status status)
{
    thrown &latest = latest_thrown();
    std::exception_ptr exception = std::exchange(latest.exception, nullptr);
    if (exception && kpick_last_impl_code() == latest.code)
        std::rethrow_exception(exception);
    raise(status);
}

template <class Predicate, class... Values> bool ask(Predicate &predicate, Values... values)
{
    if constexpr (std::is_null_pointer_v<Predicate>) {
        return true;
    } else {
        try {
            return static_cast<bool>(predicate(values...));
        } catch (...) {
            fail();
            return false;
        }
    }
}

// An argument is moved only if it must be, since a call may try more than one impl.
template <class Arg>
constexpr bool is_moved = std::is_rvalue_reference_v<Arg> || !std::is_copy_constructible_v<Arg>;

template <class Arg> using passed = std::conditional_t<is_moved<Arg>, Arg &&, Arg &>;

// Small values are held as they are, as a struct of arguments would hold them in C.
template <class Arg> using held = std::conditional_t<std::is_scalar_v<Arg>, Arg, Arg &>;

template <class Number> constexpr kpick_dtype dtype_of()
{
    static_assert(std::is_arithmetic_v<Number> && sizeof(Number) <= 8, "kpick has no such dtype");
    constexpr kpick_dtype of_signed[] = {KPICK_I8, KPICK_I16, KPICK_I32, KPICK_I32, KPICK_I64};
    constexpr kpick_dtype of_unsigned[] = {KPICK_U8, KPICK_U16, KPICK_U32, KPICK_U32, KPICK_U64};
    if (std::is_floating_point_v<Number>)
        return sizeof(Number) == 4 ? KPICK_F32 : KPICK_F64;
    return (std::is_signed_v<Number> ? of_signed : of_unsigned)[sizeof(Number) / 2];
}

template <class Result> constexpr bool is_number = std::is_arithmetic_v<Result>;

// Keeps the first: in a call that checks an impl, that is the reference's.
template <class Result, bool = is_number<Result>> struct result_slot {
    template <class Make> void fill(Make make)
    {
        if (value)
            static_cast<void>(make());
        else
            value.emplace(make());
    }
    Result take()
    {
        return std::move(*value);
    }
    std::optional<std::remove_const_t<Result>> value;
};

// A check takes it for an output, and so leaves the reference's in it.
template <class Result> struct result_slot<Result, true> {
    template <class Make> void fill(Make make)
    {
        value = make();
    }
    Result take()
    {
        return value;
    }
    std::remove_const_t<Result> value{};
};

template <class Result>
struct result_slot<Result &, false> : result_slot<std::reference_wrapper<Result>> {
    Result &take()
    {
        return *this->value;
    }
};

template <> struct result_slot<void> {
    template <class Make> void fill(Make make)
    {
        make();
    }
    void take()
    {
    }
};

// What kpick takes as `args`.
template <class Result, class... Args> class call
{
  public:
    static constexpr bool can_run_again = !(is_moved<Args> || ...);

    explicit call(Args &...args) : arguments_(args...)
    {
    }

    template <class Function> int run(Function &function, const kpick_launch &launch)
    {
        try {
            result_.fill([&]() -> Result {
                if constexpr (std::is_invocable_v<Function &, passed<Args>...>)
                    return result_of(function);
                else
                    return result_of(function, launch);
            });
            return 0;
        } catch (...) {
            return fail(true);
        }
    }

    template <class Function, class... First>
    decltype(auto) apply(Function &function, First &...first)
    {
        return std::apply(
            [&](auto &...args) -> decltype(auto) {
                return std::invoke(function, first..., static_cast<passed<Args>>(args)...);
            },
            arguments_);
    }

    Result finish(kpick_status status)
    {
        if (status != KPICK_OK)
            rethrow(status);
        return result_.take();
    }

    template <class Outputs> std::vector<kpick_output> outputs(Outputs &describe)
    {
        static_assert(can_run_again, "an argument that is moved from cannot be run again");
        static_assert(!std::is_class_v<Result>,
                      "a check cannot compare this result: have the op write to an array instead");
        std::vector<kpick_output> all;
        if constexpr (std::is_null_pointer_v<Outputs>)
            static_assert(is_number<Result>, "say which arrays the op writes");
        else
            all = std::vector<kpick_output>{apply(describe)};
        if constexpr (is_number<Result>)
            all.push_back({&result_.value, 1, 0, 0, dtype_of<Result>(), false, 0, "the result"});
        return all;
    }

  private:
    template <class Function, class... First> Result result_of(Function &function, First &...first)
    {
        static_assert(std::is_invocable_r_v<Result, Function &, First &..., passed<Args>...>,
                      "an impl must take the op's arguments, and return its result");
        static_assert(!std::is_reference_v<Result> ||
                          std::is_reference_v<decltype(apply(function, first...))>,
                      "this impl returns a copy, where the op returns a reference");
        return static_cast<Result>(apply(function, first...));
    }

    std::tuple<held<Args>...> arguments_;
    result_slot<Result> result_;
};

template <class Call, class Function, class Supports> struct impl {
    Function function;
    Supports supports;

    static int run(void *args, const kpick_launch *launch)
    {
        impl &self = *static_cast<impl *>(launch->user);
        return static_cast<Call *>(args)->run(self.function, *launch);
    }
};

// An impl that is made for each shape, or for each point and shape.
template <class Call, class Make, class Supports, class... Inputs> struct maker {
    using made = std::decay_t<std::invoke_result_t<Make &, Inputs...>>;
    Make function;
    Supports supports;

    static int make(void *user, void **state, Inputs... inputs)
    {
        try {
            *state = new made(static_cast<maker *>(user)->function(inputs...));
            return 0;
        } catch (...) {
            return fail();
        }
    }

    static void release(void *state, void *)
    {
        delete static_cast<made *>(state);
    }

    static int run(void *args, const kpick_launch *launch)
    {
        return static_cast<Call *>(args)->run(*static_cast<made *>(launch->state), *launch);
    }
};

template <class Call, class Outputs>
bool describe_output(size_t index, void *args, const int64_t *, kpick_output *out, void *user)
{
    try {
        auto all = static_cast<Call *>(args)->outputs(*static_cast<Outputs *>(user));
        if (index < all.size())
            *out = all[index];
        return index < all.size();
    } catch (...) {
        fail();
        return false;
    }
}

} // namespace detail
} // namespace kpick

#endif
