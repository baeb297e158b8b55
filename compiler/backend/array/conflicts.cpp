#include "compiler/backend/array/conflicts.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>
#include <random>

namespace synapse::codegen {
namespace {

using tilearray::Node;

constexpr int kSamples = 192;

/// Finds a stream's subscripts in one iteration of the largest block. False if it rests then.
bool find_subscripts(const LaunchShape& launch, const tilearray::Stream& stream,
                     std::int64_t iteration, std::vector<std::int64_t>& subscripts) {
  subscripts.assign(stream.subscripts.size(), 0);
  const bool from_end = stream.window == tilearray::Stream::Window::Last;
  std::int64_t position = 0;
  std::int64_t stride = 1;
  for (std::size_t loop = launch.spans.size(); loop-- > 0;) {
    const std::int64_t extent = launch.spans[loop].extent.max();
    if (extent == 1) continue;
    const std::int64_t count = iteration % extent;
    iteration /= extent;
    if (loop >= launch.first_period_loop())
      position += stride * (from_end ? extent - 1 - count : count);
    stride *= extent;
    for (std::size_t dim = 0; dim < subscripts.size(); ++dim)
      subscripts[dim] += stream.subscripts[dim].coefficient(loop) * count;
  }
  for (std::size_t dim = 0; dim < subscripts.size(); ++dim)
    subscripts[dim] += stream.subscripts[dim].constant + stream.subscripts[dim].position * position;
  return stream.window == tilearray::Stream::Window::All || position < stream.window_size;
}

}  // namespace

ConflictSample::ConflictSample(const Blocks& blocks, const Buffer& buffer) {
  const double block_count =
      std::accumulate(blocks.counts.begin(), blocks.counts.end(), 1.0, std::multiplies());
  std::mt19937_64 random;
  std::vector<std::int64_t> subscripts;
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
        if (!find_subscripts(launch, node.stream, since / mapping.ii, subscripts)) continue;
        for (std::size_t dim = 0; dim < subscripts.size(); ++dim) {
          const Spacing spacing = buffer.spacing(dim);
          if (spacing.step != 1) subscripts[dim] = (subscripts[dim] - spacing.first) / spacing.step;
        }
        if (is_indexed(node) && !subscripts.empty())
          subscripts.back() += static_cast<std::int64_t>(random() % ir::element_count(buffer.size));
        accesses_.push_back({!writes || node.update != Node::Update::Overwrite, writes});
        for (const std::int64_t subscript : subscripts) subscripts_.push_back(subscript);
      }
      step.end = accesses_.size();
      steps_.push_back(step);
    }
  }
}

double ConflictSample::stalls(const Layout& layout, double enough) const {
  const std::size_t banks = std::size_t{1} << layout.banks.log2_size;
  std::vector<std::array<int, 2>> users(banks);
  const std::uint32_t* subscript = subscripts_.data();
  std::size_t at = 0;
  double total = 0;
  for (const Step& step : steps_) {
    std::memset(users.data(), 0, banks * sizeof(users[0]));
    int rounds = 1;
    for (; at < step.end; ++at) {
      std::uint32_t address = 0;
      for (const std::int64_t pitch : layout.pitches) address += *subscript++ * pitch;
      auto& [reads, writes] = users[address & (banks - 1)];
      rounds =
          std::max(rounds, std::max(reads += accesses_[at].reads, writes += accesses_[at].writes));
    }
    total += step.weight * (rounds - 1);
    if (total >= enough) break;
  }
  return total;
}

}  // namespace synapse::codegen
