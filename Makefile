# `make help` lists the targets. Each folder's build.mk holds its own rules.

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SUFFIXES:
MAKEFLAGS += --no-print-directory

PACKAGES := gcc libc6-dev binutils pkg-config uthash-dev libjansson-dev \
	libvulkan-dev libvulkan-volk-dev mesa-vulkan-drivers glslang-tools clang lld \
	libcmocka-dev libsimde-dev vulkan-validationlayers g++ libopenmpi-dev openmpi-bin curl
PACKAGES_PEERS := libopenblas0-serial libblis4-serial libfftw3-dev libstarpu-dev xz-utils
PACKAGES_CI := $(PACKAGES) clang-format clang-tidy libclang-rt-14-dev llvm-14 libomp-14-dev \
	libamdhip64-dev $(PACKAGES_PEERS) gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user \
	groff-base libc6-dbg chromium cmake abigail-tools zlib1g-dev
# From PyPI, into virtual environments under $(BUILD).
PYTHON_PEERS := quadrants==1.3.3 kernel_tuner==1.5.0 scipy==1.17.1
PYTHON_LINTERS := ruff==0.17.8 mypy==2.5.0 types-setuptools==84.2.0.20261204
PYTHON_TESTS := pytest==9.2.0 numpy==2.4.6
# From conda-forge, if micromamba is there.
CONDA_PACKAGES := llama.cpp=9222=cpu* libopenblas=0.3.34=*pthreads*
PYTHON_NVRTC := nvidia-cuda-nvrtc-cu12==12.9.86
DEPS_GOALS := deps deps-ci deps-bench deps-llama
BUILD ?= build

ifneq ($(filter $(DEPS_GOALS),$(MAKECMDGOALS)),)

# make looks for libraries as it reads this file, so the other goals wait for a second make.
LATER_GOALS := $(filter-out $(DEPS_GOALS),$(MAKECMDGOALS))
.PHONY: $(DEPS_GOALS) after-deps $(LATER_GOALS)
.NOTPARALLEL:
deps:
	@sh .ci/install-packages $(PACKAGES)
deps-ci:
	@sh .ci/install-packages $(PACKAGES_CI) python3-venv python3-dev
	@sh .ci/install-python-packages $(BUILD)/test-venv $(PYTHON_TESTS)
	@sh .ci/install-python-packages $(BUILD)/lint-venv $(PYTHON_LINTERS)
	@sh .ci/install-python-packages $(BUILD)/nvrtc-venv $(PYTHON_NVRTC)
deps-bench:
	@sh .ci/install-packages $(PACKAGES) $(PACKAGES_PEERS) python3-venv python3-dev
	@sh .ci/install-python-packages $(BUILD)/peers-venv $(PYTHON_PEERS)
	@if ! command -v micromamba >/dev/null; then echo 'Without micromamba, llama.cpp is left out.'; \
	elif [ ! -e $(BUILD)/conda-peers/include/llama.h ]; then set -f; \
	micromamba create -y -q -p $(abspath $(BUILD))/conda-peers -c conda-forge $(CONDA_PACKAGES); fi
deps-llama:
	@sh .ci/install-packages $(PACKAGES) cmake python3-venv
	@sh .ci/build-llama $(abspath $(BUILD))/llama-native 0.3.38
$(LATER_GOALS): after-deps
	@:
after-deps: $(filter $(DEPS_GOALS),$(MAKECMDGOALS))
	@$(MAKE) $(if $(filter -j%,$(MAKEFLAGS))$(filter clean,$(LATER_GOALS)),,-j$$(nproc)) $(LATER_GOALS)

else

CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
OBJCOPY ?= objcopy

version_part = $(shell sed -n 's/^.define KPICK_VERSION_$(1) //p' include/kpick/kpick.h)
MAJOR := $(call version_part,MAJOR)
VERSION := $(MAJOR).$(call version_part,MINOR).$(call version_part,PATCH)

JANSSON_CFLAGS := $(shell $(PKG_CONFIG) --cflags jansson 2>/dev/null)
JANSSON_LIBS := $(shell $(PKG_CONFIG) --libs jansson 2>/dev/null || echo -ljansson)

WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wformat=2 -Wundef -Wvla \
	$(if $(WERROR),-Werror)
STRICT_WARNINGS := -Wconversion -Wsign-conversion -Wdouble-promotion -Wcast-qual \
	-Wmissing-prototypes -Wwrite-strings
SANITIZER_FLAGS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all \
	-fno-omit-frame-pointer)
BASE_CPPFLAGS := -std=c11 -D_GNU_SOURCE -Iinclude $(JANSSON_CFLAGS)
BASE_CFLAGS := -pthread -fPIC -fvisibility=hidden $(WARNINGS) $(SANITIZER_FLAGS)

# LOCAL_FLAGS is set for a folder or a file, in its build.mk.
COMPILE = $(CC) $(BASE_CPPFLAGS) $(CPPFLAGS) $(BASE_CFLAGS) $(CFLAGS) $(LOCAL_FLAGS) -MMD -MP
LINK = $(CC) -pthread $(SANITIZER_FLAGS) $(CFLAGS) $(LDFLAGS)
# For programs one folder below $(BUILD), and for bin/ once installed.
USE_SHARED = -L$(BUILD)/lib -Wl,-rpath,'$$ORIGIN/../lib'

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
# $(call say,WORD) starts a recipe line: a short message, or with V=1 the command itself.
say = $(if $(V),,@printf '  %-5s %s\n' $(1) $@;) mkdir -p $(@D);

# Changes when the flags do, and so rebuilds everything.
FLAGS_STAMP := $(BUILD)/flags
$(FLAGS_STAMP): export KPICK_BUILD_FLAGS := $(COMPILE) $(LINK)
$(FLAGS_STAMP): FORCE
	@mkdir -p $(@D); [ "$$KPICK_BUILD_FLAGS" = "$$(cat $@ 2>/dev/null)" ] || { \
	printf '#include <jansson.h>\n#include <uthash.h>\n' | \
	$(CC) $(BASE_CPPFLAGS) $(CPPFLAGS) -E -x c - >/dev/null || { \
	echo 'kpick needs a C compiler, Jansson and uthash: run `make deps`.' >&2; exit 1; }; \
	printf '%s\n' "$$KPICK_BUILD_FLAGS" >$@; }

$(BUILD)/obj/%.o: %.c $(FLAGS_STAMP)
	$(call say,CC) $(COMPILE) -c $< -o $@

# Only tests, examples and benchmarks are in C++. $(CC) compiles them, so that sanitizers match.
CXX_LIBS := -lstdc++ $(if $(SANITIZE),$(if $(findstring clang,$(CC)),-fsanitize-link-c++-runtime))
as_cxx = $(filter-out -W%-prototypes,$(subst -std=c11,-std=c++17,$(1)))
$(BUILD)/obj/%.o: %.cpp $(FLAGS_STAMP)
	$(call say,CXX) $(call as_cxx,$(COMPILE)) -c $< -o $@

VERSION_SCRIPT := src/package/exports.map

# $(call library,NAME,OBJECTS,LINK FLAGS) defines the static and shared libNAME. The archive holds
# one object with its private names made local, so that none can collide with a program's.
define library
$(BUILD)/lib/lib$(1).a: $(2)
	$$(call say,AR) $$(LD) -r $(2) -o $(BUILD)/obj/$(1).o && \
	$$(OBJCOPY) --localize-hidden $(BUILD)/obj/$(1).o && \
	rm -f $$@ && $$(AR) rcs $$@ $(BUILD)/obj/$(1).o
$(BUILD)/lib/lib$(1).so.$(VERSION): $(2) $(VERSION_SCRIPT)
	$$(call say,LINK) $$(LINK) -shared -Wl,-soname,lib$(1).so.$(MAJOR) \
	-Wl,--version-script=$(VERSION_SCRIPT) $(2) $(3) -o $$@
$(BUILD)/lib/lib$(1).so: $(BUILD)/lib/lib$(1).so.$(VERSION)
	@ln -sf $$(<F) $$@.$(MAJOR) && ln -sf $$(<F) $$@
LIBRARIES += $(1)
all: $(BUILD)/lib/lib$(1).a $(BUILD)/lib/lib$(1).so
endef

include $(wildcard $(addsuffix /build.mk,src impls src/cli python examples src/package tests bench))
include .ci/lint.mk
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)

.PHONY: all clean help FORCE
.SECONDARY:

clean:
	rm -rf $(BUILD)

help:
	@echo 'make           the libraries, the kpick command and the examples, under $(BUILD)/'
	@echo 'make deps      install missing packages; combines with other goals (deps-ci: linters too)'
	@echo 'make run       tune the bundled ops on the layers of GPT-2 small'
	@echo 'make test      the test suite; TESTS="name ..." picks programs, and TEST_JOBS run at once'
	@echo 'make wheel     the Python package, as a wheel; make test-python installs and tests it'
	@echo 'make model     fetch distilgpt2, for $(BUILD)/examples/engine'
	@echo 'make test-neon cross-compile the NEON impls, and check them under qemu-user'
	@echo 'make test-page check the page of kpick report in headless Chromium'
	@echo 'make test-hiprtc compile the HIP kernels with hiprtc'
	@echo 'make test-nvrtc search the NVRTC example on the simulated CUDA driver'
	@echo 'make fuzz      fuzz the readers of caches and KPICK_FORCE; FUZZ_RUNS and FUZZ_SEED vary it'
	@echo 'make bench     speed and selection figures beside their targets; BENCHES="name ..." picks; DATA=folder'
	@echo 'make deps-bench install the peers that the benchmarks compare with, which are optional'
	@echo 'make deps-llama build llama.cpp for this CPU, as one more peer; about 5 minutes'
	@echo 'make gpu-check build $(BUILD)/gpu-check, a folder to copy to a GPU machine, and run it'
	@echo 'make install   PREFIX, DESTDIR, BINDIR, LIBDIR, INCLUDEDIR and DATADIR say where'
	@echo 'make uninstall with the same variables'
	@echo 'make dist      $(BUILD)/kpick-$(VERSION).tar.gz'
	@echo 'make abi-check compare the libraries with the released ABI; abi-baseline records one'
	@echo 'make coverage  run the tests, and count the lines of src/ that they reach'
	@echo 'make lint      clang-format, clang-tidy, ruff, mypy and links; make analyze; make format'
	@echo 'Kernels: GLSLANG, GPU_CLANG, CUDA_TARGET, HIP_TARGETS; see $(BUILD)/obj/kernels/probe.*.log'
	@echo 'Elsewhere: VOLK_DIR, MPI_PACKAGE; for a cross build, EMULATOR, CROSS and QEMU'
	@echo 'Options: CC, CFLAGS, BUILD=folder, SANITIZE=address,undefined|thread, OPENMP=no, WERROR=1, V=1'

endif
