#include "compiler/backend/array/conflicts.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <random>

namespace synapse::codegen {
namespace {

using tilearray::Node;

constexpr int kSamples = 192;

/// A stream's subscripts in one iteration of the largest block, unless it rests then.
std::optional<std::vector<std::int64_t>> subscripts_at(const LaunchShape& launch,
                                                       const tilearray::Stream& stream,
                                                       std::int64_t iteration) {
  std::vector<std::int64_t> subscripts(stream.subscripts.size());
  std::int64_t position = 0;
  for (std::size_t loop = launch.spans.size(); loop-- > 0;) {
    const std::int64_t extent = launch.spans[loop].extent.max();
    const std::int64_t count = iteration % extent;
    iteration /= extent;
    const bool from_end = stream.window == tilearray::Stream::Window::Last;
    position += launch.period_stride(loop) * (from_end ? extent - 1 - count : count);
    for (std::size_t dim = 0; dim < subscripts.size(); ++dim) {
      subscripts[dim] += stream.subscripts[dim].coefficient(loop) * count;
    }
  }
  if (stream.window != tilearray::Stream::Window::All && position >= stream.window_size)
    return std::nullopt;
  for (std::size_t dim = 0; dim < subscripts.size(); ++dim) {
    subscripts[dim] += stream.subscripts[dim].constant + stream.subscripts[dim].position * position;
  }
  return subscripts;
}

}  // namespace

ConflictSample::ConflictSample(const Blocks& blocks, const Buffer& buffer) {
  const double block_count =
      std::accumulate(blocks.counts.begin(), blocks.counts.end(), 1.0, std::multiplies());
  std::mt19937_64 random;
  for (int at = 0; at < std::ssize(blocks.launches); ++at) {
    const LaunchShape& launch = blocks.launches[at];
    const mapper::Mapping& mapping = launch.mapped->mapping;
    const std::int64_t length = launch.most_iterations() * mapping.ii;
    const std::int64_t samples = std::min<std::int64_t>(kSamples, length);
    for (std::int64_t sample = 0; sample < samples; ++sample) {
      const std::int64_t time =
          samples == length ? sample : static_cast<std::int64_t>(random() % length);
      Step step{.weight = block_count * static_cast<double>(length) / static_cast<double>(samples)};
      for (StreamRef ref : buffer.streams) {
        if (ref.launch != at) continue;
        const Node& node = blocks.node(ref);
        const bool writes = node.kind == Node::Kind::Store;
        const std::int64_t since = time - mapping.placements[ref.node].time + (writes ? 0 : 1);
        if (since < 0 || since >= length || since % mapping.ii != 0) continue;
        auto subscripts = subscripts_at(launch, node.stream, since / mapping.ii);
        if (!subscripts) continue;
        for (std::size_t dim = 0; dim < subscripts->size(); ++dim)
          (*subscripts)[dim] =
              ((*subscripts)[dim] - buffer.spacing(dim).first) / buffer.spacing(dim).step;
        if (is_indexed(node) && !subscripts->empty())
          subscripts->back() +=
              static_cast<std::int64_t>(random() % ir::element_count(buffer.size));
        step.accesses.push_back(
            {!writes || node.update != Node::Update::Overwrite, writes, *std::move(subscripts)});
      }
      if (step.accesses.size() > 1) steps_.push_back(std::move(step));
    }
  }
}

double ConflictSample::stalls(const Layout& layout, double enough) const {
  const std::size_t banks = std::size_t{1} << layout.banks.log2_size;
  std::vector<int> reads;
  std::vector<int> writes;
  double total = 0;
  for (const Step& step : steps_) {
    reads.assign(banks, 0);
    writes.assign(banks, 0);
    int rounds = 1;
    for (const Access& access : step.accesses) {
      const std::size_t bank =
          std::inner_product(access.subscripts.begin(), access.subscripts.end(),
                             layout.pitches.begin(), std::int64_t{0}) &
          (banks - 1);
      rounds = std::max({rounds, reads[bank] += access.reads, writes[bank] += access.writes});
    }
    total += step.weight * (rounds - 1);
    if (total >= enough) break;
  }
  return total;
}

}  // namespace synapse::codegen
