# The host test of how IBS and AMD's shared counters are decoded.

include mk/unit.mk

$(eval $(call unit-test,amd_units,selftest/pmu/test_amd_units.c \
	$(wildcard pmu/describe.c pmu/*/describe*.c) pmu/core/constraint.c pmu/designs.c \
	pmu/errata.c pmu/identity.c pmu/part.c))
