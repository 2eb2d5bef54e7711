#include "sim/model/amd/amd.h"
#include "sim/model/intel/intel.h"

const struct sim_vendor *const sim_vendors[] = {&amd_vendor, &intel_vendor, NULL};
