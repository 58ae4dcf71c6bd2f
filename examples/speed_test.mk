ifeq ($(shell $(PKG_CONFIG) --exists cmocka 2>/dev/null && echo yes),yes)
$(BUILD)/obj/examples/speed_test.%: LOCAL_FLAGS += $(CMOCKA_CFLAGS)
$(BUILD)/examples/speed_test: private EXAMPLE_LIBS += $(CMOCKA_LIBS)
else
EXAMPLES := $(filter-out %/speed_test,$(EXAMPLES))
NOT_BUILT_HERE += examples/speed_test.c
endif
