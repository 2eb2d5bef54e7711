#include "sim/model/amd/amd.h"

const struct sim_vendor *const sim_vendors[] = {&amd_vendor, NULL};
