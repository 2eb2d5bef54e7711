# Host unit tests: cmocka programs under the sanitizers. pytest runs every program in build/unit/.
#
#   $(eval $(call unit-test,NAME,SOURCES[,COMPILER FLAGS[,LINKER FLAGS]]))
#
# Makefiles are read in alphabetical order, so this file is also included by those that need it.

ifndef unit-test
UNIT_CFLAGS := -std=gnu11 -I. $(WARNINGS) $(SANITIZE)

define unit-test
UNIT_TESTS += $(BUILD)/unit/$(1)

$(BUILD)/unit/$(1): $(patsubst %.c,$(BUILD)/unit-objects/$(1)/%.o,$(2))
	@mkdir -p $$(@D)
	@$$(CC) $$(SANITIZE) -o $$@ $$(filter %.o,$$^) -lcmocka $(4)

$(BUILD)/unit-objects/$(1)/%.o: %.c
	@mkdir -p $$(@D)
	@$$(CC) $$(UNIT_CFLAGS) $(3) -MMD -MP -c -o $$@ $$<

-include $(patsubst %.c,$(BUILD)/unit-objects/$(1)/%.d,$(2))
endef
endif
