# The headers are compiled here with all that a user might turn on.
$(BUILD)/obj/tests/cpp/%: LOCAL_FLAGS += -Wconversion -Wsign-conversion -Wcast-qual
