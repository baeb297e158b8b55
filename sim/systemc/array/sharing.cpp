#include "sim/systemc/array/sharing.h"

#include <vector>

namespace synapse::sim::model {

Sharing find_sharing(const ArrayProgram& program, std::span<const Footprint> footprints,
                     std::span<const int> numbers, Grain grain, const BankLayout& layout,
                     const std::function<void(const Stream&, const VisitSpan&)>& walk) {
  std::uint32_t first_row = layout.rows();
  std::uint32_t last_row = 0;
  for (int number : numbers) {
    if (!program.streams[number].stores()) continue;
    first_row = std::min(first_row, footprints[number].first_row());
    last_row = std::max(last_row, footprints[number].last_row());
  }
  if (first_row >= layout.rows()) return Sharing::None;
  const std::uint32_t rows = std::min(last_row, layout.rows() - 1) - first_row + 1;

  struct FirstStore {
    std::uint32_t wave = ~0U;  ///< It saturates, which errs toward sharing.
    int stream = -1;
  };
  std::vector<FirstStore> cells(grain({.row = rows}) * layout.banks());
  Sharing sharing = Sharing::None;
  for (const bool stores : {true, false}) {
    for (int number : numbers) {
      if (program.streams[number].stores() != stores) continue;
      Stripe last;
      walk(program.streams[number], [&](Stripe stripe, std::uint64_t wave) {
        // A sum comes back to the same cells again and again.
        if (stores && stripe.address == last.address && stripe.count == last.count) return;
        last = stripe;
        for (; stripe.count-- != 0; ++wave, stripe.address += stripe.stride) {
          const auto [bank, row, byte] = layout.locate(stripe.group, stripe.address);
          if (row - first_row >= rows) continue;
          FirstStore& first = cells[grain({bank, row - first_row, byte}) * layout.banks() + bank];
          if (first.stream >= 0 && first.stream != number) {
            const bool after = stores || wave >= first.wave;
            sharing = std::max(sharing, after ? Sharing::AfterStores : Sharing::BeforeStores);
          } else if (first.stream < 0 && stores) {
            first = {static_cast<std::uint32_t>(std::min<std::uint64_t>(wave, ~0U)), number};
          }
        }
      });
    }
  }
  return sharing;
}

}  // namespace synapse::sim::model
