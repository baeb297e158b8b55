#include "compiler/backend/array/sharing.h"

#include <algorithm>
#include <numeric>

#include "compiler/backend/array/iterations.h"
#include "compiler/backend/array/streams.h"
#include "compiler/tilearray/overlap.h"

namespace synapse::codegen {
namespace {

using tilearray::Affine;
using tilearray::Node;
using tilearray::Program;
using StreamGroup = std::vector<int>;

/// A written tensor of at most this part of the scratchpad is cheaper in one buffer.
constexpr int kSmallShare = 16;

/// Neighbours in a stencil share a buffer; streams far apart would make it mostly gaps.
bool moves_with(const tilearray::Stream& a, const tilearray::Stream& b) {
  constexpr std::int64_t kNear = 256;
  return a.tensor == b.tensor &&
         std::ranges::equal(a.subscripts, b.subscripts, [](const Affine& x, const Affine& y) {
           return same_coefficients(x, y) && std::abs(x.constant - y.constant) <= kNear;
         });
}

std::vector<StreamGroup> neighbourhoods(const Program& program) {
  std::vector<StreamGroup> groups;
  for (int id = 0; id < std::ssize(program.nodes); ++id) {
    if (!accesses_memory(program.nodes[id])) continue;
    auto group = std::ranges::find_if(groups, [&](const StreamGroup& members) {
      return moves_with(program.nodes[members[0]].stream, program.nodes[id].stream);
    });
    if (group == groups.end()) group = groups.emplace(group);
    group->push_back(id);
  }
  return groups;
}

/// The iterations that a box spans: a loop that is triangular within a launch counts at its widest.
isl::set spanned_iterations(std::vector<tilearray::Loop> loops, int shared) {
  for (std::size_t loop = loops.size(); loop-- > 0;) {
    for (std::size_t outer = shared; outer < loop; ++outer) {
      if (loops[loop].extent.coefficient(outer) == 0) continue;
      loops[loop].extent = {value_range(loops[loop].extent, loops).high};
    }
  }
  return bind_shared(iteration_domain(kIterationTuple, loops), shared);
}

void include(std::optional<isl::map>& all, const isl::map& more) {
  all = all ? all->unite(more).coalesce() : more;
}

class Sharing {
 public:
  Sharing(const Program& program, int shared, const arch::Architecture& arch)
      : program_(program),
        shared_(shared),
        capacity_(std::int64_t{arch.banks()} * arch.bank_rows()) {}

  bool must_share(const StreamGroup& a, const StreamGroup& b) const {
    const int tensor = program_.nodes[a[0]].stream.tensor;
    if (tensor != program_.nodes[b[0]].stream.tensor) return false;
    bool written = false;
    bool windowed = false;
    bool indexed = false;
    for (const Node& node : program_.nodes) {
      if (!accesses_memory(node) || node.stream.tensor != tensor) continue;
      if (is_indexed(node) && (node.stream.subscripts.empty() || !index_reach(program_, node)[0]))
        return true;
      indexed |= is_indexed(node);
      written |= node.kind == Node::Kind::Store;
      windowed |= node.stream.window != tilearray::Stream::Window::All;
    }
    if (!written) return false;
    return windowed || indexed ||
           ir::element_count(program_.tensors[tensor].shape) <= capacity_ / kSmallShare ||
           write_boxes_meet(a, b) || (may_meet(a, b) && (feeds(a, b) || feeds(b, a)));
  }

 private:
  bool is_store(int id) const { return program_.nodes[id].kind == Node::Kind::Store; }

  bool may_meet(const StreamGroup& a, const StreamGroup& b) const {
    return std::ranges::any_of(a, [&](int first) {
      return std::ranges::any_of(b, [&](int second) {
        return is_store(first) != is_store(second) &&
               !never_meet(program_.nodes[first].stream, program_.nodes[second].stream,
                           program_.loops, shared_);
      });
    });
  }

  /// From the iterations in which the stream runs to its elements.
  isl::map elements(int id) const {
    const Node& node = program_.nodes[id];
    isl::set active = bind_shared(iteration_domain(kIterationTuple, program_.loops), shared_);
    const isl::space space = active.space();
    const isl::pw_aff zero = space.zero_aff_on_domain();
    for (const Condition& condition : conditions(program_, node, program_.loops)) {
      const isl::pw_aff value = to_isl(condition.value, space);
      active = active.intersect(value.ge_set(zero.add_constant(condition.allowed.low)))
                   .intersect(value.le_set(zero.add_constant(condition.allowed.high)));
    }
    isl::map result = isl::manage(isl_map_from_domain(active.release()));
    for (const Affine& subscript : node.stream.subscripts) {
      result = isl::manage(isl_map_flat_range_product(result.release(),
                                                      to_isl(subscript, space).as_map().release()));
    }
    return result;
  }

  /// Whether a load of `to` reads what a store of `from` wrote earlier.
  bool feeds(const StreamGroup& from, const StreamGroup& to) const {
    std::optional<isl::map> writes;
    std::optional<isl::map> reads;
    for (int id = 0; id < std::ssize(program_.nodes); ++id) {
      if (std::ranges::count(is_store(id) ? from : to, id) == 0) continue;
      const isl::map touched = elements(id);
      if (!is_store(id) && writes && !writes->is_disjoint(touched)) return true;
      include(is_store(id) ? writes : reads, touched);
    }
    if (!writes || !reads) return false;
    const isl::map later = isl::manage(isl_map_lex_lt(writes->space().domain().release()));
    return !writes->apply_range(reads->reverse()).is_disjoint(later);
  }

  /// A whole box goes back to main memory, with the elements that its own stores leave alone.
  bool write_boxes_meet(const StreamGroup& a, const StreamGroup& b) const {
    const auto stores = [&](int id) { return is_store(id); };
    if (std::ranges::none_of(a, stores) || std::ranges::none_of(b, stores)) return false;
    const isl::set spanned = spanned_iterations(program_.loops, shared_);
    for (std::size_t dim = 0; dim < program_.nodes[a[0]].stream.subscripts.size(); ++dim) {
      const auto written = [&](const StreamGroup& group) {
        std::optional<isl::map> values;
        for (int id : group) {
          if (!is_store(id)) continue;
          include(values,
                  to_isl(program_.nodes[id].stream.subscripts[dim], spanned.space()).as_map());
        }
        return spanned.apply(*values);
      };
      const auto precedes = [](const isl::set& low, const isl::set& high) {
        return isl::manage(isl_set_lex_ge_set(low.copy(), high.copy())).is_empty();
      };
      const isl::set first = written(a);
      const isl::set second = written(b);
      if (precedes(first, second) || precedes(second, first)) return false;
    }
    return true;
  }

  const Program& program_;
  int shared_;
  std::int64_t capacity_;
};

/// Joins the first two groups that must share, and returns whether there were any.
bool join_two(std::vector<StreamGroup>& groups, const Sharing& sharing) {
  for (auto second = groups.begin(); second != groups.end(); ++second) {
    for (auto first = groups.begin(); first != second; ++first) {
      if (!sharing.must_share(*first, *second)) continue;
      first->insert(first->end(), second->begin(), second->end());
      std::ranges::sort(*first);
      groups.erase(second);
      return true;
    }
  }
  return false;
}

}  // namespace

Affine Spacing::packed(Affine subscript) const {
  subscript.constant = (subscript.constant - first) / step;
  subscript.position /= step;
  for (std::int64_t& coefficient : subscript.coefficients) coefficient /= step;
  return subscript;
}

std::vector<Spacing> spacings(const std::vector<ProgramStream>& streams,
                              const arch::MainMemory& memory) {
  const auto node = [](ProgramStream ref) -> const Node& { return ref.program->nodes[ref.node]; };
  const tilearray::Tensor& tensor = streams[0].program->tensors[node(streams[0]).stream.tensor];
  std::vector<Spacing> found(tensor.shape.size());
  const auto is_plain_load = [&](ProgramStream ref) {
    return node(ref).kind == Node::Kind::Load && !is_indexed(node(ref));
  };
  if (tensor.bundling || !std::ranges::all_of(streams, is_plain_load)) return found;
  std::int64_t bytes = ir::byte_size(tensor.type);
  for (std::size_t dim = found.size(); dim-- > 0; bytes *= tensor.shape[dim]) {
    const std::int64_t offset = node(streams[0]).stream.subscripts[dim].constant;
    std::int64_t step = 0;
    for (ProgramStream ref : streams) {
      const Affine& subscript = node(ref).stream.subscripts[dim];
      step = std::gcd(step, std::gcd(subscript.constant - offset, subscript.position));
      for (std::size_t loop = 0; loop < subscript.coefficients.size(); ++loop) {
        if (ref.program->loops[loop].extent != Affine{1})
          step = std::gcd(step, subscript.coefficients[loop]);
      }
    }
    if (step > 1 && step * bytes > memory.bytes_per_cycle)
      found[dim] = {step, (offset % step + step) % step};
  }
  return found;
}

std::vector<std::vector<int>> group_streams(const Program& program, int shared,
                                            const arch::Architecture& arch) {
  std::vector<StreamGroup> groups = neighbourhoods(program);
  const Sharing sharing(program, shared, arch);
  while (join_two(groups, sharing)) {
  }
  return groups;
}

}  // namespace synapse::codegen
