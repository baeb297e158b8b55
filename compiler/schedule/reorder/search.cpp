#include "compiler/schedule/reorder/search.h"

#include <algorithm>
#include <limits>

#include "compiler/ir/access.h"
#include "compiler/ir/keys.h"
#include "compiler/ir/query.h"
#include "compiler/schedule/nests/nest_builder.h"
#include "compiler/schedule/reorder/model.h"
#include "compiler/schedule/reorder/moves.h"

// Each group of statements on a dependence cycle is a perfect nest, or else gets a serial loop,
// inside which the same question comes up again. This tries other loops for that one.
namespace synapse::loops {
namespace {

/// No other order is looked for within this factor of the ideal, or for less than so many cycles.
constexpr double kGoodEnough = 2;
constexpr double kWorthSearching = 5000;
/// The model is rough, so another order must promise to take less than this share of the time.
constexpr double kClearGain = 0.8;
/// Moves that may follow each other: a new outer loop or blocks, then one inside that.
constexpr int kMostMoves = 2;
constexpr std::size_t kLargestGroup = 8;
constexpr double kNever = std::numeric_limits<double>::infinity();

struct Plan {
  std::vector<Item> items;
  double cycles = 0;
  bool is_reordered = false;
};

/// Each method gives up, with `kNever`, once the cycles pass its budget.
class OrderSearch {
 public:
  explicit OrderSearch(const ir::Kernel& kernel)
      : kernel_(kernel), builder_(kernel, nullptr), dependences_(kernel) {}

  Plan run(int moves) const {
    if (!dependences_.are_plain()) return {.cycles = kNever};
    return distributed(make_timeline(kernel_, kernel_.order, false), moves, kNever);
  }

 private:
  Plan distributed(const Timeline& timeline, int moves, double budget) const {
    Plan all;
    for (const Timeline& group : dependences_.components(timeline)) {
      Plan own = fastest(group, moves, budget - all.cycles);
      all.cycles += own.cycles;
      if (all.cycles > budget || all.cycles == kNever) return {.cycles = kNever};
      all.is_reordered |= own.is_reordered;
      std::ranges::move(own.items, std::back_inserter(all.items));
    }
    return all;
  }

  double overhead(const Timeline& timeline) const {
    const isl::set times = busy_times(timeline.pieces, static_cast<int>(timeline.loops.size()));
    return launch_overhead(kernel_) * static_cast<double>(ir::count_points(times));
  }

  Plan in_serial_loop(Timeline group, int moves, double budget) const {
    if (!open_loop(kernel_, group) || overhead(group) > budget) return {.cycles = kNever};
    Plan plan = distributed(group, moves, budget);
    plan.items = {Item{Serial{group.loops.back(), std::move(plan.items)}}};
    return plan;
  }

  Plan as_nest(const Timeline& group) const {
    const std::optional<Nest> nest = builder_.perfect_nest(group);
    if (!nest) return {.cycles = kNever};
    return {{Item{*nest}}, likely_cycles(kernel_, *nest)};
  }

  /// A short serial loop will be laid end to end with the loops in it.
  Plan as_it_stands(const Timeline& group, int moves, double budget) const {
    if (Plan nest = as_nest(group); !nest.items.empty()) return nest;
    const std::optional<Nest> sunk = builder_.perfect_nest(group, true);
    const double at_once = sunk ? likely_cycles(kernel_, *sunk) : kNever;
    Plan serial = in_serial_loop(group, moves, at_once < budget ? kNever : budget);
    if (!serial.items.empty() && serial.cycles < kNever)
      serial.cycles = std::min(serial.cycles, at_once);
    return serial;
  }

  Plan fastest(const Timeline& group, int moves, double budget) const {
    Plan best = as_it_stands(group, 0, budget);
    double ideal = overhead(group);
    for (const Piece& piece : group.pieces)
      ideal += ideal_cycles(kernel_.statements[piece.statement], piece.time.domain());
    if (moves == 0 || ideal > budget ||
        best.cycles < std::max(kGoodEnough * ideal, kWorthSearching))
      return best;

    double to_beat = std::min(budget, kClearGain * best.cycles);
    const auto offer = [&](Plan plan, bool is_new) {
      if (plan.cycles >= to_beat || !(is_new || plan.is_reordered)) return;
      to_beat = plan.cycles;
      best = std::move(plan);
      best.is_reordered = true;
    };
    if (group.pieces.size() <= kLargestGroup) {
      if (const std::optional<Timeline> split = split_at_sources(kernel_, group))
        offer(distributed(*split, 0, to_beat), true);
      std::vector<Timeline> orders = other_outer_loops(group, dependences_);
      for (const Timeline& order : orders) {
        offer(as_nest(order), true);
        offer(in_serial_loop(order, 0, to_beat), true);
      }
      if (orders.empty()) orders.push_back(group);
      for (const Timeline& order : orders) {
        for (const Timeline& blocked : in_blocks_of_steps(kernel_, order, dependences_))
          offer(in_serial_loop(blocked, 0, to_beat), true);
      }
    }
    offer(in_serial_loop(group, moves - 1, to_beat), false);
    return best;
  }

  const ir::Kernel& kernel_;
  NestBuilder builder_;
  PieceDependences dependences_;
};

bool is_affine_throughout(const ir::Statement& statement) {
  return ir::is_affine(statement.target) &&
         std::ranges::all_of(statement.ops,
                             [](const ir::Op& op) { return ir::is_affine(op.access); });
}

Plan best_plan(const ir::Kernel& kernel, int moves) {
  if (!std::ranges::all_of(kernel.statements, is_affine_throughout)) return {.cycles = kNever};
  constexpr std::size_t kRememberedPlans = 64;
  static poly::Memo<Plan> memo(kRememberedPlans);
  return memo.find_or(poly::Key(kernel, moves), [&] { return OrderSearch(kernel).run(moves); });
}

}  // namespace

std::optional<std::vector<Item>> find_parallel_order(const ir::Kernel& kernel) {
  Plan plan = best_plan(kernel, kMostMoves);
  return plan.is_reordered ? std::optional(std::move(plan.items)) : std::nullopt;
}

double cycles_as_written(const ir::Kernel& kernel) {
  const double cycles = best_plan(kernel, 0).cycles;
  return cycles < kNever ? cycles : 0;
}

}  // namespace synapse::loops
