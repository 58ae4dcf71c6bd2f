# The CUDA and HIP examples call the vendors' runtimes, so each is built only where its SDK is.

CUDA_RUNTIME := $(firstword $(wildcard $(addsuffix /libcudart_static.a,$(CUDA_SDK_LIBDIRS))))
SDK_EXAMPLES := $(if $(CUDA_RUNTIME),cuda) $(if $(HIP_SDK_LIBRARY),hip)
NOT_BUILT_HERE += $(patsubst %,examples/%/adopt.c,$(filter-out $(SDK_EXAMPLES),cuda hip))

$(BUILD)/obj/examples/cuda/%: LOCAL_FLAGS += $(CUDA_SDK_FLAGS)
$(BUILD)/obj/examples/hip/%: LOCAL_FLAGS += $(HIP_SDK_FLAGS)
$(BUILD)/examples/cuda: SDK_LIBS = $(CUDA_RUNTIME) -ldl -lrt
$(BUILD)/examples/hip: SDK_LIBS = $(HIP_SDK_LIBRARY) -Wl,-rpath,$(dir $(HIP_SDK_LIBRARY))

$(BUILD)/examples/cuda $(BUILD)/examples/hip: $(BUILD)/examples/%: \
		$(BUILD)/obj/examples/%/adopt.o $(BUILD)/lib/libkpick.so
	$(call say,LINK) $(LINK) $< $(USE_SHARED) -lkpick $(SDK_LIBS) -o $@

examples: $(addprefix $(BUILD)/examples/,$(SDK_EXAMPLES))
