#include <isl/constraint.h>

#include <algorithm>
#include <numeric>

#include "compiler/ir/access.h"
#include "compiler/ir/isl/context.h"
#include "compiler/ir/query.h"
#include "support/error.h"

namespace synapse::ir {
namespace {

/// The sum of `constant` and each coefficient times its variable is at least 0.
struct Inequality {
  std::vector<std::int64_t> coefficients;
  std::int64_t constant = 0;
};

struct Range {
  std::int64_t low = 0;
  std::int64_t high = 0;
};

std::int64_t floor_div(std::int64_t a, std::int64_t b) { return a / b - (a % b < 0 ? 1 : 0); }

/// Counts by fixing one variable at a time, until the rest fall apart into independent groups.
class Counter {
 public:
  explicit Counter(const isl::basic_set& set) {
    const int dims = static_cast<int>(set.tuple_dim());
    for (int dim = 0; dim < dims; ++dim) {
      box_.push_back({set.dim_min_val(dim).num_si(), set.dim_max_val(dim).num_si()});
    }
    isl_constraint_list* list = isl_basic_set_get_constraint_list(set.get());
    for (int at = 0; at < isl_constraint_list_size(list); ++at) {
      isl_constraint* constraint = isl_constraint_list_get_at(list, at);
      const isl::aff form = isl::manage(isl_constraint_get_aff(constraint));
      add(form, dims);
      if (isl_constraint_is_equality(constraint) == isl_bool_true) add(form.neg(), dims);
      isl_constraint_free(constraint);
    }
    isl_constraint_list_free(list);
  }

  std::uint64_t count() {
    std::vector<int> all(box_.size());
    std::iota(all.begin(), all.end(), 0);
    return count(all);
  }

 private:
  void add(const isl::aff& form, int dims) {
    Inequality row{.constant = form.constant_val().num_si()};
    for (int dim = 0; dim < dims; ++dim) {
      row.coefficients.push_back(
          isl::manage(isl_aff_get_coefficient_val(form.get(), isl_dim_in, dim)).num_si());
    }
    rows_.push_back(std::move(row));
  }

  bool linked(int a, int b) const {
    return std::ranges::any_of(rows_, [&](const Inequality& row) {
      return row.coefficients[a] != 0 && row.coefficients[b] != 0;
    });
  }

  std::uint64_t count(std::vector<int> free) {
    std::uint64_t total = 1;
    while (!free.empty() && total != 0) {
      std::vector<int> group{free.back()};
      free.pop_back();
      for (std::size_t at = 0; at < group.size(); ++at) {
        const int member = group[at];
        const auto joined = std::ranges::partition(free, [&](int v) { return !linked(member, v); });
        group.insert(group.end(), joined.begin(), joined.end());
        free.erase(joined.begin(), joined.end());
      }
      total *= count_group(group);
    }
    return total;
  }

  /// What the rows with no other free variable leave of the variable's range.
  Range range(int variable, const std::vector<int>& group) const {
    Range range = box_[variable];
    for (const Inequality& row : rows_) {
      const std::int64_t factor = row.coefficients[variable];
      const auto other = [&](int v) { return v != variable && row.coefficients[v] != 0; };
      if (factor == 0 || std::ranges::any_of(group, other)) continue;
      if (factor > 0) range.low = std::max(range.low, -floor_div(row.constant, factor));
      if (factor < 0) range.high = std::min(range.high, floor_div(row.constant, -factor));
    }
    return range;
  }

  std::uint64_t count_group(std::vector<int> group) {
    const int hub = std::ranges::max(group, {}, [&](int v) {
      const auto links = std::ranges::count_if(group, [&](int other) { return linked(v, other); });
      return std::pair(links, box_[v].low - box_[v].high);
    });
    const auto [low, high] = range(hub, group);
    if (group.size() == 1) return std::max<std::int64_t>(high - low + 1, 0);
    std::erase(group, hub);
    std::uint64_t total = 0;
    for (std::int64_t value = low; value <= high; ++value) {
      for (Inequality& row : rows_) row.constant += row.coefficients[hub] * value;
      total += count(group);
      for (Inequality& row : rows_) row.constant -= row.coefficients[hub] * value;
    }
    return total;
  }

  std::vector<Range> box_;
  std::vector<Inequality> rows_;
};

bool is_summed(const Statement& statement, int product) {
  return std::ranges::any_of(statement.ops, [&](const Op& op) {
    return (op.kind == OpKind::Add || op.kind == OpKind::Sub) &&
           std::ranges::count(op.operands, product) > 0;
  });
}

/// The instances in which the operation is not a read of padding.
isl::set useful(const Kernel& kernel, const Statement& statement, const Op& op) {
  if (op.kind == OpKind::Read) return access_relation(kernel, statement, op.access).domain();
  if (op.kind != OpKind::Cast && op.kind != OpKind::UnsignedCast) return statement.domain;
  return useful(kernel, statement, statement.ops[op.operands[0]]);
}

}  // namespace

std::uint64_t count_points(const isl::set& set) {
  if (isl_set_is_bounded(set.get()) != isl_bool_true ||
      isl_set_involves_dims(set.get(), isl_dim_param, 0, isl_set_dim(set.get(), isl_dim_param)) !=
          isl_bool_false) {
    throw UserError("{} cannot be counted: it is unbounded or symbolic", poly::text(set));
  }
  std::uint64_t total = 0;
  isl::manage(isl_set_make_disjoint(isl_set_compute_divs(set.project_out_all_params().release())))
      .foreach_basic_set([&](isl::basic_set part) {
        // Each division is a function of the indices, so making it an index keeps the count.
        part = isl::manage(isl_basic_set_flatten(isl_basic_set_lift(part.release())));
        if (!part.is_empty()) total += Counter(part).count();
      });
  return total;
}

std::uint64_t count_macs(const Kernel& kernel) {
  std::uint64_t total = 0;
  const bool may_end = has_exits(kernel);
  for (const Statement& statement : kernel.statements) {
    if (may_end && open_depth(statement.domain) > 0) continue;
    for (int at = 0; at < std::ssize(statement.ops); ++at) {
      const Op& op = statement.ops[at];
      if (op.kind != OpKind::Mul || !is_summed(statement, at)) continue;
      total +=
          count_points(useful(kernel, statement, statement.ops[op.operands[0]])
                           .intersect(useful(kernel, statement, statement.ops[op.operands[1]])));
    }
  }
  return total;
}

}  // namespace synapse::ir
