#include "runner/hints.h"

#include "pmu/interrupt.h"
#include "runner/names.h"

static const struct hint hints[] = {
    {"lvtpc.mask_on_delivery", "kvm-amd-lvtpc-masked",
     "KVM did this from October 2023 to April 2024.", .bits = LVT_MASKED, .lineages = ONLY_AMD},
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
