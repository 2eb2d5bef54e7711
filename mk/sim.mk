# The simulator: QEMU with the PMU model linked in. It is built in the user's cache.

PACKAGES_SIM := gcc libc6-dev make meson ninja-build patch pkg-config python3 xz-utils \
	libglib2.0-dev libpixman-1-dev libfdt-dev zlib1g-dev qemu-system-data seabios \
	debian-archive-keyring
PACKAGES_RUN += $(PACKAGES_SIM)
LINTERS      += lint-glue

.PHONY: sim lint-glue

sim: ## Build the simulator in the cache, and print its path
	@$(call install-packages,$(PACKAGES_SIM))
	@sim/build.sh

# The glue includes QEMU's headers, some of which its build generates. QEMU fixes the parameters
# of its callbacks.
lint-glue: sim
	@sim/build.sh --cflags | xargs -d '\n' \
		clang-tidy --quiet --checks=-misc-unused-parameters $(wildcard sim/qemu/*.c) -- -I.
