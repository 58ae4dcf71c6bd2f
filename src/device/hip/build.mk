CORE_OBJECTS += $(call objects,$(wildcard src/device/hip/*.c))

# ROCm's folder, or nothing. Only examples and tests use it.
HIP_SDK := $(patsubst %/include/hip/hip_runtime_api.h,%,$(firstword $(wildcard \
	$(addsuffix /include/hip/hip_runtime_api.h,$(ROCM_PATH) /opt/rocm /usr))))
HIP_SDK_FLAGS := $(if $(HIP_SDK),-D__HIP_PLATFORM_AMD__ \
	$(if $(filter-out /usr,$(HIP_SDK)),-isystem $(HIP_SDK)/include))
HIP_SDK_LIBRARY := $(firstword $(wildcard $(foreach sdk,$(HIP_SDK),\
	$(addsuffix /libamdhip64.so,$(sdk)/lib $(sdk)/lib64 $(sdk)/lib/*-linux-gnu))))
