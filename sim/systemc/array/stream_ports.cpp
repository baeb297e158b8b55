#include "sim/systemc/array/stream_ports.h"

#include <algorithm>
#include <utility>

namespace synapse::sim::model {
namespace {

constexpr int kWaiting = -1;

}  // namespace

StreamPorts::StreamPorts(const ArrayProgram& program, const Launch& launch, BankLayout layout,
                         std::span<const ScheduledTransfer> rivals)
    : program_(&program), layout_(layout), banks_(layout.banks()) {
  if (launch.pipeline.scratchpad) interlock_.emplace(layout, rivals, launch.first_round());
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
                         holds(2) ? stream.update : Update::Overwrite, kWaiting});
  }
  return address;
}

std::size_t StreamPorts::serve_round(int round, LaunchCost& cost) {
  ++rounds_;
  if (interlock_) interlock_->start_round();
  std::size_t served = 0;
  bool yields = false;
  for (const bool stores : {true, false}) {
    for (Request& request : requests_) {
      const Stream& stream = program_->streams[request.stream];
      Bank& bank = banks_[request.cell.bank];
      if (request.round != kWaiting || stream.stores() != stores ||
          std::exchange(stores ? bank.written : bank.read, rounds_) == rounds_) {
        continue;
      }
      if (stream.reads()) bank.read = rounds_;
      if (interlock_) {
        const bool taken = (stores && interlock_->dma_writes(request.cell.bank)) ||
                           (stream.reads() && interlock_->dma_reads(request.cell.bank));
        yields |= taken;
        if (taken || (stream.meets_float_sums && interlock_->is_in_adder(request.cell))) continue;
        if (stream.update == Update::AddFloat) interlock_->add_float_sum(request.cell);
      }
      request.round = round;
      cost.reads += stream.reads();
      cost.writes += stores;
      ++served;
    }
  }
  cost.dma_stalls += yields;
  return served;
}

int StreamPorts::arbitrate(LaunchCost& cost) {
  int rounds = 0;
  for (std::size_t waiting = requests_.size(); rounds == 0 || waiting != 0; ++rounds) {
    waiting -= serve_round(rounds, cost);
  }
  cost.stalls += rounds - 1;
  return rounds;
}

}  // namespace synapse::sim::model
