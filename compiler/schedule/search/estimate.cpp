#include "compiler/schedule/search/estimate.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "compiler/backend/array/sharing.h"
#include "compiler/backend/array/streams.h"
#include "compiler/ir/query.h"
#include "compiler/schedule/nests/affine.h"
#include "compiler/schedule/search/block_search.h"

namespace synapse::compiler {
namespace {

using codegen::ceil_div;
using tilearray::Node;

/// About what the sequencer spends on a block; a shorter launch does not hide it.
constexpr double kCommandsPerBlock = 130;
/// How much slower blocks run that leave the streams too few banks, or the DMA no second copy.
constexpr double kCrowdedPenalty = 1.6;
constexpr double kSingleCopyPenalty = 2.5;

std::int64_t power_of_two_above(std::int64_t value) {
  return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(value)));
}

double real(std::int64_t value) { return static_cast<double>(value); }

}  // namespace

Estimator::Estimator(const NestProgram& lowered, const arch::Architecture& arch)
    : lowered_(lowered), arch_(arch) {
  const tilearray::Program& program = lowered.program();
  for (const tilearray::Loop& loop : program.loops) {
    const bool shared = std::ssize(extents_) < lowered.shared;
    extents_.push_back(shared ? 1
                              : std::max<std::int64_t>(
                                    1, tilearray::value_range(loop.extent, program.loops).high));
  }
  for (const std::vector<int>& group : codegen::group_streams(program, lowered.shared, arch))
    operands_.push_back(describe(group));
  for (const mapper::Placement& placement : lowered.mapped->mapping.placements)
    depth_ = std::max(depth_, placement.time);
  if (lowered.support || lowered.shared > 0) measure_support();
}

void Estimator::measure_support() {
  const isl::set support = lowered_.support.value_or(iterations(lowered_.program().loops));
  const auto points = [](const isl::set& set) {
    return std::max(1.0, static_cast<double>(ir::count_points(set)));
  };
  repeats_ = points(loops::leading(support, lowered_.shared));
  fill_ = points(support) / repeats_;
  for (std::int64_t extent : extents_) fill_ /= real(extent);
  for (const isl::basic_set& part : loops::convex_parts(support)) {
    for (const loops::Constraint& constraint : loops::constraints(part)) {
      const auto bound = loops::to_affine(constraint.value).value_or(tilearray::Affine{});
      std::vector<int> bounded;
      for (int loop = lowered_.shared; loop < std::ssize(extents_); ++loop) {
        if (bound.coefficient(loop) != 0) bounded.push_back(loop);
      }
      if (bounded.size() == 2) diagonals_.emplace_back(bounded[0], bounded[1]);
    }
  }
}

double Estimator::coverage(const BlockShape& tiling) const {
  const auto share = [&](int loop) { return real(tiling.sizes[loop]) / real(extents_[loop]); };
  double covered = fill_;
  for (const auto& [first, second] : diagonals_)
    covered *= 1 + std::min(share(first), share(second));
  return std::min(covered, 1.0);
}

Estimator::Operand Estimator::describe(const std::vector<int>& streams) const {
  const tilearray::Program& program = lowered_.program();
  const tilearray::Stream& first = program.nodes[streams[0]].stream;
  Operand operand{.uses = std::vector<bool>(extents_.size())};
  if (const tilearray::Tensor& tensor = program.tensors[first.tensor]; tensor.bundling) {
    operand.moves = has_whole_words(tensor) ? 1 : tensor.bundling->parts;
  } else if (arch_.is_packed()) {
    operand.sharing = parts_in_word(packed_element(tensor));
  }
  operand.is_seeded = program.tensors[first.tensor].seed.has_value();
  std::int64_t stores = 0;
  std::vector<codegen::ProgramStream> members;
  for (int id : streams) {
    members.push_back({&program, id});
    const Node& node = program.nodes[id];
    const bool store = node.kind == Node::Kind::Store;
    stores += store ? 1 : 0;
    operand.written |= store;
    operand.read |= !store || node.predicated || node.update == Node::Update::Add;
    operand.sums |= store && node.update == Node::Update::Sum;
  }
  const std::int64_t busiest = std::max(stores, std::ssize(streams) - stores);
  operand.lanes = power_of_two_above(ceil_div(busiest, lowered_.mapped->mapping.ii));

  const auto spacings = codegen::spacings(members, arch_.main_memory());
  for (std::size_t dim = 0; dim < first.subscripts.size(); ++dim) {
    Dimension dimension{.steps = std::vector<std::int64_t>(extents_.size()),
                        .size = program.tensors[first.tensor].shape[dim]};
    tilearray::Interval offsets;
    bool whole = false;
    for (int id : streams) {
      const tilearray::Stream& stream = program.nodes[id].stream;
      const auto reach = codegen::index_reach(program, program.nodes[id])[dim];
      const tilearray::Interval own =
          tilearray::offsets(stream.subscripts[dim], stream.window_size);
      offsets = offsets.hull({own.low, own.high + reach.value_or(0)});
      whole |=
          !reach || !tilearray::same_coefficients(stream.subscripts[dim], first.subscripts[dim]);
    }
    const std::int64_t step = spacings[dim].step;
    dimension.size = ceil_div(dimension.size, step);
    dimension.has_gaps = step > 1;
    dimension.width = whole ? dimension.size : ceil_div(offsets.size(), step);
    for (std::size_t loop = 0; !whole && loop < extents_.size(); ++loop) {
      dimension.steps[loop] = std::abs(first.subscripts[dim].coefficient(loop)) / step;
      if (dimension.steps[loop] != 0) operand.uses[loop] = true;
    }
    operand.dimensions.push_back(dimension);
  }
  return operand;
}

std::vector<std::vector<int>> Estimator::reuse_orders() const {
  std::vector<std::vector<int>> orders;
  for (const Operand& operand : operands_) {
    std::vector<int> order(extents_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_partition(order, [&](int loop) { return operand.uses[loop]; });
    if (std::ranges::find(orders, order) == orders.end()) orders.push_back(order);
  }
  return orders;
}

Estimator::Footprint Estimator::footprint(const Operand& operand, const BlockShape& tiling,
                                          bool doubled) const {
  Footprint result;
  std::int64_t padded = 1;
  std::int64_t run = 1;
  bool contiguous = true;
  for (auto dimension = operand.dimensions.rbegin(); dimension != operand.dimensions.rend();
       ++dimension) {
    std::int64_t size = dimension->width;
    std::int64_t last = dimension->width;
    std::int64_t total = dimension->width;
    for (std::size_t loop = 0; loop < extents_.size(); ++loop) {
      if (dimension->steps[loop] == 0) continue;
      size += dimension->steps[loop] * (tiling.sizes[loop] - 1);
      last += dimension->steps[loop] * ((extents_[loop] - 1) % tiling.sizes[loop]);
      total += dimension->steps[loop] * (extents_[loop] - 1);
    }
    padded *= result.words == 1 && size > operand.lanes && operand.dimensions.size() > 1
                  ? ceil_div(size, operand.lanes) * operand.lanes
                  : size;
    last = std::max<std::int64_t>(1, last - std::max<std::int64_t>(0, total - dimension->size));
    size = std::min(size, dimension->size);
    total = std::min(total, dimension->size);
    result.words *= size;
    result.last *= std::min(1.0, real(last) / real(size));
    result.coverage *= real(total) / real(ceil_div(total, size) * size);
    contiguous = contiguous && !dimension->has_gaps;
    if (contiguous) run *= size;
    contiguous = contiguous && size == dimension->size;
  }
  result.banks = power_of_two_above(std::max(
      operand.lanes, ceil_div(padded * (doubled ? 2 : 1), arch_.bank_rows() * operand.sharing)));
  const std::int64_t size = 4 / operand.sharing / operand.moves;
  // Narrow elements run out of lanes before they run out of bandwidth.
  const std::int64_t beats = size == 4 ? 0 : ceil_div(run, arch_.dma_lanes());
  result.cycles = real(result.words / run * operand.moves) *
                  real(std::max(beats, ceil_div(size * run, arch_.main_memory().bytes_per_cycle)));
  result.words = ceil_div(result.words, operand.sharing);
  return result;
}

/// The array's busy time over all blocks, had it no stall.
double Estimator::launch_cycles(const BlockShape& tiling, double blocks) const {
  const mapper::Mapping& mapping = lowered_.mapped->mapping;
  const std::size_t first_period = extents_.size() - lowered_.program().period_loops;
  double iterations = 1;
  std::int64_t inner_period = 1;
  for (std::size_t loop = extents_.size(); loop-- > 0;) {
    std::int64_t count = extents_[loop];
    if (loop == first_period) {
      const std::int64_t last = (count - 1) % tiling.sizes[loop] + 1;
      count += std::max<std::int64_t>(0, ceil_div(mapping.min_period, inner_period) - last);
    }
    inner_period *= count;
    iterations *= real(count);
  }
  return iterations * mapping.ii + blocks * std::max(2, depth_ + 3 - mapping.ii);
}

std::optional<Estimate> Estimator::operator()(const BlockShape& tiling) const {
  // By block loop: how often it advances, and the transfers that each advance sets off.
  std::vector<double> advances;
  double blocks = 1;
  for (int loop : tiling.order) {
    const double count = real(ceil_div(extents_[loop], tiling.sizes[loop]));
    advances.push_back(blocks * (count - 1));
    blocks *= count;
  }
  std::vector<double> set_off(advances.size());

  const double latency = arch_.main_memory().latency;
  Estimate result{.head = latency, .tail = latency};
  double transfers = 0;
  bool is_impossible = false;
  std::int64_t banks = 0;
  std::int64_t single_words = 0;
  std::int64_t doubled_words = 0;
  for (const Operand& operand : operands_) {
    std::size_t moving = tiling.order.size();
    while (moving > 0 && !operand.uses[tiling.order[moving - 1]]) --moving;
    const bool revisited = std::any_of(tiling.order.begin(), tiling.order.begin() + moving,
                                       [&](int loop) { return !operand.uses[loop]; });
    is_impossible |= revisited && operand.is_seeded;
    result.moves_once = result.moves_once && !revisited;
    const bool loaded = operand.read || (operand.sums && revisited);
    const Footprint box = footprint(operand, tiling, moving > 0);
    banks += box.banks;
    single_words += box.words;
    doubled_words += box.words * (moving > 0 ? 2 : 1);

    const double visit =
        box.cycles * box.coverage * (static_cast<int>(loaded) + static_cast<int>(operand.written));
    transfers += visit * std::accumulate(advances.begin(), advances.begin() + moving, 1.0);
    // A store that comes seldom is spread over the following blocks.
    const bool spread = operand.written && moving < tiling.order.size();
    for (std::size_t level = 0; level < moving; ++level)
      set_off[level] += spread ? visit / 2 : visit + (operand.written ? latency : 0);
    if (loaded) result.head += box.cycles;
    if (operand.written) result.tail += box.cycles * box.last;
  }
  const std::int64_t capacity = std::int64_t{arch_.banks()} * arch_.bank_rows();
  if (single_words > capacity) return std::nullopt;
  if (is_impossible) return Estimate{kNoEstimate, kNoEstimate, kNoEstimate};

  const double busy = launch_cycles(tiling, blocks);
  double paced = busy / blocks;
  for (std::size_t level = 0; level < advances.size(); ++level) {
    paced +=
        advances[level] * std::max({busy / blocks, set_off[level] + latency, kCommandsPerBlock});
  }
  result.at_least = latency + std::max(result.head + busy + result.tail, transfers);
  result.cycles =
      std::max(result.head + paced + result.tail, transfers + busy / blocks + 2 * latency);
  for (double* cycles : {&result.cycles, &result.at_least, &result.head, &result.tail})
    *cycles *= repeats_ * coverage(tiling);
  result.hoped = result.cycles;
  if (doubled_words > capacity) {
    result.cycles *= kSingleCopyPenalty;
  } else if (banks > arch_.banks()) {
    result.cycles *= kCrowdedPenalty;
  }
  return result;
}

}  // namespace synapse::compiler
