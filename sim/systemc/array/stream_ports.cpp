#include "sim/systemc/array/stream_ports.h"

#include <algorithm>

namespace synapse::sim::model {

StreamPorts::StreamPorts(const ArrayProgram& program, const Launch& launch, BankLayout layout)
    : program_(&program), layout_(layout), banks_(layout.banks()) {
  for (const Stream& stream : program.streams) {
    Generator& generator = generators_.emplace_back();
    for (int f = 0; f < kFunctions; ++f) {
      const arch::LoopFunction& function =
          f == 0 ? stream.descriptor.address : stream.descriptor.ranges[f - 1].value;
      generator.start[f] = launch.start_value(function);
      for (int level = 0; level < arch::kLoopLevels; ++level) {
        generator.strides[level][f] = function.strides[level];
      }
    }
  }
}

std::optional<std::uint32_t> StreamPorts::advance(int number, const StepHistory& history,
                                                  std::uint32_t index) {
  const Stream& stream = program_->streams[number];
  const arch::StreamDescriptor& descriptor = stream.descriptor;
  const int code = history.code(descriptor.stage);
  if (code == arch::kStepIdle || code == arch::kStepEnd) return std::nullopt;

  Generator& generator = generators_[stream.sums];
  Values values = generator.start;
  if (code != arch::kStepFirst) {
    for (int f = 0; f < kFunctions; ++f) {
      values[f] = generator.sums[code - 1][f] + generator.strides[code - 1][f];
    }
  }
  std::fill_n(generator.sums.begin(), std::min(code, arch::kLoopLevels), values);

  const auto holds = [&](int range) { return values[1 + range] <= descriptor.ranges[range].last; };
  if (!holds(0) || !holds(1) || (!holds(2) && stream.update == Update::Overwrite)) {
    return std::nullopt;
  }
  const std::uint32_t address = values[0] + index;
  if (!stream.counts) {
    requests_.push_back({number, layout_.locate(descriptor.banks, address),
                         holds(2) ? stream.update : Update::Overwrite});
  }
  return address;
}

int StreamPorts::arbitrate(LaunchCost& cost) {
  int rounds = 1;
  for (Request& request : requests_) {
    const Stream& stream = program_->streams[request.stream];
    cost.reads += stream.reads();
    if (!stream.stores()) continue;
    ++cost.writes;
    Bank& bank = banks_[request.cell.bank];
    request.round = bank.stores++;
    if (!stream.reads()) bank.open_rounds.push_back(request.round);
    rounds = std::max(rounds, request.round + 1);
  }
  for (Request& request : requests_) {
    if (program_->streams[request.stream].stores()) continue;
    Bank& bank = banks_[request.cell.bank];
    const int turn = bank.loads++;
    const int open = static_cast<int>(bank.open_rounds.size());
    request.round = turn < open ? bank.open_rounds[turn] : bank.stores + turn - open;
    rounds = std::max(rounds, request.round + 1);
  }
  for (const Request& request : requests_) {
    Bank& bank = banks_[request.cell.bank];
    bank.stores = 0;
    bank.loads = 0;
    bank.open_rounds.clear();
  }
  cost.stalls += rounds - 1;
  return rounds;
}

}  // namespace synapse::sim::model
