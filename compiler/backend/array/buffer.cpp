#include "compiler/backend/array/buffer.h"

#include <isl/aff.h>

#include <algorithm>

#include "compiler/backend/array/sharing.h"
#include "compiler/tilearray/keys.h"

namespace synapse::codegen {
namespace {

using tilearray::Affine;
using tilearray::Node;

constexpr std::size_t kRememberedBuffers = 1 << 12;

isl::pw_aff constant_on(const isl::set& domain, std::int64_t value) {
  return domain.pw_aff_on_domain(value);
}

/// Subscripts with the same coefficients in one launch, which differ only by these offsets.
struct Family {
  int launch = 0;
  Affine subscript;
  Interval offsets;
};

/// The least (`sign` -1) or greatest (+1) subscript of a family in each block.
isl::pw_aff extreme(const LaunchShape& launch, const Family& family, int sign) {
  isl::pw_aff sum = constant_on(launch.blocks, sign < 0 ? family.offsets.low : family.offsets.high);
  for (std::size_t loop = 0; loop < launch.spans.size(); ++loop) {
    const std::int64_t coefficient = family.subscript.coefficient(loop);
    if (coefficient == 0) continue;
    const Span& span = launch.spans[loop];
    isl::pw_aff index = span.lower.function();
    if (coefficient * sign > 0) index = index.add(span.extent.function()).add_constant(-1);
    sum = sum.add(index.scale(coefficient));
  }
  return sum;
}

/// The values of a subscript for which its stream is active.
Interval valid_subscripts(const LaunchShape& launch, const Node& node, std::size_t dim) {
  const Affine& subscript = node.stream.subscripts[dim];
  Interval valid = value_range(subscript, launch.loops, node.stream.window_size);
  for (const Condition& condition : conditions(launch.program(), node, launch.loops)) {
    valid = valid.intersect(allowed_values(condition, subscript).value_or(valid));
  }
  return valid;
}

Edge fixed_edge(const Blocks& blocks, Interval held, Interval valid) {
  return {Formula(constant_on(blocks.domain, held.low)),
          Formula(constant_on(blocks.domain, std::max(held.low, held.high))), valid};
}

/// `within` is the edge of the buffer's box, where `streams` are only some of its streams.
Edge find_edge(const Blocks& blocks, std::span<const StreamRef> streams, std::size_t dim,
               bool margin, const Edge* within) {
  std::vector<Family> families;
  Interval valid;
  Interval reached;
  for (StreamRef ref : streams) {
    const Node& node = blocks.node(ref);
    const Affine& subscript = node.stream.subscripts[dim];
    const tilearray::Program& program = blocks.launches[ref.launch].program();
    const Interval whole{0, program.tensors[node.stream.tensor].shape[dim] - 1};
    const std::int64_t reach = *index_reach(program, node)[dim];
    if (const Interval own = valid_subscripts(blocks.launches[ref.launch], node, dim); !own.empty())
      valid = valid.hull(whole.intersect({own.low, own.high + reach}));
    reached = reached.hull(
        value_range(subscript, blocks.launches[ref.launch].loops, node.stream.window_size));
    auto family = std::ranges::find_if(families, [&](const Family& other) {
      return other.launch == ref.launch && same_coefficients(other.subscript, subscript);
    });
    if (family == families.end()) family = families.insert(family, {ref.launch, subscript});
    const Interval own = offsets(subscript, node.stream.window_size);
    family->offsets = family->offsets.hull({own.low, own.high + reach});
  }
  const Interval held = margin ? reached : valid;
  if (blocks.region->resident || valid.empty()) return fixed_edge(blocks, held, valid);

  isl::pw_aff lower;
  isl::pw_aff upper;
  for (const Family& family : families) {
    isl::pw_aff least = extreme(blocks.launches[family.launch], family, -1);
    isl::pw_aff greatest = extreme(blocks.launches[family.launch], family, 1);
    lower = lower.is_null() ? least
                            : isl::manage(isl_pw_aff_union_min(lower.release(), least.release()));
    upper = upper.is_null()
                ? greatest
                : isl::manage(isl_pw_aff_union_max(upper.release(), greatest.release()));
  }
  // A box must exist in every block, also where its launch is skipped.
  if (!blocks.domain.is_subset(lower.domain())) {
    return within != nullptr ? *within : fixed_edge(blocks, held, valid);
  }
  Edge edge{Formula(lower), Formula(upper), valid};
  if (edge.lower.is_constant() && edge.upper.is_constant()) {
    return fixed_edge(blocks, held.intersect({edge.lower.min(), edge.upper.max()}), valid);
  }
  return edge;
}

Box find_box(const Blocks& blocks, const Buffer& buffer, std::span<const StreamRef> streams) {
  Box box;
  const ir::Shape& shape = buffer.tensor.shape;
  for (std::size_t dim = 0; dim < shape.size(); ++dim) {
    const Interval whole{0, shape[dim] - 1};
    const bool held_whole = std::ranges::any_of(streams, [&](StreamRef ref) {
      return !index_reach(blocks.launches[ref.launch].program(), blocks.node(ref))[dim];
    });
    box.push_back(held_whole ? fixed_edge(blocks, whole, whole)
                             : find_edge(blocks, streams, dim, buffer.has_margin,
                                         buffer.box.empty() ? nullptr : &buffer.box[dim]));
  }
  return box;
}

void leave_out_gaps(Buffer& buffer) {
  for (std::size_t dim = 0; dim < buffer.box.size(); ++dim) {
    const auto [step, first] = buffer.spacings[dim];
    if (step == 1) continue;
    Edge& edge = buffer.box[dim];
    edge = {Formula(edge.lower.function().add_constant(-first).scale_down(step)),
            Formula(edge.upper.function().add_constant(-first).scale_down(step)),
            {ceil_div(edge.valid.low - first, step), (edge.valid.high - first + step) / step - 1}};
  }
}

bool is_same_view(const tilearray::Tensor& a, const tilearray::Tensor& b) {
  return a.shape == b.shape && a.bundling == b.bundling;
}

/// Launches share the buffer of a tensor that any of them writes.
OrRefusal<std::vector<Buffer>> share_buffers(const Blocks& blocks, const arch::Architecture& arch) {
  const bool several = blocks.launches.size() > 1 || blocks.region->resident;
  std::set<std::string> written;
  for (const LaunchShape& launch : blocks.launches) {
    for (const Node& node : launch.program().nodes) {
      if (several && node.kind == Node::Kind::Store)
        written.insert(launch.program().tensors[node.stream.tensor].name);
    }
  }
  std::vector<Buffer> buffers;
  for (int launch = 0; launch < std::ssize(blocks.launches); ++launch) {
    const tilearray::Program& program = blocks.launches[launch].program();
    for (const std::vector<int>& group : group_streams(program, blocks.repeats, arch)) {
      const tilearray::Tensor& tensor = program.tensors[program.nodes[group[0]].stream.tensor];
      auto buffer = std::ranges::find_if(buffers, [&](const Buffer& other) {
        return other.tensor.name == tensor.name &&
               (written.contains(tensor.name) ||
                (blocks.region->resident && is_same_view(other.tensor, tensor)));
      });
      if (buffer == buffers.end()) buffer = buffers.insert(buffer, {tensor});
      if (!is_same_view(buffer->tensor, tensor)) {
        return refuse("{} is written and read in two shapes within one block", tensor.name);
      }
      for (int node : group) {
        buffer->streams.push_back({launch, node});
        buffer->indexed |= is_indexed(program.nodes[node]);
      }
    }
  }
  return buffers;
}

/// By index: whether the box depends on it. A bound may well mention an index and not depend on it.
std::vector<bool> find_dependence(const Blocks& blocks, const Buffer& buffer) {
  std::vector<isl::set> graphs;
  std::set<const isl_pw_aff*> seen;  // The two boxes are often copies of one.
  for (const Box* box : {&buffer.box, &buffer.write_box}) {
    for (const Edge& edge : *box) {
      for (const Formula* bound : {&edge.lower, &edge.upper}) {
        if (!bound->is_constant() && seen.insert(bound->function().get()).second)
          graphs.push_back(bound->function().as_set());
      }
    }
  }
  std::vector<bool> depends(blocks.counts.size());
  for (std::size_t at = depends.size(); at-- > 0;) {
    std::vector<isl::set> without;
    for (auto graph = graphs.begin(); graph != graphs.end() && !depends[at]; ++graph) {
      without.push_back(graph->project_out_param(blocks.region->indices[at]));
      depends[at] = !without.back().is_singleton();
    }
    if (!depends[at]) graphs = without;
  }
  return depends;
}

/// Fills in `moves_with` and `visits`, and returns whether an outer loop brings a box back.
bool find_motion(const Blocks& blocks, Buffer& buffer) {
  const std::vector<bool> depends = find_dependence(blocks, buffer);
  bool repeats = false;
  bool revisited = false;
  double blocks_so_far = 1;
  for (int at = 0; at < std::ssize(blocks.counts); ++at) {
    if (blocks.counts[at] == 1) continue;
    blocks_so_far *= static_cast<double>(blocks.counts[at]);
    if (depends[at]) {
      buffer.moves_with.push_back(at);
      buffer.visits = blocks_so_far;
      revisited = repeats;
    } else {
      repeats = true;
    }
  }
  return revisited;
}

/// Whether the first launch that uses the buffer sets all of it, for itself and for the later ones.
bool begins_by_overwriting(const Blocks& blocks, const Buffer& buffer, bool revisited) {
  Buffer first = buffer;
  std::erase_if(first.streams,
                [&](StreamRef ref) { return ref.launch != buffer.streams[0].launch; });
  if (first.streams.size() == buffer.streams.size())
    return overwrites_box(blocks, buffer, revisited);
  // A sum would have to be finished before the next launch reads it.
  const auto overwrites = [&](StreamRef ref) {
    return blocks.node(ref).update == Node::Update::Overwrite;
  };
  if (blocks.region->resident || !std::ranges::all_of(first.streams, overwrites) ||
      !overwrites_box(blocks, first, revisited))
    return false;
  const auto is_same = [](const Edge& a, const Edge& b) {
    return a.valid.contains(b.valid) && a.lower.function().ne_set(b.lower.function()).is_empty() &&
           a.upper.function().ne_set(b.upper.function()).is_empty();
  };
  return std::ranges::equal(find_box(blocks, first, first.streams), buffer.box, is_same);
}

OrRefusal<Buffer> with_boxes(const Blocks& blocks, Buffer buffer) {
  std::vector<StreamRef> stores;
  std::ranges::copy_if(buffer.streams, std::back_inserter(stores),
                       [&](StreamRef ref) { return blocks.node(ref).kind == Node::Kind::Store; });
  const bool local = blocks.region->local.contains(buffer.tensor.name);
  buffer.has_margin = !buffer.indexed && std::ranges::all_of(buffer.streams, [&](StreamRef ref) {
    const Node& node = blocks.node(ref);
    return node.kind == Node::Kind::Store && node.stream.window != tilearray::Stream::Window::All;
  });
  buffer.box = find_box(blocks, buffer, buffer.streams);
  leave_out_gaps(buffer);
  buffer.stored =
      !stores.empty() && !local && !blocks.region->discarded.contains(buffer.tensor.name);
  if (buffer.stored) {
    buffer.write_box =
        stores.size() == buffer.streams.size() ? buffer.box : find_box(blocks, buffer, stores);
  }
  for (const Edge& edge : buffer.box) {
    buffer.size.push_back(Formula(edge.upper.function().sub(edge.lower.function())).max() + 1);
  }
  const bool revisited = find_motion(blocks, buffer);
  if (revisited && buffer.tensor.seed)
    return refuse("a block of {} would start from its seed twice", buffer.tensor.name);
  buffer.loaded = !local && !(buffer.stored && begins_by_overwriting(blocks, buffer, revisited));
  return buffer;
}

/// This and the next: all that `with_boxes` reads.
poly::Key key_of(const Blocks& blocks) {
  const Region& region = *blocks.region;
  poly::Key key(blocks.domain, blocks.counts, blocks.repeats, region.indices, region.resident,
                region.local, region.discarded, blocks.launches.size());
  for (const LaunchShape& launch : blocks.launches)
    key.add(std::tie(launch.blocks, launch.spans, launch.loops));
  return key;
}

poly::Key key_of(const Blocks& blocks, const poly::Key& shapes, const Buffer& buffer) {
  const tilearray::Tensor& tensor = buffer.tensor;
  poly::Key key(shapes, tensor.name, tensor.shape, tensor.seed.has_value(), buffer.indexed);
  for (const auto& [step, first] : buffer.spacings) key.add(std::tie(step, first));
  for (const StreamRef ref : buffer.streams) {
    const Node& node = blocks.node(ref);
    key.add(std::tie(ref.launch, ref.node, node.kind, node.stream, node.update, node.predicated));
    if (buffer.indexed) key.add(index_reach(blocks.launches[ref.launch].program(), node));
  }
  return key;
}

}  // namespace

OrRefusal<std::vector<Buffer>> try_find_buffers(const Blocks& blocks,
                                                const arch::Architecture& arch) {
  OrRefusal<std::vector<Buffer>> buffers = share_buffers(blocks, arch);
  if (!buffers) return buffers;
  static poly::Memo<OrRefusal<Buffer>> memo(kRememberedBuffers);
  const poly::Key shapes = key_of(blocks);
  for (Buffer& buffer : *buffers) {
    std::vector<ProgramStream> streams;
    streams.reserve(buffer.streams.size());
    for (StreamRef ref : buffer.streams)
      streams.push_back({&blocks.launches[ref.launch].program(), ref.node});
    buffer.spacings = spacings(streams, arch.main_memory());
    OrRefusal<Buffer> boxed =
        memo.find_or(key_of(blocks, shapes, buffer), [&] { return with_boxes(blocks, buffer); });
    if (!boxed) return pass_on(boxed);
    boxed->tensor = std::move(buffer.tensor);
    buffer = *std::move(boxed);
  }
  return buffers;
}

}  // namespace synapse::codegen
