#include "compiler/tilearray/affine.h"

#include "compiler/ir/isl/context.h"

namespace synapse::tilearray {
namespace {

/// Puts in each loop's last index, from the inside out.
std::int64_t greatest_value(Affine value, std::span<const Loop> loops, int window_size) {
  for (std::size_t loop = loops.size(); loop-- > 0;) {
    const std::int64_t coefficient = value.coefficient(loop);
    if (coefficient <= 0) continue;
    value = add_scaled(value, loops[loop].extent, coefficient);
    value.constant -= coefficient;
  }
  return offsets(value, window_size).high;
}

}  // namespace

Affine add_scaled(Affine a, const Affine& b, std::int64_t factor) {
  a.constant += factor * b.constant;
  a.position += factor * b.position;
  a.coefficients.resize(std::max(a.coefficients.size(), b.coefficients.size()));
  for (std::size_t loop = 0; loop < b.coefficients.size(); ++loop) {
    a.coefficients[loop] += factor * b.coefficients[loop];
  }
  while (!a.coefficients.empty() && a.coefficients.back() == 0) a.coefficients.pop_back();
  return a;
}

bool same_coefficients(const Affine& a, const Affine& b) {
  const std::size_t loops = std::max(a.coefficients.size(), b.coefficients.size());
  for (std::size_t loop = 0; loop < loops; ++loop) {
    if (a.coefficient(loop) != b.coefficient(loop)) return false;
  }
  return true;
}

Interval offsets(const Affine& value, int window_size) {
  const std::int64_t reach = value.position * std::max(0, window_size - 1);
  return Interval{std::min<std::int64_t>(0, reach), std::max<std::int64_t>(0, reach)}.shifted(
      value.constant);
}

Interval value_range(const Affine& value, std::span<const Loop> loops, int window_size) {
  return {-greatest_value(add_scaled({}, value, -1), loops, window_size),
          greatest_value(value, loops, window_size)};
}

isl::aff to_isl(const Affine& value, const isl::space& space) {
  const isl::multi_aff indices = space.identity_multi_aff_on_domain();
  isl::aff sum = space.zero_aff_on_domain().add_constant(value.constant);
  for (int loop = 0; loop < std::ssize(value.coefficients); ++loop) {
    if (value.coefficients[loop] != 0)
      sum = sum.add(indices.at(loop).scale(value.coefficients[loop]));
  }
  return sum;
}

isl::set iterations(std::span<const Loop> loops) {
  const isl::space space = isl::space::unit(poly::context()).add_unnamed_tuple(loops.size());
  const isl::multi_aff indices = space.identity_multi_aff_on_domain();
  isl::set points = space.universe_set();
  for (int loop = 0; loop < std::ssize(loops); ++loop) {
    points = points.intersect(indices.at(loop).ge_set(space.zero_aff_on_domain()))
                 .intersect(indices.at(loop).lt_set(to_isl(loops[loop].extent, space)));
  }
  return points;
}

isl::set iteration_domain(const std::string& name, std::span<const Loop> loops) {
  return isl::manage(isl_set_set_tuple_name(iterations(loops).release(), name.c_str()));
}

}  // namespace synapse::tilearray
