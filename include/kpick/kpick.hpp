// kpick for C++17: handles that own, and typed ops whose impls are any callables. Header only.
// kpick.h says what each call does, and `get()` gives a handle for the calls that are not wrapped.
//
// A failure of kpick's own is thrown as kpick::error. An impl's exception reaches the caller as it
// was thrown. The impl then leaves the shape's race for a while, unless it is the last there, or
// threw std::invalid_argument or std::bad_alloc. Handles may be destroyed in any order.
#ifndef KPICK_KPICK_HPP
#define KPICK_KPICK_HPP

#include <kpick/invoke.hpp>
#include <kpick/space.h>

#include <complex>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace kpick
{

// The integers that decide which impl is best, written in braces: {m, n, k}.
class shape
{
  public:
    // Implicit, so that braces make one. Any integer type will do, so that a size_t needs no cast.
    template <class... Integers,
              std::enable_if_t<((std::is_integral_v<Integers> || std::is_enum_v<Integers>)&&...),
                               int> = 0>
    shape(Integers... integers) noexcept : size_(sizeof...(Integers))
    {
        static_assert(sizeof...(Integers) <= KPICK_MAX_RANK, "a shape has at most 16 integers");
        [[maybe_unused]] int64_t *next = values_;
        ((*next++ = static_cast<int64_t>(integers)), ...);
    }

    // From a std::array, a std::vector or the like.
    template <class List, class = decltype(std::declval<const List &>().data()[0] + 0)>
    shape(const List &list) : shape(list.data(), list.size())
    {
    }

    template <class Integer> shape(const Integer *values, size_t count) : size_(count)
    {
        if (count > KPICK_MAX_RANK)
            throw error(KPICK_ERROR_LIMIT, "a shape has at most 16 integers");
        for (size_t i = 0; i < count; i++)
            values_[i] = static_cast<int64_t>(values[i]);
    }

    const int64_t *data() const noexcept
    {
        return size_ ? values_ : nullptr;
    }
    size_t size() const noexcept
    {
        return size_;
    }
    int64_t operator[](size_t index) const noexcept
    {
        return values_[index];
    }

  private:
    size_t size_;
    int64_t values_[KPICK_MAX_RANK];
};

// A point of a space, or a shape, as a hook is given it.
using integers = const int64_t *;

class context
{
  public:
    context() : context(kpick_context_options{})
    {
    }

    // Its struct_size is filled in.
    explicit context(kpick_context_options options)
    {
        options.struct_size = sizeof options;
        kpick_context *made = nullptr;
        detail::require(kpick_context_create(&options, &made));
        handle_.reset(made, kpick_context_destroy);
    }

    explicit context(const std::string &cache_path) : context(with_cache(cache_path))
    {
    }

    kpick_context *get() const noexcept
    {
        return handle_.get();
    }

  private:
    static kpick_context_options with_cache(const std::string &path)
    {
        kpick_context_options options{};
        options.cache_path = path.c_str();
        return options;
    }

    std::shared_ptr<kpick_context> handle_;
};

class device
{
  public:
    // As kpick_device_open: "cuda", "hip:1", "auto".
    explicit device(const std::string &name)
    {
        kpick_device *made = nullptr;
        detail::require(kpick_device_open(name.c_str(), &made));
        handle_.reset(made, kpick_device_close);
    }

    // Takes over your hold, as from kpick_cuda_adopt.
    explicit device(kpick_device *adopted) : handle_(adopted, kpick_device_close)
    {
    }

    void wait(void *stream = nullptr) const
    {
        detail::require(kpick_device_wait(get(), stream, 0));
    }
    kpick_device *get() const noexcept
    {
        return handle_.get();
    }

  private:
    std::shared_ptr<kpick_device> handle_;
};

using decision = std::shared_ptr<const kpick_decision>;

// An array that an op writes, for op::check. It must stay where it is during the call, so no impl
// may resize or replace a vector that holds it. is_input: the op reads it too.
template <class Number> kpick_output output(Number *data, size_t count, bool is_input = false)
{
    return {data, count, 0, 0, detail::dtype_of<Number>(), is_input, 0, nullptr};
}

template <class Number>
kpick_output output(std::complex<Number> *data, size_t count, bool is_input = false)
{
    return output(reinterpret_cast<Number *>(data), 2 * count, is_input);
}

struct parameter {
    std::string name;
    std::vector<int64_t> values;
};

struct impl_options {
    std::string version;
    uint32_t flags = 0; // KPICK_IMPL_...
    kpick_arch arch = KPICK_ARCH_DEFAULT;
};

template <class Signature> class op;
template <class Signature> class plan;

// An op bound to a shape.
template <class Result, class... Args> class plan<Result(Args...)>
{
  public:
    Result operator()(Args... args) const
    {
        detail::call<Result, Args...> work{args...};
        return work.finish(kpick_plan_call(get(), &work));
    }

    Result call_on(void *stream, Args... args) const
    {
        detail::call<Result, Args...> work{args...};
        return work.finish(kpick_plan_call_on(get(), &work, stream));
    }

    kpick_plan *get() const noexcept
    {
        return handle_.get();
    }

  private:
    friend class op<Result(Args...)>;
    explicit plan(std::shared_ptr<kpick_plan> handle) : handle_(std::move(handle))
    {
    }
    std::shared_ptr<kpick_plan> handle_;
};

// Copies are the same op. An impl takes the op's arguments, or a `const kpick_launch &` and then
// those, as a kernel does for its stream. Threads that share an op share its impls.
template <class Result, class... Args> class op<Result(Args...)>
{
    using call = detail::call<Result, Args...>;

  public:
    op(const context &owner, const std::string &name, size_t rank = 0)
        : op(owner, name, rank, nullptr, 0)
    {
    }

    op(const context &owner, const std::string &name, size_t rank, const device &on)
        : op(owner, name, rank, on.get(), 0)
    {
    }

    // The first impl is the default.
    template <class Function>
    op &add(const std::string &name, Function function, const impl_options &options = {})
    {
        return add_if(name, std::move(function), nullptr, options);
    }

    // `supports` takes the shape as kpick::integers. If it throws, the answer is no.
    template <class Function, class Supports>
    op &add_if(const std::string &name, Function function, Supports supports,
               const impl_options &options = {})
    {
        using impl = detail::impl<call, Function, Supports>;
        kpick_impl_desc desc = describe<impl>(name, options);
        desc.run = impl::run;
        return adopt(desc, new impl{std::move(function), std::move(supports)});
    }

    // `prepare` takes a shape, and returns the impl for it, outside any timed interval.
    template <class Prepare>
    op &add_prepared(const std::string &name, Prepare prepare, const impl_options &options = {})
    {
        using impl = detail::maker<call, Prepare, std::nullptr_t, integers>;
        kpick_impl_desc desc = describe<impl>(name, options);
        desc.run = impl::run;
        desc.prepare = [](integers at, void *user, void **state) {
            return impl::make(user, state, at);
        };
        desc.release = impl::release;
        return adopt(desc, new impl{std::move(prepare), nullptr});
    }

    // `build` takes a point and a shape, and returns that point's impl; if it throws, the point is
    // ruled out. `allows` takes the same two, and may be nullptr. See space.h.
    template <class Build, class Allows = std::nullptr_t>
    op &add_space(const std::string &name, const std::vector<parameter> &parameters, Build build,
                  Allows allows = nullptr, uint64_t max_points = 0, const std::string &version = {})
    {
        using impl = detail::maker<call, Build, Allows, integers, integers>;
        std::vector<kpick_parameter> listed;
        listed.reserve(parameters.size());
        for (const parameter &each : parameters)
            listed.push_back({each.name.c_str(), each.values.data(), each.values.size()});
        kpick_space_desc desc{};
        desc.struct_size = sizeof desc;
        desc.name = name.c_str();
        desc.version = version.c_str();
        desc.parameters = listed.data();
        desc.parameter_count = listed.size();
        desc.allows = [](integers point, integers at, void *user) {
            return detail::ask(static_cast<impl *>(user)->supports, point, at);
        };
        desc.prepare = [](integers point, integers at, void *user, void **state) {
            return impl::make(user, state, point, at);
        };
        desc.release = impl::release;
        desc.run = impl::run;
        desc.max_points = max_points;
        return adopt(desc, new impl{std::move(build), std::move(allows)}, kpick_op_add_space);
    }

    // Holds each impl to the reference, on the op's result if that is a number, and on the arrays
    // that `outputs` gives: it takes the op's arguments, and returns a kpick::output or a
    // std::vector of them. Only before the op has met a shape.
    template <class Outputs = std::nullptr_t>
    op &check(const std::string &reference, Outputs outputs = nullptr)
    {
        auto kept = std::make_shared<Outputs>(std::move(outputs));
        kpick_check hooks{};
        hooks.struct_size = sizeof hooks;
        hooks.reference = reference.c_str();
        hooks.output = detail::describe_output<call, Outputs>;
        hooks.user = kept.get();
        detail::require(kpick_op_set_check(get(), &hooks));
        shared_->outputs = std::move(kept);
        return *this;
    }

    // Does the work exactly once.
    Result operator()(const shape &at, Args... args) const
    {
        call work{args...};
        return work.finish(kpick_call(get(), checked(at), &work));
    }

    Result call_on(void *stream, const shape &at, Args... args) const
    {
        call work{args...};
        return work.finish(kpick_call_on(get(), checked(at), &work, stream));
    }

    // Races to a decision now. The impls run many times on these arguments, which are scratch.
    void tune(const shape &at, Args... args) const
    {
        tune_on(nullptr, at, std::forward<Args>(args)...);
    }

    void tune_on(void *stream, const shape &at, Args... args) const
    {
        static_assert(call::can_run_again, "an argument that is moved from cannot be run again");
        call work{args...};
        if (kpick_status status = kpick_tune_on(get(), checked(at), &work, stream))
            detail::rethrow(status);
        detail::latest_thrown().exception = nullptr;
    }

    kpick::plan<Result(Args...)> plan(const shape &at) const
    {
        return plan_by(kpick_plan_get, at);
    }

    kpick::plan<Result(Args...)> serve_only_plan(const shape &at) const
    {
        return plan_by(kpick_plan_get_serve_only, at);
    }

    // Empty if there is none yet. It lives as long as the op.
    std::string_view winner(const shape &at) const
    {
        const char *name = kpick_winner(get(), checked(at));
        return name ? name : std::string_view();
    }

    // Null if the op has not met the shape.
    kpick::decision decision(const shape &at) const
    {
        kpick_decision *made = nullptr;
        kpick_status status = kpick_decision_get(get(), checked(at), &made);
        detail::require(status == KPICK_ERROR_NOT_FOUND ? KPICK_OK : status);
        return made ? kpick::decision(made, kpick_decision_destroy) : nullptr;
    }

    // An empty name lifts it.
    void force(const std::string &name) const
    {
        detail::require(kpick_force(get(), name.empty() ? nullptr : name.c_str()));
    }

    void rerace(const shape &at) const
    {
        detail::require(kpick_rerace(get(), checked(at)));
    }

    // Its struct_size is filled in.
    void set_policy(kpick_policy policy) const
    {
        policy.struct_size = sizeof policy;
        detail::require(kpick_op_set_policy(get(), &policy));
    }

    kpick_op *get() const noexcept
    {
        return handle_;
    }

    // With no moves, so that none is ever empty.
    op(const op &) = default;
    op &operator=(const op &) = default;
    ~op() = default;

  private:
    struct shared {
        context owner;
        std::shared_ptr<void> outputs;
        std::unique_ptr<kpick_op, void (*)(kpick_op *)> handle;
    };

    op(const context &owner, const std::string &name, size_t rank, kpick_device *on, int)
        : shared_(new shared{owner, nullptr, {nullptr, kpick_op_destroy}}), rank_(rank)
    {
        kpick_op_desc desc{};
        desc.struct_size = sizeof desc;
        desc.name = name.c_str();
        desc.rank = rank;
        desc.device = on;
        detail::require(kpick_op_create(owner.get(), &desc, &handle_));
        shared_->handle.reset(handle_);
    }

    const int64_t *checked(const shape &at) const
    {
        if (at.size() != rank_)
            detail::refuse_rank(get(), at.size());
        return at.data();
    }

    template <class Impl>
    static kpick_impl_desc describe(const std::string &name, const impl_options &options)
    {
        kpick_impl_desc desc{};
        desc.struct_size = sizeof desc;
        desc.name = name.c_str();
        desc.version = options.version.c_str();
        desc.flags = options.flags;
        desc.arch = options.arch;
        if constexpr (!std::is_null_pointer_v<decltype(Impl::supports)>)
            desc.supports = [](integers at, void *user) {
                return detail::ask(static_cast<Impl *>(user)->supports, at);
            };
        return desc;
    }

    template <class Desc, class Impl>
    op &adopt(Desc desc, Impl *made, kpick_status (*enter)(kpick_op *, const Desc *) = kpick_op_add)
    {
        desc.user = made;
        desc.destroy = [](void *user) { delete static_cast<Impl *>(user); };
        kpick_status status = enter(get(), &desc);
        std::unique_ptr<Impl> refused(status == KPICK_OK ? nullptr : made);
        detail::require(status);
        return *this;
    }

    kpick::plan<Result(Args...)> plan_by(kpick_status (*make)(kpick_op *, integers, kpick_plan **),
                                         const shape &at) const
    {
        kpick_plan *made = nullptr;
        detail::require(make(get(), checked(at), &made));
        return kpick::plan<Result(Args...)>(std::shared_ptr<kpick_plan>(
            made, [kept = shared_](kpick_plan *each) { kpick_plan_release(each); }));
    }

    std::shared_ptr<shared> shared_;
    kpick_op *handle_ = nullptr;
    size_t rank_;
};

} // namespace kpick

#endif
