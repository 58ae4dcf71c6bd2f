/* The code that the library holds for each kernel, read without a driver. */
#include <dlfcn.h>
#include <elf.h>
#include <stdio.h>

#include <kpick/ops.h>

#include "attention/parameters.h"
#include "common/gpu_op.h"
#include "gpu/hiprtc.h"
#include "rmsnorm/parameters.h"
#include "saxpy/parameters.h"
#include "sgemm/parameters.h"
#include "support/needs.h"
#include "support/testing.h"

typedef void source_check(const gpu_source *source, size_t parameter_bytes);

static void check_each_source(source_check *check)
{
    check(&gpu_spin_source, sizeof(gpu_spin_parameters));
    for (const gpu_impl *impl = sgemm_on_gpu.impls; impl->name; impl++)
        check(&impl->source, sizeof(sgemm_parameters));
    for (const gpu_impl *impl = rmsnorm_on_gpu.impls; impl->name; impl++)
        check(&impl->source, sizeof(rmsnorm_parameters));
    for (const gpu_impl *impl = saxpy_on_gpu.impls; impl->name; impl++)
        check(&impl->source, sizeof(saxpy_parameters));
    for (const gpu_impl *impl = attention_on_gpu.impls; impl->name; impl++)
        check(&impl->source, sizeof(attention_parameters));
}

static const gpu_image *images_or_skip(const gpu_code *code, const char *arch)
{
    need_kernels(arch);
    assert_non_null(code->images->target);
    return code->images;
}

static void check_spirv(const gpu_source *source, size_t parameter_bytes)
{
    enum { HEADER_WORDS = 5, OP_CAPABILITY = 2 << 16 | 17, SHADER = 1, ADDRESSES = 5347 };
    assert_true(parameter_bytes <= 128);
    const uint32_t *word = images_or_skip(&source->program->vulkan, "vulkan")->bytes;
    assert_int_equal(word[0], 0x07230203);
    assert_int_equal(word[1], 0x00010300); /* the version that Vulkan 1.1 takes */
    word += HEADER_WORDS;
    assert_memory_equal(word, ((uint32_t[]){OP_CAPABILITY, SHADER, OP_CAPABILITY, ADDRESSES}), 16);
    assert_int_not_equal(word[4], OP_CAPABILITY);
}

TEST(spirv_needs_only_buffer_addresses)
{
    check_each_source(check_spirv);
}

static void check_ptx(const gpu_source *source, size_t parameter_bytes)
{
    const gpu_image *image = images_or_skip(&source->program->cuda, "cuda");
    char text[200];
    snprintf(text, sizeof text, ".target %s\n", CUDA_TARGET);
    assert_non_null(strstr(image->bytes, text));
    snprintf(text, sizeof text, ".entry %s(\n\t.param .align 8 .b8 %s_param_0[%zu]\n)\n.maxntid %u",
             source->entry, source->entry, parameter_bytes, source->threads);
    assert_contains((const char *)image->bytes, text);
}

TEST(ptx_holds_each_entry_point)
{
    check_each_source(check_ptx);
}

/* Its value in the metadata that follows `from`, which is MessagePack with sorted keys. */
static unsigned metadata_number(const gpu_image *image, const char *from, const char *key)
{
    const char *end = (const char *)image->bytes + image->size;
    const unsigned char *value = memmem(from, end - from, key, strlen(key));
    assert_non_null(value);
    value += strlen(key);
    return *value == 0xCD ? value[1] << 8 | value[2] : *value == 0xCC ? value[1] : *value;
}

static void check_code_object(const gpu_image *image, const gpu_source *source, size_t bytes)
{
    const Elf64_Ehdr *header = image->bytes;
    assert_memory_equal(header->e_ident, ELFMAG, SELFMAG);
    assert_int_equal(header->e_machine, EM_AMDGPU);
    assert_int_equal(header->e_type, ET_DYN);
    char text[200];
    int length = snprintf(text, sizeof text, "amdgcn-amd-amdhsa--%s", image->target);
    assert_non_null(memmem(image->bytes, image->size, text, length));

    length = snprintf(text, sizeof text, "%s.kd", source->entry);
    const char *start = image->bytes, *kernel = memmem(start, image->size, text, length);
    assert_non_null(kernel);
    while (kernel > start && strncmp(kernel, ".args", 5) != 0)
        kernel--;
    assert_int_equal(metadata_number(image, kernel, ".offset"), 0);
    assert_int_equal(metadata_number(image, kernel, ".size"), bytes);
    assert_int_equal(metadata_number(image, kernel, ".max_flat_workgroup_size"), source->threads);
}

static void check_code_objects(const gpu_source *source, size_t parameter_bytes)
{
    char targets[400] = "";
    for (const gpu_image *image = images_or_skip(&source->program->hip, "hip"); image->target;
         image++) {
        check_code_object(image, source, parameter_bytes);
        size_t length = strlen(targets);
        snprintf(targets + length, sizeof targets - length, " %s", image->target);
    }
    /* The newer targets follow, if the compiler knows them. */
    assert_memory_equal(targets + 1, HIP_TARGETS, strlen(HIP_TARGETS));
}

TEST(code_objects_hold_each_entry_point_for_each_target)
{
    check_each_source(check_code_objects);
}

static void check_compiled_source(const gpu_source *source, size_t parameter_bytes)
{
    gpu_image image;
    assert_ok(hiprtc_compile(source->program->hip.source, "a model", "gfx908", &image));
    image.target = "gfx908";
    check_code_object(&image, source, parameter_bytes);
}

TEST(hiprtc_compiles_each_entry_point_for_a_target_that_the_build_lacks)
{
    assert_non_null(dlopen("libamdhip64.so", RTLD_LAZY));
    check_each_source(check_compiled_source);
}

TEST(each_op_has_one_default_that_any_device_runs)
{
    const gpu_op *ops[] = {&sgemm_on_gpu, &rmsnorm_on_gpu, &saxpy_on_gpu, &attention_on_gpu};
    for (size_t i = 0; i < COUNT_OF(ops); i++) {
        int defaults = 0;
        for (const gpu_impl *impl = ops[i]->impls; impl->name; impl++) {
            defaults += impl->is_default;
            if (impl->is_default || impl == ops[i]->impls)
                assert_true(impl->source.threads <= 128);
        }
        assert_int_equal(defaults, 1);
    }
}

TEST(a_cpu_device_gives_the_cpu_op)
{
    kpick_context *context;
    kpick_device *cpu;
    kpick_op *op, *found;
    assert_ok(kpick_context_create(NULL, &context));
    assert_ok(kpick_device_open("cpu", &cpu));
    assert_ok(kpick_saxpy_op_on(context, cpu, &op));
    assert_ok(kpick_op_find(context, "saxpy", &found));
    assert_ptr_equal(op, found);
    gpu_buffer *buffer;
    assert_refused(gpu_buffer_create(cpu, 4, &buffer), KPICK_ERROR_INVALID, "need a GPU");
    kpick_device_close(cpu);
    kpick_context_destroy(context);
}

/* `make test-hiprtc` gives an argument. */
int main(int count, char **arguments)
{
    (void)arguments;
    const struct CMUnitTest with_hiprtc[] = {
        cmocka_unit_test(hiprtc_compiles_each_entry_point_for_a_target_that_the_build_lacks)};
    if (count > 1)
        return cmocka_run_group_tests(with_hiprtc, NULL, NULL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spirv_needs_only_buffer_addresses),
        cmocka_unit_test(ptx_holds_each_entry_point),
        cmocka_unit_test(code_objects_hold_each_entry_point_for_each_target),
        cmocka_unit_test(each_op_has_one_default_that_any_device_runs),
        cmocka_unit_test(a_cpu_device_gives_the_cpu_op),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
