ifeq ($(shell $(PKG_CONFIG) --exists zlib 2>/dev/null && echo yes),yes)
$(BUILD)/obj/examples/crc32.%: LOCAL_FLAGS += $(shell $(PKG_CONFIG) --cflags zlib)
$(BUILD)/examples/crc32: private EXAMPLE_LIBS += $(shell $(PKG_CONFIG) --libs zlib)
else
EXAMPLES := $(filter-out %/crc32,$(EXAMPLES))
NOT_BUILT_HERE += examples/crc32.c
endif
