# The kernels, and what loads them. GPU_OBJECTS is all that a user of gpu.h needs.

GLSLANG ?= glslangValidator
GPU_CLANG ?= clang
# The driver compiles PTX for any later GPU. A code object runs on its own target alone.
CUDA_TARGET ?= sm_50
HIP_TARGETS ?= gfx90a gfx1030
# Added if the compiler knows them.
HIP_NEWER_TARGETS ?= gfx942 gfx1100

KERNEL_STEMS := $(basename $(wildcard impls/*/*.cu))
KERNEL_HEADERS := $(wildcard impls/*/*.cuh impls/*/*.glsl impls/*/*parameters.h)
KERNEL_TOOLS := GLSLANG='$(GLSLANG)' GPU_CLANG='$(GPU_CLANG)' CUDA_TARGET='$(CUDA_TARGET)' \
	HIP_TARGETS='$(HIP_TARGETS)' HIP_NEWER_TARGETS='$(HIP_NEWER_TARGETS)'
KERNELS := $(BUILD)/obj/kernels

GPU_SOURCES := $(wildcard impls/gpu/*.c)
ifeq ($(HAVE_VULKAN),yes)
VULKAN_KERNEL_FLAGS := -DWITH_VULKAN_HEADERS $(VULKAN_CFLAGS)
else
NOT_BUILT_HERE += $(wildcard impls/gpu/vulkan*.c)
GPU_SOURCES := $(filter-out impls/gpu/vulkan%,$(GPU_SOURCES))
endif
$(BUILD)/obj/impls/gpu/%: LOCAL_FLAGS += $(VULKAN_KERNEL_FLAGS)

GPU_OBJECTS := $(call objects,$(GPU_SOURCES)) $(KERNELS)/gpu/spin.o
OP_KERNEL_OBJECTS := $(patsubst impls/%,$(KERNELS)/%.o,$(filter-out impls/gpu/%,$(KERNEL_STEMS)))

# Changes when a tool comes, goes or is replaced. Only then are the compilers tried again.
$(KERNELS)/tools: FORCE
	@mkdir -p $(@D); now="$(KERNEL_TOOLS) $(VULKAN_KERNEL_FLAGS) $$(for tool in \
	$(firstword $(GLSLANG)) $(firstword $(GPU_CLANG)) ld.lld; do command -v $$tool; done | \
	xargs -r stat -Lc '%n %Y')"; \
	[ "$$now" = "$$(cat $@ 2>/dev/null)" ] || printf '%s\n' "$$now" >$@

$(KERNELS)/probe: $(KERNELS)/tools impls/gpu/embed
	@$(KERNEL_TOOLS) sh impls/gpu/embed probe $@

$(KERNELS)/%.c: impls/%.cu impls/%.comp $(KERNEL_HEADERS) $(KERNELS)/probe
	$(call say,GPU) $(KERNEL_TOOLS) sh impls/gpu/embed impls/$* $(KERNELS)/probe $@

$(KERNELS)/%.o: $(KERNELS)/%.c $(FLAGS_STAMP)
	$(call say,CC) $(COMPILE) -Iimpls -c $< -o $@

$(BUILD)/obj/impls/gpu/gpu.o: $(KERNELS)/tools
