#include "compiler/passes/expand.h"

#include <algorithm>
#include <span>

#include "compiler/ir/query.h"
#include "compiler/passes/cut.h"
#include "compiler/passes/expansion/rules.h"
#include "compiler/passes/forms.h"
#include "compiler/passes/helpers.h"
#include "compiler/schedule/nests/host_reasons.h"
#include "compiler/tilearray/opcodes.h"

namespace synapse::compiler {
namespace {

constexpr int kMostPhases = 16;
constexpr int kSmallestPhase = 6;
/// Beyond this the mapper is slow, whatever the array.
constexpr int kLargestPhase = 256;
/// Of each temporary between two phases.
constexpr double kMostElements = 0x1p26;

/// Applies the expansion once to each statement that needs the host, and adds it to `expanded`.
/// Storing a pair of words may leave the readers of its buffer in such need, so it looks again.
void expand_where_needed(ir::Kernel& kernel, ir::Statement (*expand)(const ir::Statement&),
                         std::set<int>& expanded) {
  std::vector<bool> is_settled;
  for (const ir::Statement& statement : kernel.statements)
    is_settled.push_back(ir::uses_f64(statement));
  for (bool changed = true; changed;) {
    changed = false;
    const std::vector<std::string> reasons = loops::host_reasons(kernel);
    for (int at = 0; at < std::ssize(reasons); ++at) {
      if (reasons[at].empty() || is_settled[at]) continue;
      kernel.statements[at] = without_repeats(expand(kernel.statements[at]));
      is_settled[at] = changed = true;
      expanded.insert(at);
    }
  }
}

/// The search would find this out too, but only after it had tried every way to cut the statement.
std::optional<Refusal> missing_operation(const ir::Statement& statement,
                                         const arch::Architecture& arch) {
  for (const ir::Op& op : statement.ops) {
    // Lowering spells the i64 that is left in its own ways.
    if (op.type == ir::Type::I64) continue;
    const arch::Opcode opcode = tilearray::opcode_for(statement, op);
    if (!arch.has(opcode))
      return Refusal{fmt::format("no tile can do {}", arch::operation(opcode).name)};
  }
  return std::nullopt;
}

}  // namespace

Expansion::Expansion(Function source, const arch::Architecture& arch, bool may_cut)
    : source_(std::move(source)), may_cut_(may_cut) {
  // Constants take further control words, and the mapper needs some to spare for its routes.
  const int room = std::clamp(static_cast<int>(arch.tiles().size()) * arch.control_words() * 2 / 5,
                              kSmallestPhase, kLargestPhase);
  for (int part = 0; part < std::ssize(source_.parts); ++part) {
    if (!std::holds_alternative<ir::Kernel>(source_.parts[part])) continue;
    ir::Kernel kernel = std::get<ir::Kernel>(source_.parts[part]);
    std::set<int> expanded;
    expand_where_needed(kernel, expansion::expand_functions, expanded);
    if (arch.has(arch::Opcode::Scale))
      expand_where_needed(kernel, expansion::use_scale_unit, expanded);
    expand_where_needed(kernel, expansion::expand_wide_integers, expanded);
    for (const int position : expanded) {
      const int size = size_on_array(kernel.statements[position]);
      Plan& plan = plans_.emplace_back(Plan{part, position, kernel.statements[position]});
      plan.phases = std::max(1, (size + room - 1) / room);
      plan.first_refusal = missing_operation(plan.expanded, arch);
      if (!plan.first_refusal && plan.phases > 1 && !can_cut(plan))
        plan.first_refusal = {
            fmt::format("it has {} operations, and a program has room for {}", size, room)};
      plan.is_taken_back = plan.first_refusal.has_value();
    }
    // Any other statement may be too large too. It stays whole unless it is refused.
    const std::vector<std::string> reasons = loops::host_reasons(kernel);
    for (int position = 0; position < std::ssize(reasons); ++position) {
      const ir::Statement& statement = kernel.statements[position];
      if (!expanded.contains(position) && reasons[position].empty() &&
          (std::ranges::any_of(statement.ops, rounds_to_narrow_float) ||
           (size_on_array(statement) > 2 * kSmallestPhase && !missing_operation(statement, arch))))
        plans_.push_back({part, position, statement});
    }
  }
  follow_plans();
}

bool Expansion::is_phase(int part, const std::string& statement) const {
  const Plan* plan = find(part, statement);
  return plan != nullptr && plan->statements.size() > 1;
}

std::optional<Refusal> Expansion::refusal(int part, const std::string& statement) const {
  const Plan* plan = find(part, statement);
  return plan != nullptr && plan->is_taken_back ? plan->first_refusal : std::nullopt;
}

bool Expansion::retreat(int part, const std::set<std::string>& statements, const Refusal& why) {
  const auto phase_size = [](const Plan& plan) {
    return size_on_array(plan.expanded) / plan.phases;
  };
  Plan* largest = nullptr;
  for (Plan& plan : plans_) {
    const bool is_refused =
        plan.part == part && !plan.is_taken_back &&
        std::ranges::find_first_of(plan.statements, statements) != plan.statements.end();
    if (is_refused && (largest == nullptr || phase_size(plan) > phase_size(*largest)))
      largest = &plan;
  }
  if (largest == nullptr) return false;
  if (!largest->first_refusal) largest->first_refusal = why;
  const bool is_fine_already = phase_size(*largest) <= kSmallestPhase;
  largest->phases *= 2;
  largest->is_taken_back = is_fine_already || !can_cut(*largest);
  follow_plans();
  return true;
}

bool Expansion::can_cut(const Plan& plan) const {
  return may_cut_ && plan.phases <= kMostPhases &&
         closed_size(plan.expanded.domain) <= kMostElements;
}

const Expansion::Plan* Expansion::find(int part, const std::string& statement) const {
  const auto found = std::ranges::find_if(plans_, [&](const Plan& plan) {
    return plan.part == part && plan.statements.contains(statement);
  });
  return found == plans_.end() ? nullptr : &*found;
}

void Expansion::follow_plans() {
  function_ = source_;
  phases_.assign(source_.parts.size(), {});
  for (Plan& plan : plans_) {
    plan.statements = {plan.expanded.name};
    if (plan.is_taken_back) continue;
    auto& kernel = std::get<ir::Kernel>(function_.parts[plan.part]);
    kernel.statements[plan.position] = plan.expanded;
    if (plan.phases == 1) continue;
    const std::size_t known = kernel.statements.size();
    const std::string prefix = unused_prefix(function_, kernel, plan.expanded.name + "_");
    for (const auto& [buffer, phase] : cut_statement(kernel, plan.position, plan.phases, prefix))
      phases_[plan.part][buffer] = plan.position * kMostPhases + phase;
    for (const ir::Statement& helper : std::span(kernel.statements).subspan(known)) {
      plan.statements.insert(helper.name);
      function_.buffers.push_back(kernel.buffers[helper.target.buffer]);
    }
  }
}

}  // namespace synapse::compiler
