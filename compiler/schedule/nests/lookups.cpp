#include "compiler/schedule/nests/lookups.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "compiler/ir/access.h"
#include "compiler/ir/query.h"
#include "compiler/schedule/nests/accumulation.h"
#include "compiler/schedule/nests/affine.h"

namespace synapse::loops {
namespace {

using ir::OpKind;

constexpr int kMostAffineParts = 4;
/// Each table multiplies the passes.
constexpr int kMostTables = 3;

std::int64_t scratchpad_words(const arch::Architecture& arch) {
  return std::int64_t{arch.banks()} * arch.bank_rows();
}

bool collect_affine_parts(const isl::pw_aff& function, const isl::set& domain,
                          std::vector<isl::set>& parts) {
  if (domain.is_empty()) return true;
  if (to_affine(function, domain)) {
    parts.push_back(domain);
    return std::ssize(parts) <= kMostAffineParts;
  }
  std::vector<isl::set> smaller;
  bool few = true;
  function.intersect_domain(domain).foreach_piece([&](const isl::set& where, const auto& piece) {
    const isl::aff value = piece.at(0).gist(where);
    if (isl_aff_dim(value.get(), isl_dim_div) == 0) return smaller.push_back(where);
    const isl::aff quotient = isl::manage(isl_aff_get_div(value.get(), 0)).floor();
    const Interval values = interval(quotient, where);
    few = few && values.size() <= kMostAffineParts;
    for (std::int64_t at = values.low; few && at <= values.high; ++at)
      smaller.push_back(where.intersect(quotient.eq_set(to_isl(Affine{at}, where.space()))));
  });
  return few && std::ranges::all_of(smaller, [&](const isl::set& part) {
           return !part.is_equal(domain) && collect_affine_parts(function, part, parts);
         });
}

struct Lookup {
  ir::Access access;
  std::int64_t words = 0;  ///< That it may reach while the affine subscripts stand still.
  bool by_row = false;     ///< Its first subscript is computed, and has not been cut yet.
};

std::optional<Lookup> as_lookup(const ir::Kernel& kernel, const ir::Statement& statement,
                                const ir::Access& access, const arch::Architecture& arch) {
  const ir::Buffer& buffer = kernel.buffers[access.buffer];
  const bool large = is_large(buffer, arch);
  const auto computed = std::ranges::find_if(access.subscripts, [&](const ir::Subscript& each) {
    if (!each.affine) return true;
    return large ? !affine_parts(*each.affine, statement.domain)
                 : !to_affine(*each.affine, statement.domain);
  });
  if (computed == access.subscripts.end() || as_displaced(statement, *computed))
    return std::nullopt;
  ir::Shape shape = ir::static_shape(buffer);
  const auto dim = computed - access.subscripts.begin();
  const Interval values = computed->affine ? interval(*computed->affine, statement.domain)
                                           : Interval{0, shape[dim] - 1};
  const bool inside = Interval{0, shape[dim] - 1}.contains(values);
  if (large && inside) shape[dim] = values.high + 1;
  if (large) shape.erase(shape.begin(), shape.begin() + dim);
  const int width = buffer.type == ir::Type::I64 ? 2 : 1;
  return Lookup{access, width * ir::element_count(shape), dim == 0 && inside};
}

bool same_row(const ir::Access& a, const ir::Access& b) {
  return a.buffer == b.buffer &&
         ir::same_element({a.buffer, {a.subscripts[0]}}, {b.buffer, {b.subscripts[0]}});
}

std::vector<Lookup> find_lookups(const ir::Kernel& kernel, const Nest& nest,
                                 const arch::Architecture& arch) {
  std::vector<Lookup> lookups;
  for (const ir::Statement& statement : nest.statements) {
    std::vector<ir::Access> accesses = needed_reads(statement, std::nullopt);
    accesses.push_back(statement.target);
    for (const ir::Access& access : accesses) {
      if (auto lookup = as_lookup(kernel, statement, access, arch)) lookups.push_back(*lookup);
    }
  }
  return lookups;
}

/// A table, and how many of its rows one pass holds.
struct Table {
  ir::Access access;
  std::int64_t rows = 0;
  std::int64_t rows_in_part = 0;
};

/// Each lookup gets an equal share of the scratchpad, with room for a second copy.
std::vector<Table> choose_tables(const ir::Kernel& kernel, const std::vector<Lookup>& lookups,
                                 const arch::Architecture& arch) {
  std::vector<Lookup> distinct;
  for (const Lookup& lookup : lookups) {
    const auto repeats = [&](const Lookup& other) { return same_row(other.access, lookup.access); };
    if (std::ranges::none_of(distinct, repeats)) distinct.push_back(lookup);
  }
  const std::int64_t share = scratchpad_words(arch) * 3 / 4 / std::ssize(distinct);
  std::vector<Table> tables;
  for (const Lookup& lookup : distinct) {
    const ir::Buffer& buffer = kernel.buffers[lookup.access.buffer];
    if (!lookup.by_row || lookup.words <= share || !is_large(buffer, arch)) continue;
    const ir::Shape shape = ir::static_shape(buffer);
    const std::int64_t row_words =
        ir::element_count(shape) / shape[0] * (buffer.type == ir::Type::I64 ? 2 : 1);
    tables.push_back({lookup.access, lookup.words / row_words,
                      std::max<std::int64_t>(1, share / 2 / row_words)});
  }
  return tables;
}

/// Whether an instance may run in the pass of its tables' parts, before earlier instances do.
bool may_run_by_parts(const ir::Kernel& kernel, const Nest& nest,
                      const std::vector<Table>& tables) {
  const ir::Statement& statement = nest.statements[0];
  const ir::Access& target = statement.target;
  const auto reads_target = [&](const std::vector<ir::Access>& reads) {
    return std::ranges::count(reads, target.buffer, &ir::Access::buffer) > 0;
  };
  // A write that changed the instance's own subscript could make it run again in a later pass.
  for (const Table& table : tables) {
    if (table.access.subscripts[0].affine) continue;
    const ir::Statement row{.ops = statement.ops, .value = table.access.subscripts[0].op};
    if (reads_target(needed_reads(row, std::nullopt))) return false;
  }
  if (nest.shared == std::ssize(nest.loops)) return true;
  const auto is_target = [&](const ir::Access& access) { return ir::same_element(access, target); };
  for (const ir::Access& read : needed_reads(statement, std::nullopt)) {
    if (read.buffer == target.buffer && !is_target(read)) return false;
  }
  if (std::ranges::all_of(tables, is_target, &Table::access)) return true;
  const std::optional<Accumulation> sum = find_accumulation(statement);
  if (sum && !reads_target(needed_reads(statement, sum))) return true;
  return ir::access_relation(kernel, statement, target).is_injective();
}

/// Puts a loop over each table's parts inside the shared loops.
void add_part_loops(const ir::Kernel& kernel, Nest& nest, const std::vector<Table>& tables) {
  const int count = static_cast<int>(nest.loops.size());
  const int added = static_cast<int>(tables.size());
  for (tilearray::Loop& loop : nest.loops) {
    std::vector<std::int64_t>& slopes = loop.extent.coefficients;
    if (std::ssize(slopes) > nest.shared) slopes.insert(slopes.begin() + nest.shared, added, 0);
  }
  for (int at = 0; at < added; ++at) {
    const Table& table = tables[at];
    std::string name = fmt::format("{}_part", kernel.buffers[table.access.buffer].name);
    while (std::ranges::count(nest.loops, name, &tilearray::Loop::name) > 0) name += '_';
    nest.loops.insert(nest.loops.begin() + nest.shared + at,
                      {name, {(table.rows + table.rows_in_part - 1) / table.rows_in_part}});
  }
  std::vector<Affine> old_indices;
  for (int loop = 0; loop < count; ++loop)
    old_indices.push_back(loop_index(loop < nest.shared ? loop : loop + added));
  nest.statements[0] = reindex(nest.statements[0], old_indices, nest.loops);
}

/// Copies a statement, with each table's row taken from the part that the pass holds.
class PartRewriter {
 public:
  PartRewriter(const ir::Statement& statement, const std::vector<Table>& tables, int first_loop)
      : old_(statement), tables_(tables), first_loop_(first_loop) {}

  /// `original` is the same statement before it had the loops over the parts.
  ir::Statement rewrite(const ir::Statement& original) {
    result_ = {.name = old_.name, .domain = old_.domain, .source = old_.source};
    for (std::size_t at = 0; at < old_.ops.size(); ++at) {
      ir::Op op = old_.ops[at];
      for (int& operand : op.operands) operand = moved_[operand];
      if (op.kind == OpKind::Read) op.access = rewritten(op.access, original.ops[at].access);
      moved_.push_back(append(op));
    }
    result_.target = rewritten(old_.target, original.target);
    result_.value = moved_[old_.value];
    if (old_.condition) require(moved_[*old_.condition]);
    return result_;
  }

 private:
  int append(ir::Op op) {
    result_.ops.push_back(std::move(op));
    return static_cast<int>(result_.ops.size()) - 1;
  }

  int with_constant(OpKind kind, int value, std::int64_t constant) {
    const int second = append({.integer = constant});
    return append({kind, ir::is_comparison(kind) ? ir::Type::I1 : ir::Type::I32, {value, second}});
  }

  void require(int condition) {
    result_.condition = result_.condition
                            ? append({OpKind::And, ir::Type::I1, {*result_.condition, condition}})
                            : condition;
  }

  ir::Access rewritten(ir::Access access, const ir::Access& original) {
    for (ir::Subscript& subscript : access.subscripts) {
      if (!subscript.affine) subscript.op = moved_[subscript.op];
    }
    for (int table = 0; table < std::ssize(tables_); ++table) {
      if (!same_row(original, tables_[table].access)) continue;
      if (!rows_.contains(table)) rows_[table] = row_in_part(access.subscripts[0], table);
      access.subscripts[0] = {.op = rows_[table]};
    }
    return access;
  }

  int row_in_part(const ir::Subscript& subscript, int table) {
    const std::int64_t size = tables_[table].rows_in_part;
    int row = subscript.affine ? append({.kind = OpKind::Index, .index = subscript.affine})
                               : append({OpKind::Cast, ir::Type::I32, {subscript.op}});
    // A row outside the table, which a condition makes harmless, still belongs to one pass.
    if (!subscript.affine) row = with_constant(OpKind::Umin, row, tables_[table].rows - 1);
    const isl::pw_aff first = to_isl(loop_index(first_loop_ + table, size), old_.domain.space());
    const int start = append({.kind = OpKind::Index, .index = first});
    const int offset = append({OpKind::Sub, ir::Type::I32, {row, start}});
    require(with_constant(OpKind::Ult, offset, size));
    const int clamped = with_constant(OpKind::Umin, offset, size - 1);
    return append({OpKind::Add, ir::Type::I32, {start, clamped}});
  }

  const ir::Statement& old_;
  const std::vector<Table>& tables_;
  int first_loop_;
  ir::Statement result_;
  std::vector<int> moved_;   ///< By old operation.
  std::map<int, int> rows_;  ///< By table.
};

}  // namespace

bool is_large(const ir::Buffer& buffer, const arch::Architecture& arch) {
  return ir::element_count(ir::static_shape(buffer)) > scratchpad_words(arch) / 8;
}

std::optional<std::vector<isl::set>> affine_parts(const isl::pw_aff& function,
                                                  const isl::set& domain) {
  std::vector<isl::set> parts;
  return collect_affine_parts(function, domain, parts) ? std::optional(parts) : std::nullopt;
}

bool lookups_fit(const ir::Kernel& kernel, const Nest& nest, const arch::Architecture& arch) {
  return oversized_tables(kernel, nest, arch).empty();
}

std::map<int, std::int64_t> oversized_tables(const ir::Kernel& kernel, const Nest& nest,
                                             const arch::Architecture& arch) {
  std::map<int, std::int64_t> held;
  for (const Lookup& lookup : find_lookups(kernel, nest, arch))
    held[lookup.access.buffer] = std::max(held[lookup.access.buffer], lookup.words);
  std::int64_t words = 0;
  for (const auto& [buffer, own] : held) words += own;
  if (words <= scratchpad_words(arch) * 15 / 16) held.clear();
  return held;
}

Nest look_up_in_parts(const ir::Kernel& kernel, Nest nest, const arch::Architecture& arch) {
  if (nest.statements.size() != 1 || nest.starts_at_zero || nest.exits() ||
      lookups_fit(kernel, nest, arch))
    return nest;
  const std::vector<Table> tables = choose_tables(kernel, find_lookups(kernel, nest, arch), arch);
  if (tables.empty() || tables.size() > kMostTables || !may_run_by_parts(kernel, nest, tables))
    return nest;
  const ir::Statement original = nest.statements[0];
  add_part_loops(kernel, nest, tables);
  nest.statements[0] = PartRewriter(nest.statements[0], tables, nest.shared).rewrite(original);
  nest.regroups_sums = ir::is_float(original.ops[original.value].type) &&
                       find_accumulation(original) &&
                       !std::ranges::all_of(tables, [&](const Table& table) {
                         return ir::same_element(table.access, original.target);
                       });
  return nest;
}

std::optional<Displaced> as_displaced(const ir::Statement& statement,
                                      const ir::Subscript& subscript) {
  if (subscript.affine) return std::nullopt;
  const ir::Op& sum = statement.ops[subscript.op];
  if (sum.kind != OpKind::Add || sum.type != ir::Type::I32) return std::nullopt;
  const ir::Op& start = statement.ops[sum.operands[0]];
  const ir::Op& offset = statement.ops[sum.operands[1]];
  if (start.kind != OpKind::Index || offset.kind != OpKind::Umin) return std::nullopt;
  return Displaced{*start.index, sum.operands[1]};
}

}  // namespace synapse::loops
