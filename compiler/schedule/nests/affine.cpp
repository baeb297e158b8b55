#include "compiler/schedule/nests/affine.h"

#include <isl/constraint.h>

#include <algorithm>
#include <memory>

namespace synapse::loops {
namespace {

std::optional<Affine> one_piece(const isl::pw_aff& function) {
  if (isl_pw_aff_n_piece(function.get()) != 1) return std::nullopt;
  std::optional<Affine> found;
  function.foreach_piece(
      [&](const isl::set&, const isl::multi_aff& piece) { found = to_affine(piece.at(0)); });
  return found;
}

}  // namespace

std::optional<Affine> to_affine(const isl::aff& function) {
  isl_aff* raw = function.get();
  if (!isl::manage(isl_aff_get_denominator_val(raw)).is_one()) return std::nullopt;
  for (int div = 0; div < isl_aff_dim(raw, isl_dim_div); ++div) {
    const isl::val factor = isl::manage(isl_aff_get_coefficient_val(raw, isl_dim_div, div));
    if (!factor.is_zero()) return std::nullopt;
  }
  Affine affine{function.constant_val().num_si()};
  for (int dim = 0; dim < isl_aff_dim(raw, isl_dim_in); ++dim) {
    affine.coefficients.push_back(
        isl::manage(isl_aff_get_coefficient_val(raw, isl_dim_in, dim)).num_si());
  }
  return add_scaled({}, affine);
}

std::optional<Affine> to_affine(const isl::pw_aff& function, const isl::set& domain) {
  // Simplifying also substitutes the domain's equalities, which would hide a loop of one iteration.
  if (auto plain = one_piece(function)) return plain;
  return one_piece(function.intersect_domain(domain).coalesce().gist(domain));
}

Interval interval(const isl::pw_aff& function, const isl::set& domain) {
  const isl::set values = domain.apply(function.as_map());
  return {values.dim_min_val(0).num_si(), values.dim_max_val(0).num_si()};
}

int fastest_loop(const Loops& loops) {
  int loop = static_cast<int>(loops.size()) - 1;
  while (loop >= 0 && loops[loop].extent == Affine{1}) --loop;
  return loop;
}

double evaluate(const Affine& affine, const std::vector<double>& indices) {
  auto value = static_cast<double>(affine.constant);
  for (std::size_t loop = 0; loop < std::min(affine.coefficients.size(), indices.size()); ++loop) {
    value += static_cast<double>(affine.coefficients[loop]) * indices[loop];
  }
  return value;
}

std::vector<double> middle(const Loops& loops) {
  std::vector<double> indices;
  for (const tilearray::Loop& loop : loops) {
    indices.push_back(std::max(evaluate(loop.extent, indices) - 1, 0.0) / 2);
  }
  return indices;
}

double trip_count(const Loops& loops, int first) {
  const std::vector<double> indices = middle(loops);
  double count = 1;
  for (std::size_t loop = first; loop < loops.size(); ++loop) count *= 2 * indices[loop] + 1;
  return count;
}

std::vector<Constraint> constraints(const isl::basic_set& set) {
  const std::unique_ptr<isl_constraint_list, decltype(&isl_constraint_list_free)> list(
      isl_basic_set_get_constraint_list(set.get()), isl_constraint_list_free);
  std::vector<Constraint> found;
  for (int at = 0; at < isl_constraint_list_size(list.get()); ++at) {
    const std::unique_ptr<isl_constraint, decltype(&isl_constraint_free)> constraint(
        isl_constraint_list_get_at(list.get(), at), isl_constraint_free);
    found.push_back({isl::manage(isl_constraint_get_aff(constraint.get())),
                     isl_constraint_is_equality(constraint.get()) == isl_bool_true});
  }
  return found;
}

std::vector<isl::basic_set> convex_parts(const isl::set& set) {
  std::vector<isl::basic_set> parts;
  isl::manage(isl_set_compute_divs(set.coalesce().release()))
      .foreach_basic_set([&](const isl::basic_set& part) { parts.push_back(part); });
  return parts;
}

isl::set leading(const isl::set& set, int count) {
  return isl::manage(isl_set_project_out(set.copy(), isl_dim_set, count, set.tuple_dim() - count));
}

ir::Statement reindex(ir::Statement statement, const isl::pw_multi_aff& instance,
                      const isl::set& domain) {
  const auto rewrite = [&](ir::Access& access) {
    for (ir::Subscript& subscript : access.subscripts) {
      if (subscript.affine) subscript.affine = subscript.affine->pullback(instance);
    }
  };
  for (ir::Op& op : statement.ops) {
    if (op.index) op.index = op.index->pullback(instance);
    rewrite(op.access);
  }
  rewrite(statement.target);
  statement.domain = domain;
  return statement;
}

ir::Statement reindex(const ir::Statement& statement, const std::vector<Affine>& old_indices,
                      const Loops& loops) {
  const isl::set points = iteration_domain(statement.name, loops);
  isl::multi_aff instance =
      points.space().add_named_tuple(statement.name, old_indices.size()).zero_multi_aff();
  for (int loop = 0; loop < std::ssize(old_indices); ++loop)
    instance = instance.set_at(loop, to_isl(old_indices[loop], points.space()));
  return reindex(statement, instance, statement.domain.preimage(instance).intersect(points));
}

}  // namespace synapse::loops
