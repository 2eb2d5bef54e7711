# The host test of how PEBS and the branch records are decoded.

include mk/unit.mk

$(eval $(call unit-test,sampling_description,selftest/pmu/test_sampling_description.c \
	$(wildcard pmu/describe.c pmu/*/describe*.c) pmu/core/constraint.c pmu/designs.c \
	pmu/errata.c pmu/identity.c pmu/part.c))
