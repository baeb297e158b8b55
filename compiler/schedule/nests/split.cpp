#include "compiler/schedule/nests/split.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "compiler/ir/query.h"
#include "compiler/schedule/nests/accumulation.h"
#include "compiler/schedule/nests/components.h"
#include "compiler/schedule/nests/nest_builder.h"
#include "support/error.h"

namespace synapse::loops {
namespace {

class Splitter {
 public:
  Splitter(const NestBuilder& builder, const SplitTarget* target)
      : builder_(builder), kernel_(builder.kernel()), target_(target), dependences_(kernel_) {}

  std::vector<Item> split(const Timeline& timeline) const {
    std::vector<Item> items;
    std::optional<Timeline> last_nest;
    for (const Timeline& component : dependences_.components(timeline)) {
      if (std::optional<HostPart> part = builder_.host_part(component)) {
        items.push_back({*part});
        last_nest.reset();
      } else if (std::optional<Nest> fused = fuse(last_nest, component)) {
        items.back() = {*fused};
      } else {
        items.push_back(place(component));
        last_nest = component;
      }
    }
    return items;
  }

 private:
  /// Whether the two pieces run in step and share data only within an iteration, so that one nest
  /// saves a pass over memory and adds no recurrence.
  bool runs_in_step(const Piece& first, const Piece& second, int outer, int depth) const {
    const isl::map together = same_iteration(first, second, depth);
    if (!together.domain().is_equal(first.time.domain()) ||
        !together.range().is_equal(second.time.domain())) {
      return false;
    }
    const std::optional<isl::map> pairs = dependences_.between(first, second, outer);
    return !pairs || pairs->is_subset(together);
  }

  /// A statement that depends on itself is better alone: it may be a contraction or absorb a fill.
  bool gains_from_fusion(Timeline both, std::size_t earlier_pieces) const {
    const int outer = static_cast<int>(both.loops.size());
    std::set<int> buffers;
    bool shares = false;
    for (std::size_t at = 0; at < both.pieces.size(); ++at) {
      const Piece& piece = both.pieces[at];
      if (dependences_.between(piece, piece, outer)) return false;
      const ir::Statement& statement = kernel_.statements[piece.statement];
      std::vector<ir::Access> accesses = needed_reads(statement, std::nullopt);
      accesses.push_back(statement.target);
      for (const ir::Access& access : accesses) {
        if (at < earlier_pieces) buffers.insert(access.buffer);
        if (at >= earlier_pieces && buffers.contains(access.buffer)) shares = true;
      }
    }
    if (!shares) return false;
    while (open_loop(kernel_, both)) {
    }
    for (const Piece& first : both.pieces | std::views::take(earlier_pieces)) {
      for (const Piece& second : both.pieces | std::views::drop(earlier_pieces)) {
        if (!runs_in_step(first, second, outer, static_cast<int>(both.loops.size()))) return false;
      }
    }
    return true;
  }

  std::optional<int> phase_of(int buffer) const {
    if (target_ == nullptr || !target_->phases.contains(buffer)) return std::nullopt;
    return target_->phases.at(buffer);
  }

  std::optional<int> phase_of(const Piece& piece) const {
    return phase_of(kernel_.statements[piece.statement].target.buffer);
  }

  /// Whether the nest takes a value from a phase that it holds itself, which would undo the cut.
  bool joins_phases(const Nest& nest) const {
    std::set<int> read;
    for (const ir::Statement& statement : nest.statements) {
      for (const ir::Op& op : statement.ops) {
        if (op.kind == ir::OpKind::Read && phase_of(op.access.buffer))
          read.insert(op.access.buffer);
      }
    }
    return std::ranges::any_of(nest.statements, [&](const ir::Statement& statement) {
      return read.contains(statement.target.buffer);
    });
  }

  /// One nest of both, where that pays; it joins `earlier`.
  std::optional<Nest> fuse(std::optional<Timeline>& earlier, const Timeline& later) const {
    if (!earlier || target_ == nullptr) return std::nullopt;
    Timeline both = *earlier;
    both.pieces.insert(both.pieces.end(), later.pieces.begin(), later.pieces.end());
    const std::optional<int> phase = phase_of(both.pieces[0]);
    const bool is_one_phase = phase && std::ranges::all_of(both.pieces, [&](const Piece& piece) {
                                return phase_of(piece) == phase;
                              });
    // Within one iteration of the sequencer's loops, a launch saved is all that matters.
    const bool is_straight = std::ranges::all_of(both.pieces, [&](const Piece& piece) {
      return indices_of(piece, static_cast<int>(both.loops.size())).is_injective();
    });
    if (!is_one_phase && !(is_straight && is_irregular_) &&
        !gains_from_fusion(both, earlier->pieces.size()))
      return std::nullopt;
    std::optional<Nest> nest = builder_.perfect_nest(both);
    if (!nest || joins_phases(*nest) || !(is_one_phase || target_->comfortable_ii(*nest)))
      return std::nullopt;
    earlier = both;
    return nest;
  }

  Item place(const Timeline& component) const {
    const std::optional<Nest> nest = builder_.perfect_nest(component);
    if (nest && !joins_phases(*nest)) return {*nest};
    Timeline inside = component;
    if (!open_loop(kernel_, inside)) {
      throw InternalError("the schedule of {} breaks a dependence", kernel_.name);
    }
    Item serial{Serial{inside.loops.back(), split(inside)}};
    const std::optional<Nest> sunk =
        target_ ? builder_.perfect_nest(component, true) : std::nullopt;
    const std::optional<int> ii =
        sunk && !joins_phases(*sunk) ? target_->comfortable_ii(*sunk) : std::nullopt;
    if (ii && *ii * trip_count(sunk->loops, sunk->shared) <
                  serial_cycles(serial, sunk->shared, target_->arch.main_memory())) {
      return {*sunk};
    }
    return serial;
  }

  const NestBuilder& builder_;
  const ir::Kernel& kernel_;
  const SplitTarget* target_;
  PieceDependences dependences_;
  bool is_irregular_ = ir::has_exits(kernel_);
};

}  // namespace

std::vector<Item> split_by_dependences(const ir::Kernel& kernel, const SplitTarget* target) {
  const NestBuilder builder(kernel, target ? &target->arch : nullptr);
  return builder.finish(Splitter(builder, target).split(builder.timeline(kernel.order)));
}

double serial_cycles(const Item& item, int shared, const arch::MainMemory& memory) {
  constexpr double kSwitchCycles = 50;  // To drain one program, and to load and start the next.
  constexpr double kUsualUnroll = 2;
  if (const auto* nest = std::get_if<Nest>(&item.content)) {
    const double each = trip_count(nest->loops, nest->shared);
    const double launch = memory.latency + kSwitchCycles + each / kUsualUnroll;
    return launch * trip_count(nest->loops, shared) / each;
  }
  double sum = 0;
  for (const Item& inner : std::get<Serial>(item.content).body) {
    sum += serial_cycles(inner, shared, memory);
  }
  return sum;
}

}  // namespace synapse::loops
