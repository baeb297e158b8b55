#include "sim/systemc/array/stall_counter.h"

#include <algorithm>
#include <numeric>

namespace synapse::sim::model {

std::optional<BankWalk> bank_walk(const Stream& stream, const Launch& launch) {
  const LoopNest nest(launch);
  if (stream.indexed || nest.sloped()) return std::nullopt;
  const arch::StreamDescriptor& descriptor = stream.descriptor;
  const std::uint32_t in_group = (1U << descriptor.banks.log2_size) - 1;
  const std::uint32_t step = descriptor.address.strides[nest.inner_level()];
  std::uint32_t walked = step;
  for (int level = 0; level < arch::kLoopLevels; ++level) {
    if (launch.extents[level] <= 1) continue;
    if (((descriptor.address.strides[level] - walked) & in_group) != 0) return std::nullopt;
    walked *= launch.extents[level];
  }
  return BankWalk{descriptor.banks.first, descriptor.banks.log2_size, step & in_group,
                  (launch.start_value(descriptor.address) - step * descriptor.stage) & in_group};
}

void StallCounter::add(const Stream& stream, bool writing, const std::uint32_t* indices) {
  Port& port = slots_[stream.slot][writing];
  port.push_back({{stream, *launch_, counter_bounds(*launch_)}, indices});
  port.back().cursor.join_rows();
}

void StallCounter::crowd(Port& port, std::uint32_t first, std::uint32_t waves) {
  const BankLayout layout = layout_;
  users_.assign(std::size_t{waves} * layout.banks(), 0);
  std::uint16_t* const users = users_.data();
  std::uint16_t* const waits = waits_.data();
  for (auto& [cursor, own_indices] : port) {
    cursor.take(waves, [=, indices = own_indices](const StreamSpan& span) {
      auto [group, address, stride, count] = span.stripe;
      for (std::size_t wave = span.first; count-- != 0; ++wave, address += stride) {
        const std::uint32_t index = indices != nullptr ? indices[first + wave] : 0;
        const std::uint16_t ahead =
            users[wave * layout.banks() + layout.locate(group, address + index).bank]++;
        waits[wave] = std::max(waits[wave], ahead);
      }
    });
  }
}

Cycles StallCounter::count(std::uint32_t waves) {
  const std::uint32_t most = std::max(64, 16384 / layout_.banks());
  Cycles stalls = 0;
  for (std::array<Port, 2>& ports : slots_) {
    if (ports[0].empty() && ports[1].empty()) continue;
    for (std::uint32_t first = 0; first < waves; first += most) {
      waits_.assign(std::min(most, waves - first), 0);
      for (Port& port : ports) {
        if (!port.empty()) crowd(port, first, waits_.size());
      }
      stalls = std::reduce(waits_.begin(), waits_.end(), stalls, std::plus<Cycles>());
    }
  }
  return stalls;
}

}  // namespace synapse::sim::model
