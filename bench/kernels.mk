# Every contender is in a shared library, so that each pays the same for its call.
KERNEL_PEERS := $(BUILD)/lib/libkernel_peers.so
KERNEL_PEER_SOURCES := $(addprefix impls/,saxpy/reference.c rmsnorm/reference.c \
	attention/reference.c attention/arguments.c) bench/kernels/traffic.c

$(BUILD)/obj/native/%.o: %.c $(FLAGS_STAMP)
	$(call say,CC) $(COMPILE) -Iimpls -Ibench -O3 -march=native -ffp-contract=fast \
	-fvisibility=default -fno-semantic-interposition -c $< -o $@

$(KERNEL_PEERS): $(KERNEL_PEER_SOURCES:%.c=$(BUILD)/obj/native/%.o) $(BUILD)/lib/libkpick.so
	$(call say,LINK) $(LINK) -shared -Wl,-Bsymbolic $(filter %.o,$^) -L$(BUILD)/lib -lkpick -lm -o $@

SHARED_BENCHES += $(BUILD)/bench/kernels
$(BUILD)/obj/bench/kernels%: LOCAL_FLAGS += -Iimpls -fno-plt
$(BUILD)/bench/kernels: private BENCH_LIBS += -lkernel_peers -lkpick-ops
$(BUILD)/bench/kernels: $(KERNEL_PEERS) $(BUILD)/lib/libkpick-ops.so \
	$(call objects,bench/kernels/contest.c bench/sgemm/ceilings.c)
