#include "compiler/ir/work.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <memory>

#include "compiler/ir/access.h"
#include "compiler/ir/interpreter/watcher.h"
#include "compiler/ir/query.h"

namespace synapse::ir {
namespace {

bool only_changes_width(const Statement& statement, const Op& op) {
  if (op.kind == OpKind::Bitcast) return true;
  return (op.kind == OpKind::Cast || op.kind == OpKind::UnsignedCast) &&
         is_float(op.type) == is_float(statement.ops[op.operands[0]].type);
}

/// The reads that are a product's factors, and may be padding.
std::vector<int> factor_reads(const Statement& statement, const CountedOp& counted) {
  std::vector<int> reads;
  if (!counted.is_mac) return reads;
  for (int at : statement.ops[counted.op].operands) {
    while (statement.ops[at].kind == OpKind::Cast || statement.ops[at].kind == OpKind::UnsignedCast)
      at = statement.ops[at].operands[0];
    if (statement.ops[at].kind == OpKind::Read) reads.push_back(at);
  }
  return reads;
}

class OperationLister {
 public:
  /// `counters` are the buffers that hold the counters and flags of open loops.
  OperationLister(const Statement& statement, const std::set<int>& counters)
      : statement_(statement), needs_(statement.ops.size()) {
    for (const Op& op : statement.ops)
      roles_.push_back(
          role_of(op, op.kind == OpKind::Index ||
                          (op.kind == OpKind::Read && counters.contains(op.access.buffer))));
    std::set<Outcome> guards;
    if (statement.condition) {
      need(*statement.condition, {});
      guards.insert({*statement.condition, true});
    }
    need(statement.value, guards);
    for (int at = static_cast<int>(statement.ops.size()) - 1; at >= 0; --at) pass_on(at);
    pair_products();
  }

  std::map<int, CountedOp> operations() && { return std::move(counted_); }

 private:
  enum class Role : std::uint8_t {
    Data,
    Position,  ///< An integer that moves with the loops.
    Control,   ///< A test of a position.
  };

  Role role_of(const Op& op, bool counts) const {
    const auto is = [&](Role role) { return [this, role](int at) { return roles_[at] == role; }; };
    const bool moves = std::ranges::any_of(op.operands, is(Role::Position));
    if (counts) return op.type == Type::I1 ? Role::Control : Role::Position;
    if (is_float(op.type) || op.kind == OpKind::Select) return Role::Data;
    if (op.type != Type::I1) return moves ? Role::Position : Role::Data;
    if (is_comparison(op.kind) && moves) return Role::Control;
    const auto is_neutral = [&](int at) {
      return roles_[at] == Role::Control || statement_.ops[at].kind == OpKind::Constant;
    };
    return !op.operands.empty() && std::ranges::all_of(op.operands, is_neutral) ? Role::Control
                                                                                : Role::Data;
  }

  /// An operation that is needed in two places keeps the guards that they share.
  void need(int op, const std::set<Outcome>& guards) {
    if (!needs_[op]) needs_[op] = guards;
    std::erase_if(*needs_[op], [&](const Outcome& guard) { return !guards.contains(guard); });
  }

  /// Whether a select stands for a branch: it tests a position, or keeps the element from a change.
  bool is_branch(const Op& select) const {
    const auto skips = [&](int kept, int changed) {
      return reads_own_target(statement_, select.operands[kept]) &&
             !statement_.ops[select.operands[changed]].operands.empty();
    };
    return roles_[select.operands[0]] == Role::Control || skips(1, 2) || skips(2, 1);
  }

  void pass_on(int at) {
    const Op& op = statement_.ops[at];
    if (!needs_[at] || roles_[at] == Role::Control || op.operands.empty()) return;
    const bool branches = op.kind == OpKind::Select && is_branch(op);
    for (std::size_t side = 0; side < op.operands.size(); ++side) {
      std::set<Outcome> guards = *needs_[at];
      if (branches && side > 0) guards.insert({op.operands[0], side == 1});
      need(op.operands[side], guards);
    }
    const bool joins_control = op.type == Type::I1 && std::ranges::any_of(op.operands, [&](int in) {
                                 return roles_[in] == Role::Control;
                               });
    if (branches || joins_control || only_changes_width(statement_, op)) return;
    counted_[at] = {.op = at, .guards = *needs_[at]};
  }

  void pair_products() {
    std::set<int> paired;  // The products, and their additions.
    for (const auto& [at, counted] : counted_) {
      const Op& op = statement_.ops[at];
      if (op.kind != OpKind::Add && op.kind != OpKind::Sub) continue;
      for (int operand : op.operands) {
        while (only_changes_width(statement_, statement_.ops[operand]))
          operand = statement_.ops[operand].operands[0];
        if (statement_.ops[operand].kind != OpKind::Mul || !counted_.contains(operand)) continue;
        counted_[operand].is_mac = true;
        if (!paired.contains(at) && !paired.contains(operand)) paired.insert({at, operand});
      }
    }
    for (const int at : paired) {
      if (statement_.ops[at].kind != OpKind::Mul) counted_.erase(at);
    }
    const std::optional<RunningSum> sum = find_running_sum(statement_);
    if (sum && counted_.contains(sum->addition)) counted_[sum->addition].accumulates = true;
  }

  const Statement& statement_;
  std::vector<Role> roles_;
  std::vector<std::optional<std::set<Outcome>>> needs_;  ///< The guards of each needed operation.
  std::map<int, CountedOp> counted_;
};

/// The buffers whose values reach an argument or a result as more than a subscript or a condition.
std::set<int> buffers_of_data(const Kernel& kernel) {
  std::set<int> found;
  for (int buffer = 0; buffer < std::ssize(kernel.buffers); ++buffer) {
    if (kernel.buffers[buffer].role != Buffer::Role::Temporary ||
        is_float(kernel.buffers[buffer].type))
      found.insert(buffer);
  }
  for (std::size_t known = 0; std::exchange(known, found.size()) != found.size();) {
    for (const Statement& statement : kernel.statements) {
      std::vector<bool> flows(statement.ops.size());
      flows[statement.value] = found.contains(statement.target.buffer);
      for (std::size_t at = flows.size(); at-- > 0;) {
        const Op& op = statement.ops[at];
        if (flows[at] && op.kind == OpKind::Read) found.insert(op.access.buffer);
        for (std::size_t side = op.kind == OpKind::Select ? 1 : 0; side < op.operands.size();
             ++side)
          flows[op.operands[side]] = flows[op.operands[side]] || flows[at];
      }
    }
  }
  return found;
}

/// Counts one statement's guarded operations afresh.
class GuardWatcher : public interpreter::Watcher {
 public:
  explicit GuardWatcher(const Statement& statement) : statement_(&statement) {}

  void add(CountedOp& counted) {
    counted.count = 0;
    counted_.emplace_back(&counted, factor_reads(*statement_, counted));
    for (const int read : counted_.back().second) places_[read] = {};
  }

  bool watches(int op) const override { return places_.contains(op); }
  void before_read(int op, const interpreter::Places& places, int /*count*/) override {
    places_[op] = places;
  }

  void before_write(const interpreter::Batch& batch) override {
    for (const auto& [counted, reads] : counted_) {
      std::array<bool, interpreter::kLanes> taken;
      std::fill_n(taken.begin(), batch.instances, true);
      for (const Outcome& guard : counted->guards) {
        const std::int32_t* tests = batch.values[guard.op].i32;
        for (int lane = 0; lane < batch.instances; ++lane)
          taken[lane] = taken[lane] && (tests[lane] != 0) == guard.value;
      }
      for (const int read : reads) {
        const interpreter::Places& places = places_[read];
        for (int lane = 0; lane < batch.instances; ++lane)
          taken[lane] = taken[lane] && places[lane] >= 0;
      }
      counted->count += std::count(taken.begin(), taken.begin() + batch.instances, true);
    }
  }

 private:
  const Statement* statement_;
  std::vector<std::pair<CountedOp*, std::vector<int>>> counted_;  ///< With its factors' reads.
  std::map<int, interpreter::Places> places_;  ///< Of those reads, in this batch.
};

}  // namespace

std::vector<CountedOp> list_operations(const Kernel& kernel) {
  std::vector<CountedOp> operations;
  const bool may_end = has_exits(kernel);
  const std::set<int> data = may_end ? buffers_of_data(kernel) : std::set<int>{};
  std::set<int> counters;
  for (int buffer = 0; may_end && buffer < std::ssize(kernel.buffers); ++buffer) {
    if (!data.contains(buffer) && kernel.buffers[buffer].shape.empty()) counters.insert(buffer);
  }
  for (int number = 0; number < std::ssize(kernel.statements); ++number) {
    const Statement& statement = kernel.statements[number];
    // The counters and flags of loops that data ends are loop control.
    if (may_end && !data.contains(statement.target.buffer)) continue;
    const bool is_open = may_end && open_depth(statement.domain) > 0;
    std::map<std::vector<int>, std::uint64_t> counts;  // By the reads that must not be padding.
    for (auto& [at, counted] : OperationLister(statement, counters).operations()) {
      const auto [known, is_new] = counts.try_emplace(factor_reads(statement, counted));
      if (is_new && !is_open) {
        isl::set instances = statement.domain;
        for (const int read : known->first) {
          instances = instances.intersect(
              access_relation(kernel, statement, statement.ops[read].access).domain());
        }
        known->second = count_points(instances);
      }
      counted.statement = number;
      counted.count = known->second;
      counted.is_open = is_open;
      operations.push_back(std::move(counted));
    }
  }
  return operations;
}

void count_as_taken(const Kernel& kernel, std::span<const TensorView> buffers,
                    std::span<CountedOp> operations, const std::function<void()>& poll) {
  std::map<int, std::unique_ptr<GuardWatcher>> guarded;
  for (CountedOp& counted : operations) {
    if (!counted.depends_on_data()) continue;
    std::unique_ptr<GuardWatcher>& watcher = guarded[counted.statement];
    if (!watcher) watcher = std::make_unique<GuardWatcher>(kernel.statements[counted.statement]);
    watcher->add(counted);
  }
  std::vector<std::unique_ptr<interpreter::Watcher>> watchers(kernel.statements.size());
  for (auto& [statement, watcher] : guarded) watchers[statement] = std::move(watcher);
  interpreter::evaluate_watched(kernel, buffers, watchers, poll);
  for (CountedOp& counted : operations) {
    counted.guards.clear();
    counted.is_open = false;
  }
}

}  // namespace synapse::ir
