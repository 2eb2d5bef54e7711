/* Names, lists and resets the registers of PEBS and the extra registers. */
#include "pmu/driver.h"
#include "pmu/access.h"

static const struct register_info registers[] = {
    {"PEBS_ENABLE", "PEBS_EN_PMC=31:0 LL_EN_OR_PEBS_EN_FIXED=47:32 PS_EN=63", MSR_PEBS_ENABLE, 0,
     0},
    {"PEBS_DATA_CFG", "MemoryInfo=0 GPRs=1 XMMs=2 LBRs=3 LBREntries=31:24", MSR_PEBS_DATA_CFG, 0,
     0},
    {"DS_AREA", NULL, MSR_DS_AREA, 0, 0},
    {"PEBS_LD_LAT", "THRHLD=15:0", MSR_PEBS_LD_LAT, 0, 0},
    {"PEBS_FRONTEND", "EVTSEL=7:0 IDQ_Bubble_Length=19:8 IDQ_Bubble_Width=22:20", MSR_PEBS_FRONTEND,
     0, 0},
    {"OFFCORE_RSP_", "Request=15:0 Response=63:16", MSR_OFFCORE_RSP, OFFCORE_REGISTERS, 1},
    {0},
};

/* In the order for a reset: PEBS must be off before it loses its DS area. */
static void visit_registers(const struct pmu *pmu, unit_set units, register_visitor visit,
                            void *context)
{
    (void)units;
    if (pmu->pebs.counters) {
        visit(MSR_PEBS_ENABLE, ROLE_CONTROL, context);
        if (pmu->has[FEATURE_PEBS_ADAPTIVE])
            visit(MSR_PEBS_DATA_CFG, ROLE_SETTING, context);
        visit(MSR_DS_AREA, ROLE_SETTING, context);
    }
    if (pmu->has[FEATURE_LOAD_LATENCY])
        visit(MSR_PEBS_LD_LAT, ROLE_SETTING, context);
    if (pmu->has[FEATURE_FRONTEND])
        visit(MSR_PEBS_FRONTEND, ROLE_SETTING, context);
    for (unsigned i = 0; i < OFFCORE_REGISTERS && pmu->pebs.offcore_events[i]; i++)
        visit(MSR_OFFCORE_RSP + i, ROLE_SETTING, context);
}

static void clear_register(uint32_t address, enum register_role role, void *context)
{
    (void)role;
    (void)context;
    pmu_write(address, 0);
}

static void reset(const struct pmu *pmu, unit_set units)
{
    visit_registers(pmu, units, clear_register, NULL);
    if (pmu->pebs.counters && pmu->global.clear)
        pmu_write(pmu->global.clear, STATUS_DS_BUFFER);
}

const struct driver pebs_driver = {
    .units = 1U << UNIT_PEBS,
    .registers = registers,
    .visit = visit_registers,
    .reset = reset,
};
