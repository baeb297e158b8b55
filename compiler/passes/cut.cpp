#include "compiler/passes/cut.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <functional>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "compiler/ir/query.h"
#include "compiler/passes/helpers.h"

namespace synapse::compiler {
namespace {

using ir::OpKind;

/// Any phase can have these again for nothing. An i64 is never stored, as its range would be lost.
bool is_free(const ir::Statement& statement, const ir::Op& op) {
  const auto is_wide = [&](int operand) { return statement.ops[operand].type == ir::Type::I64; };
  return op.operands.empty() || op.kind == OpKind::Bitcast || op.type == ir::Type::I64 ||
         (op.kind == OpKind::Cast &&
          (is_wide(op.operands[0]) || ir::is_narrow_float(statement.ops[op.operands[0]].type)));
}

int size_of(const ir::Statement& statement, const ir::Op& op) {
  if (rounds_to_narrow_float(op)) return op.type == ir::Type::BF16 ? 7 : 11;
  return is_free(statement, op) ? 0 : 1;
}

class Cutter {
 public:
  Cutter(ir::Kernel& kernel, int statement, int phases, std::string prefix)
      : kernel_(kernel), whole_(kernel.statements[statement]), prefix_(std::move(prefix)) {
    const int size = size_on_array(whole_);
    int done = 0;
    for (const ir::Op& op : whole_.ops) {
      phase_of_.push_back(std::min(done * phases / size, phases - 1));
      done += size_of(whole_, op);
    }
  }

  /// What is left of the statement for a phase. The values that it takes over get their helpers.
  ir::Statement in_phase(ir::Statement piece, int phase) {
    std::vector<bool> needed(piece.ops.size());
    const auto need = [&](int op) { needed[op] = true; };
    for_each_output(piece, need);
    for (int at = static_cast<int>(needed.size()) - 1; at >= 0; --at) {
      if (!needed[at]) continue;
      ir::Op& op = piece.ops[at];
      if (phase_of_[at] < phase && !is_free(whole_, op))
        op = {.kind = OpKind::Read, .type = op.type, .access = stored(at)};
      for_each_input(op, need);
    }
    return without_repeats(piece);
  }

  /// In an order in which they can run.
  std::vector<ir::Statement> helpers() const {
    std::vector<ir::Statement> all;
    for (const auto& [op, helper] : helpers_) all.push_back(helper);
    return all;
  }

  std::map<int, int> writing_phases() const {
    std::map<int, int> phases;
    for (const auto& [op, place] : places_) phases[place.buffer] = phase_of_[op];
    return phases;
  }

 private:
  ir::Access stored(int op) {
    if (!helpers_.contains(op)) {
      ir::Statement helper{.name = fmt::format("{}{}", prefix_, op),
                           .domain = whole_.domain,
                           .ops = whole_.ops,
                           .target = new_temporary(op),
                           .value = op,
                           .source = whole_.source};
      helpers_[op] = renamed(in_phase(helper, phase_of_[op]), helper.name, whole_.domain);
      places_[op] = helper.target;
    }
    return places_.at(op);
  }

  ir::Access new_temporary(int op) {
    return add_temporary(kernel_, fmt::format("{}{}_values", prefix_, op), whole_.ops[op].type,
                         whole_.domain, closed_loops(whole_.domain));
  }

  ir::Kernel& kernel_;
  const ir::Statement whole_;
  std::string prefix_;
  std::vector<int> phase_of_;  ///< By operation, like the next two.
  std::map<int, ir::Statement> helpers_;
  std::map<int, ir::Access> places_;
};

}  // namespace

ir::Statement without_repeats(const ir::Statement& statement) {
  ir::Statement result = statement;
  std::vector<ir::Op> old = std::exchange(result.ops, {});
  std::vector<bool> needed(old.size());
  const auto need = [&](int op) { needed[op] = true; };
  for_each_output(result, need);
  for (std::size_t at = old.size(); at-- > 0;) {
    if (needed[at]) for_each_input(old[at], need);
  }
  std::map<std::tuple<OpKind, ir::Type, std::vector<int>, std::int64_t, std::uint64_t>, int> known;
  std::vector<int> moved(old.size());
  const auto renumber = [&](int& op) { op = moved[op]; };
  for (std::size_t at = 0; at < old.size(); ++at) {
    if (!needed[at]) continue;
    ir::Op& op = old[at];
    for_each_input(op, renumber);
    moved[at] = static_cast<int>(result.ops.size());
    if (op.kind != OpKind::Read && op.kind != OpKind::Index) {
      const auto real = std::bit_cast<std::uint64_t>(op.real);
      moved[at] = known.try_emplace({op.kind, op.type, op.operands, op.integer, real}, moved[at])
                      .first->second;
    }
    if (moved[at] == std::ssize(result.ops)) result.ops.push_back(std::move(op));
  }
  for_each_output(result, renumber);
  return result;
}

int size_on_array(const ir::Statement& statement) {
  int size = 0;
  for (const ir::Op& op : statement.ops) size += size_of(statement, op);
  return size;
}

bool rounds_to_narrow_float(const ir::Op& op) {
  return op.kind == OpKind::Cast && ir::is_narrow_float(op.type);
}

std::map<int, int> cut_statement(ir::Kernel& kernel, int statement, int phases,
                                 const std::string& prefix) {
  Cutter cutter(kernel, statement, phases, prefix);
  kernel.statements[statement] = cutter.in_phase(kernel.statements[statement], phases - 1);
  add_helpers(kernel, statement, cutter.helpers());
  return cutter.writing_phases();
}

}  // namespace synapse::compiler
