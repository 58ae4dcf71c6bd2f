CORE_OBJECTS += $(call objects,$(wildcard src/device/cuda/*.c))

# The toolkit's folder, or nothing. Only examples and tests use it.
CUDA_SDK := $(patsubst %/include/cuda.h,%,$(firstword $(wildcard $(addsuffix /include/cuda.h,\
	$(CUDA_HOME) $(patsubst %/bin/nvcc,%,$(realpath $(shell command -v nvcc))) /usr/local/cuda))))
CUDA_SDK_FLAGS := $(patsubst %,-isystem %/include,$(filter-out /usr,$(CUDA_SDK)))
CUDA_SDK_LIBDIRS := $(wildcard $(foreach sdk,$(CUDA_SDK),$(sdk)/lib64 $(sdk)/lib $(sdk)/lib/*-linux-gnu))
