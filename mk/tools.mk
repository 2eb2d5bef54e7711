# The host command.

PRODUCTS       += $(BUILD)/pmucheck
PACKAGES_BUILD += python3-jinja2 python3-junitparser python3-rich python3-serial
PACKAGES_RUN   += qemu-system-x86 ovmf mtools

$(BUILD)/pmucheck: tools/launcher.py
	@mkdir -p $(@D)
	@{ echo "#!$$(command -v $(PYTHON))"; cat $<; } > $@
	@chmod +x $@
