/* Names, lists and resets the shared counters' registers. */
#include "pmu/driver.h"
#include "pmu/access.h"
#include "pmu/uncore/msrs.h"

/* The fields are those of the latest parts. */
static const struct register_info registers[] = {
    {"L3_PERF_CTL",
     "EventSelect=7:0 UnitMask=15:8 EN=22 CoreId=44:42 EnAllSlices=46 EnAllCores=47 "
     "SliceId=50:48 ThreadMask=57:56",
     MSR_LLC_PERF_CTL, L3_COUNTERS, UNCORE_STRIDE},
    {"L3_PERF_CTR", NULL, MSR_LLC_PERF_CTL + 1, L3_COUNTERS, UNCORE_STRIDE},
    {"NB_PERF_CTL", "EventSelect=7:0 UnitMask=15:8 EN=22 UnitMaskHi=27:24 EventSelectHi=37:32",
     MSR_NB_PERF_CTL, FABRIC_COUNTERS, UNCORE_STRIDE},
    {"NB_PERF_CTR", NULL, MSR_NB_PERF_CTL + 1, FABRIC_COUNTERS, UNCORE_STRIDE},
    {"UMC_PERF_CTL", "EventSelect=7:0 RdWrMask=9:8 EN=31", MSR_UMC_PERF_CTL, UMC_KNOWN_COUNTERS,
     UNCORE_STRIDE},
    {"UMC_PERF_CTR", "Count=47:0 Overflow=48", MSR_UMC_PERF_CTL + 1, UMC_KNOWN_COUNTERS,
     UNCORE_STRIDE},
    {0},
};

static void visit_bank(const struct bank *bank, register_visitor visit, void *context)
{
    FOR_EACH_BIT (index, bank->present) {
        visit(bank_select(bank, index), ROLE_CONTROL, context);
        visit(bank_value(bank, index), ROLE_COUNT, context);
    }
}

static void visit_uncore(const struct pmu *pmu, unit_set units, register_visitor visit,
                         void *context)
{
    if (units & BIT(UNIT_NB))
        visit_bank(&pmu->uncore.nb, visit, context);
    if (units & BIT(UNIT_LLC))
        visit_bank(&pmu->uncore.llc, visit, context);
    if (units & BIT(UNIT_UMC))
        visit_bank(&pmu->uncore.umc, visit, context);
}

static void clear_register(uint32_t address, enum register_role role, void *context)
{
    (void)role;
    (void)context;
    pmu_write(address, 0);
}

static void reset_uncore(const struct pmu *pmu, unit_set units)
{
    visit_uncore(pmu, units, clear_register, NULL);
}

const struct driver uncore_driver = {BIT(UNIT_NB) | BIT(UNIT_LLC) | BIT(UNIT_UMC), registers,
                                     visit_uncore, reset_uncore};
