#include "report/detector.h"

#include "common/json.h"

tally *tally_for(inquiry *in, finding_kind kind, link_way way, uint32_t buffer, uint32_t site) {
    uint32_t key[] = {kind, way, buffer, site};
    uint32_t index = name_number(&in->keys, key, sizeof key);
    if (index == in->tallies.count) {
        PUSH(in->tallies, (tally){.kind = kind, .way = way, .buffer = buffer, .site = site});
    }
    return &in->tallies.at[index];
}

void tally_name(tally *sum, uint32_t buffer, uint32_t site) {
    sum->buffer = sum->buffer == NO_NAME ? buffer : sum->buffer;
    sum->site = sum->site == NO_NAME ? site : sum->site;
    sum->other_buffers |= buffer != NO_NAME && buffer != sum->buffer;
}

double ms_at_ceiling(const inquiry *in, ceiling which, uint64_t bytes) {
    return (double)bytes / json_member_number(in->ceilings, ceiling_table[which].key) / 1e6;
}
