#include "compiler/schedule/nests/accumulation.h"

#include <algorithm>

#include "compiler/ir/access.h"
#include "compiler/ir/query.h"
#include "compiler/schedule/nests/affine.h"

namespace synapse::loops {
namespace {

using ir::OpKind;

bool reads_target(const ir::Statement& statement, int op) {
  const ir::Op& read = statement.ops[op];
  return read.kind == OpKind::Read && ir::same_element(read.access, statement.target);
}

/// Finds the target's old value in a sum, at most `levels` additions down, and collects the rest.
bool take_apart(const ir::Statement& statement, int op, int levels, std::vector<Addend>& addends) {
  if (reads_target(statement, op)) return true;
  const ir::Op& sum = statement.ops[op];
  if (levels == 0 || (sum.kind != OpKind::Add && sum.kind != OpKind::Sub)) return false;
  for (int side = 0; side < (sum.kind == OpKind::Add ? 2 : 1); ++side) {
    if (!take_apart(statement, sum.operands[side], levels - 1, addends)) continue;
    addends.push_back({sum.operands[1 - side], sum.kind == OpKind::Sub});
    return true;
  }
  return false;
}

bool touches(const ir::Statement& statement, int buffer) {
  return statement.target.buffer == buffer ||
         std::ranges::count(needed_reads(statement, std::nullopt), buffer, &ir::Access::buffer) > 0;
}

bool touches(const ir::Kernel& kernel, const Item& item, int buffer) {
  if (const auto* nest = std::get_if<Nest>(&item.content)) {
    return std::ranges::any_of(nest->statements, [&](const ir::Statement& statement) {
      return touches(statement, buffer);
    });
  }
  if (const auto* serial = std::get_if<Serial>(&item.content)) {
    return std::ranges::any_of(serial->body,
                               [&](const Item& inner) { return touches(kernel, inner, buffer); });
  }
  return std::ranges::any_of(std::get<HostPart>(item.content).statements, [&](const auto& name) {
    return touches(kernel.statements[ir::statement_index(kernel, name)], buffer);
  });
}

/// The nest's one statement, if it always writes, to affine subscripts.
const ir::Statement* lone_statement(const Item& item) {
  const auto* nest = std::get_if<Nest>(&item.content);
  if (nest == nullptr || nest->statements.size() != 1) return nullptr;
  const ir::Statement& statement = nest->statements[0];
  return statement.condition || !ir::is_affine(statement.target) ? nullptr : &statement;
}

bool writes_zero(const ir::Statement& statement) {
  const ir::Op& value = statement.ops[statement.value];
  return value.kind == OpKind::Constant && value.integer == 0 && value.real == 0;
}

/// The elements that a `Sum` store would overwrite, if it meets each of them there first, once.
std::optional<isl::set> overwritten_by_sum(const ir::Kernel& kernel, const Nest& nest) {
  const ir::Statement& statement = nest.statements[0];
  const isl::set& domain = statement.domain;
  if (!iterations(nest.loops).is_equal(isl::manage(isl_set_reset_tuple_id(domain.copy())))) {
    return std::nullopt;
  }
  std::vector<bool> used(nest.loops.size());
  for (const ir::Subscript& subscript : statement.target.subscripts) {
    const std::optional<Affine> affine = to_affine(*subscript.affine, domain);
    if (!affine) return std::nullopt;
    for (std::size_t loop = 0; loop < used.size(); ++loop) {
      if (affine->coefficient(loop) != 0) used[loop] = true;
    }
  }
  isl::set first = domain;
  for (unsigned loop = 0; loop < used.size(); ++loop) {
    if (!used[loop]) first = isl::manage(isl_set_fix_si(first.release(), isl_dim_set, loop, 0));
  }
  const isl::map writes = ir::access_relation(kernel, statement, statement.target);
  const isl::map starts = writes.intersect_domain(first);
  if (!starts.is_injective() || !writes.range().is_subset(starts.range())) return std::nullopt;
  return starts.range();
}

bool absorbs(const ir::Kernel& kernel, const Item& fill, const Item& sum) {
  const ir::Statement* zeroing = lone_statement(fill);
  const ir::Statement* adding = lone_statement(sum);
  if (zeroing == nullptr || adding == nullptr || !writes_zero(*zeroing)) return false;
  // The copies in an unrolled loop could each start the same sum.
  if (!std::get<Nest>(sum.content).unrolled.empty()) return false;
  const std::optional<Accumulation> accumulation = find_accumulation(*adding);
  const int buffer = adding->target.buffer;
  if (zeroing->target.buffer != buffer || !accumulation || accumulation->choice ||
      std::ranges::count(needed_reads(*adding, accumulation), buffer, &ir::Access::buffer) > 0) {
    return false;
  }
  const auto started = overwritten_by_sum(kernel, std::get<Nest>(sum.content));
  return started &&
         started->is_equal(ir::access_relation(kernel, *zeroing, zeroing->target).range());
}

}  // namespace

std::optional<Accumulation> find_accumulation(const ir::Statement& statement) {
  // Regrouping deeper than this finds nothing in real code, and a DAG can make the search slow.
  constexpr int kIntegerLevels = 10;
  const ir::Op& value = statement.ops[statement.value];
  if (value.type != ir::Type::I32 && value.type != ir::Type::F32) return std::nullopt;
  Accumulation found;
  int sum = statement.value;
  if (value.kind == OpKind::Select) {
    found.choice = value.operands[0];
    found.chosen_if = reads_target(statement, value.operands[2]);
    if (!found.chosen_if && !reads_target(statement, value.operands[1])) return std::nullopt;
    sum = value.operands[found.chosen_if ? 1 : 2];
  }
  take_apart(statement, sum, ir::is_float(value.type) ? 1 : kIntegerLevels, found.addends);
  if (found.addends.empty()) return std::nullopt;
  return found;
}

std::vector<ir::Access> needed_reads(const ir::Statement& statement,
                                     const std::optional<Accumulation>& accumulation) {
  std::vector<bool> needed(statement.ops.size());
  const auto need_subscripts = [&](const ir::Access& access) {
    for (const ir::Subscript& subscript : access.subscripts) {
      if (!subscript.affine) needed[subscript.op] = true;
    }
  };
  need_subscripts(statement.target);
  if (statement.condition) needed[*statement.condition] = true;
  if (accumulation) {
    for (const Addend& addend : accumulation->addends) needed[addend.op] = true;
    if (accumulation->choice) needed[*accumulation->choice] = true;
  } else {
    needed[statement.value] = true;
  }
  std::vector<ir::Access> reads;
  for (std::size_t at = needed.size(); at-- > 0;) {
    if (!needed[at]) continue;
    const ir::Op& op = statement.ops[at];
    if (op.kind == OpKind::Read) reads.push_back(op.access);
    for (int operand : op.operands) needed[operand] = true;
    need_subscripts(op.access);
  }
  return reads;
}

void absorb_zero_fills(const ir::Kernel& kernel, std::vector<Item>& items) {
  for (auto fill = items.begin(); fill != items.end();) {
    const ir::Statement* statement = lone_statement(*fill);
    const auto next = std::find_if(fill + 1, items.end(), [&](const Item& item) {
      return statement != nullptr && touches(kernel, item, statement->target.buffer);
    });
    if (next != items.end() && absorbs(kernel, *fill, *next)) {
      std::get<Nest>(next->content).starts_at_zero = true;
      fill = items.erase(fill);
    } else {
      ++fill;
    }
  }
}

}  // namespace synapse::loops
