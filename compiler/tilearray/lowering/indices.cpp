#include "compiler/tilearray/lowering/indices.h"

#include <algorithm>
#include <bit>

namespace synapse::loops {
namespace {

using arch::Opcode;
using tilearray::Guard;

Operand value_of(Graph& graph, const isl::aff& function);

Operand floor_of(Graph& graph, const isl::aff& fraction) {
  const isl::val denominator = isl::manage(isl_aff_get_denominator_val(fraction.get()));
  const isl::aff numerator = fraction.scale(denominator);
  const std::int64_t divisor = denominator.num_si();
  if (const auto bits = static_cast<std::uint64_t>(divisor); std::has_single_bit(bits)) {
    return compute(graph, Opcode::Ashr,
                   {value_of(graph, numerator), constant(std::countr_zero(bits))});
  }
  // The divider rounds toward zero, so the numerator is first raised until it is never negative.
  const std::int64_t least = std::min<std::int64_t>(interval(numerator, graph.iterations).low, 0);
  const std::int64_t raised = (divisor - 1 - least) / divisor;
  const Operand quotient =
      compute(graph, Opcode::Div,
              {value_of(graph, numerator.add_constant(raised * divisor)), constant(divisor)});
  return add_scaled(graph, constant(-raised), quotient, 1);
}

Operand value_of(Graph& graph, const isl::aff& function) {
  if (!isl::manage(isl_aff_get_denominator_val(function.get())).is_one()) {
    return floor_of(graph, function);
  }
  const auto factor = [&](isl_dim_type type, int at) {
    return isl::manage(isl_aff_get_coefficient_val(function.get(), type, at)).num_si();
  };
  Affine linear{function.constant_val().num_si()};
  for (int loop = 0; loop < std::ssize(graph.loops()); ++loop) {
    linear = add_scaled(linear, loop_index(loop, factor(isl_dim_in, loop)));
  }
  Operand sum = count(graph, linear);
  for (int div = 0; div < isl_aff_dim(function.get(), isl_dim_div); ++div) {
    if (factor(isl_dim_div, div) == 0) continue;
    const Operand floor = floor_of(graph, isl::manage(isl_aff_get_div(function.get(), div)));
    sum = add_scaled(graph, sum, floor, factor(isl_dim_div, div));
  }
  return sum;
}

Operand satisfies(Graph& graph, const Constraint& constraint) {
  // Without the constant, the two ends of a range share one count.
  const isl::val offset = constraint.value.constant_val();
  return compute(
      graph, constraint.equality ? Opcode::Eq : Opcode::Le,
      {constant(-offset.num_si()), value_of(graph, constraint.value.add_constant(offset.neg()))});
}

/// Narrows the guard that has the same linear part, or adds one.
void add_guard(std::vector<Guard>& guards, Affine value, Interval allowed) {
  if (*std::ranges::find_if(value.coefficients, std::identity{}) < 0) {
    value = add_scaled({}, value, -1);
    allowed = {-allowed.high, -allowed.low};
  }
  const auto same = std::ranges::find_if(
      guards, [&](const Guard& guard) { return guard.value.coefficients == value.coefficients; });
  if (same != guards.end()) {
    const std::int64_t low = value.constant - same->value.constant;
    allowed = {std::max(allowed.low, low), std::min(allowed.high, low + same->size - 1)};
    guards.erase(same);
  }
  guards.push_back({add_scaled(value, {-allowed.low}), allowed.high - allowed.low + 1});
}

}  // namespace

Operand index_value(Graph& graph, const isl::pw_aff& function, const isl::set& domain) {
  if (const std::optional<Affine> affine = to_affine(function, domain)) {
    return count(graph, *affine);
  }
  std::optional<Operand> result;
  function.intersect_domain(domain).coalesce().gist(domain).foreach_piece(
      [&](const isl::set& where, const isl::multi_aff& piece) {
        const Operand value = value_of(graph, piece.at(0));
        result = result ? compute(graph, Opcode::Select,
                                  {value, *result, membership(graph, where, domain)})
                        : value;
      });
  return result.value();
}

Operand membership(Graph& graph, const isl::set& wanted, const isl::set& context) {
  std::optional<Operand> any;
  for (const isl::basic_set& part : convex_parts(wanted.gist(context))) {
    std::optional<Operand> all;
    for (const Constraint& constraint : constraints(part)) {
      const Operand holds = satisfies(graph, constraint);
      all = all ? compute(graph, Opcode::And, {*all, holds}) : holds;
    }
    if (!all) return constant(1);
    any = any ? compute(graph, Opcode::Or, {*any, *all}) : *all;
  }
  return any.value_or(constant(0));
}

std::optional<std::vector<Guard>> find_guards(const Loops& loops, const isl::set& wanted,
                                              const isl::set& context) {
  std::vector<Guard> guards;
  if (context.is_subset(wanted)) return guards;
  const std::vector<isl::basic_set> parts = convex_parts(wanted.gist(context));
  if (parts.size() != 1) return std::nullopt;
  for (const Constraint& constraint : constraints(parts[0])) {
    const std::optional<Affine> value = to_affine(constraint.value);
    if (!value || is_constant(*value)) return std::nullopt;
    add_guard(guards, *value, {0, constraint.equality ? 0 : value_range(*value, loops).high});
  }
  return guards;
}

}  // namespace synapse::loops
