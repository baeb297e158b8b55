#include <algorithm>
#include <set>

#include "compiler/backend/array/buffer.h"

// Proves that a buffer need not be loaded. Where a proof fails, the only cost is a transfer.
namespace synapse::codegen {
namespace {

using tilearray::Affine;
using tilearray::Node;
using tilearray::same_coefficients;

/// Whether `width` neighbouring offsets, moved by the subscript's loops, leave no gap.
bool is_dense(const LaunchShape& launch, const Affine& subscript, std::int64_t width) {
  std::vector<std::pair<std::int64_t, std::size_t>> steps;
  for (std::size_t loop = 0; loop < launch.spans.size(); ++loop) {
    if (subscript.coefficient(loop) != 0)
      steps.emplace_back(std::abs(subscript.coefficient(loop)), loop);
  }
  std::ranges::sort(steps);
  for (const auto& [step, loop] : steps) {
    if (step > width) return false;
    width += step * (launch.spans[loop].extent.min() - 1);
  }
  return true;
}

/// Whether a guard only trims the box's edge, or only picks among repeated writes of one element.
bool leaves_no_hole(const LaunchShape& launch, const Buffer& buffer,
                    const tilearray::Stream& stream, const tilearray::Guard& guard,
                    bool revisited) {
  const Interval allowed{0, guard.size - 1};
  const Interval range = value_range(guard.value, launch.loops, stream.window_size);
  if (allowed.contains(range)) return true;
  if (only_trims(launch, buffer, stream, {guard.value, allowed})) return true;
  for (std::size_t loop = 0; loop < launch.loops.size(); ++loop) {
    const std::int64_t coefficient = guard.value.coefficient(loop);
    if (coefficient != 0 && (std::abs(coefficient) != 1 || uses_loop(stream, loop))) return false;
  }
  return !revisited && guard.value.position == 0 && !range.intersect(allowed).empty();
}

/// Adds the subscripts that a store has where all loops are at 0.
void add_corners(const tilearray::Stream& stream, std::set<std::vector<std::int64_t>>& corners) {
  for (int position = 0; position < std::max(1, stream.window_size); ++position) {
    std::vector<std::int64_t> corner;
    corner.reserve(stream.subscripts.size());
    for (const Affine& subscript : stream.subscripts) {
      corner.push_back(subscript.constant + subscript.position * position);
    }
    corners.insert(corner);
  }
}

}  // namespace

bool only_trims(const LaunchShape& launch, const Buffer& buffer, const tilearray::Stream& stream,
                const Condition& condition) {
  for (std::size_t dim = 0; dim < stream.subscripts.size(); ++dim) {
    const Affine& subscript = stream.subscripts[dim];
    const Interval reached = value_range(subscript, launch.loops, stream.window_size);
    const std::optional<Interval> allowed = allowed_values(condition, subscript);
    if (allowed && allowed->contains(reached.intersect(buffer.box[dim].valid))) return true;
  }
  return false;
}

bool overwrites_box(const Blocks& blocks, const Buffer& buffer, bool revisited) {
  const LaunchShape& launch = blocks.launches[buffer.streams[0].launch];
  const tilearray::Stream& first = blocks.node(buffer.streams[0]).stream;
  if (buffer.indexed || !blocks.domain.is_subset(launch.blocks)) return false;
  // Inside a `Repeat`, one pass through the region runs only a part of the program.
  const bool is_part = blocks.repeats > 0;
  if (is_part && blocks.region->resident) return false;
  for (std::size_t loop = 0; loop < launch.loops.size(); ++loop) {
    const auto users = std::ranges::count_if(first.subscripts, [&](const Affine& subscript) {
      return subscript.coefficient(loop) != 0;
    });
    if (users > 1 || !is_constant(launch.loops[loop].extent)) return false;
  }

  std::set<std::vector<std::int64_t>> corners;
  for (StreamRef ref : buffer.streams) {
    const Node& node = blocks.node(ref);
    const bool partial = revisited || is_part;
    const bool overwrites =
        node.update == Node::Update::Overwrite || (node.update == Node::Update::Sum && !partial);
    if (node.kind != Node::Kind::Store || ref.launch != buffer.streams[0].launch ||
        node.predicated || !overwrites ||
        !std::ranges::equal(node.stream.subscripts, first.subscripts, same_coefficients)) {
      return false;
    }
    for (const tilearray::Guard& guard : node.stream.guards) {
      if (!leaves_no_hole(launch, buffer, node.stream, guard, partial)) return false;
    }
    add_corners(node.stream, corners);
  }

  std::int64_t volume = 1;
  for (std::size_t dim = 0; dim < first.subscripts.size(); ++dim) {
    Interval range;
    for (const auto& corner : corners) range = range.hull({corner[dim], corner[dim]});
    if (!is_dense(launch, first.subscripts[dim], range.size())) return false;
    volume *= range.size();
  }
  return volume == std::ssize(corners);
}

}  // namespace synapse::codegen
