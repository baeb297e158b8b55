#include "mappings/stagger.h"

#include <algorithm>
#include <bit>

#include "compiler/mapper/graph.h"
#include "compiler/mapper/retiming.h"

namespace synapse::mappings {

mapper::Mapped stagger_loads(mapper::Mapped mapped, int rows, const arch::Architecture& arch) {
  const std::vector<mapper::Placement>& places = mapped.mapping.placements;
  // The program begins with those loads, from north to south.
  const int banks = static_cast<int>(std::bit_ceil(static_cast<unsigned>(rows)));
  std::vector<int> delays(places.size());
  for (int row = 1; row < rows; ++row)
    delays[row] = -mapper::modulo(places[row].time - places[0].time - row, banks);
  if (std::ranges::min(delays) == 0) return mapped;
  return mapper::retime(mapped, delays, arch).value_or(mapped);
}

}  // namespace synapse::mappings
