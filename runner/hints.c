#include "runner/hints.h"

#include "pmu/interrupt.h"
#include "runner/names.h"

static const struct hint hints[] = {
    {"lvtpc.mask_on_delivery", "kvm-amd-lvtpc-masked",
     "KVM did this from October 2023 to April 2024.", .bits = LVT_MASKED, .lineages = ONLY_AMD},
    {"ibs.sample ibs.stop", "amd-420-ibs-stuck-interrupt", "Family 10h does this.",
     .words = "Val "},
    {"ibs.data_tlb", "amd-718-ibs-sticky-bits", "Early family 15h does this.", .words = "earlier"},
    {"ibs.fetch_reload", "amd-ibs-fetch-count-not-reset", "Families 16h to 18h do this.",
     .words = "as it was"},
    {"ibs.fetch_not_null", "amd-1197-ibs-zero-address", "Milan does this.", .words = "address 0"},
    {"ibs.fetch_hits", "amd-1238-ibs-icmiss", "Milan does this.", .words = "IcMiss"},
    {"ibs.fetch_page_size", "amd-1347-ibs-page-size", "Milan does this.", .words = "page size"},
    {"ibs.prefetch", "amd-1293-ibs-op-data", "Milan does this.", .words = "L2 miss"},
    {"pebs.record", "kvm-pebs-cross-mapped-silent",
     "KVM stops a PEBS counter that its host has moved to another index.",
     .words = "records for one"},
    {"pebs.adaptive_bit", "kvm-pebs-always-adaptive", "KVM did this until April 2024.",
     .words = "no adaptive bit"},
    {"pebs.emulated", "kvm-pebs-emulated-no-record",
     "KVM 6.12 takes no sample of an instruction that it emulates.", .words = "loop of CPUID"},
    {"pebs.ring_filter", "intel-aj67-pebs-cpl-leak", "Core 2 does this.", .words = "other ring"},
    {"pebs.counter_field", "intel-pebs-zero-status", "Some parts before adaptive PEBS do this.",
     .words = "no counter"},
    {"lbr.freeze", "intel-bonnell-lbr-freeze", "Bonnell does this before stepping 10.",
     .words = "are recorded", .lineages = ONLY_INTEL},
    {"lbr.pebs_freeze", "intel-aj106-lbr-freeze-pebs", "Core 2 does this.",
     .words = "are recorded"},
};

const struct hint *hint_row(unsigned index)
{
    return index < ARRAY_SIZE(hints) ? &hints[index] : NULL;
}

bool hint_fits(const struct hint *hint, const struct part *part, const struct finding *finding)
{
    uint64_t differing = finding->comparison == COMPARED_BITS ? finding->want ^ finding->got : 0;
    char name[ITEM_SIZE];

    register_name(finding->msr, name);
    return (!hint->lineages || hint->lineages & BIT(part->lineage)) &&
           (!hint->reg || glob_matches(hint->reg, name)) &&
           (!hint->words || contains(finding->text, hint->words)) &&
           (!hint->bits || (differing && !(differing & ~hint->bits)));
}
