# The catalog: the image's own objects, linked into a host program that calls only their pure part.

CATALOG := $(BUILD)/libexec/pmucheck-catalog

ifdef PORTABLE_OBJECTS
PRODUCTS += $(CATALOG)
endif
LINTERS  += lint-runner

$(CATALOG): $(OBJECT_DIR)/runner/host/catalog.o $(PORTABLE_OBJECTS) $(OBJECT_LIST)
	@mkdir -p $(@D)
	@$(CC) -pie -Wl,--gc-sections -o $@ $(filter %.o,$^)
	@$@ verify || true

HOST_LANGUAGE := $(filter-out -ffreestanding,$(IMAGE_LANGUAGE))

$(OBJECT_DIR)/runner/host/catalog.o: runner/host/catalog.c VERSION
	@mkdir -p $(@D)
	@$(CC) $(HOST_LANGUAGE) $(WARNINGS) -O1 -MMD -MP -c $< -o $@

.PHONY: lint-runner
lint-runner:
	@clang-tidy --quiet $(wildcard runner/*.c) -- $(IMAGE_LANGUAGE)
	@clang-tidy --quiet $(wildcard runner/host/*.c) -- $(HOST_LANGUAGE)

-include $(OBJECT_DIR)/runner/host/catalog.d
