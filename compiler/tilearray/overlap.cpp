#include "compiler/tilearray/overlap.h"

#include <numeric>

#include "compiler/tilearray/affine.h"

namespace synapse::tilearray {
namespace {

/// The GCD test, which tells an unrolled loop's copies apart.
bool take_turns(const Affine& x, const Affine& y) {
  std::int64_t step = std::gcd(x.position, y.position);
  for (std::int64_t coefficient : x.coefficients) step = std::gcd(step, coefficient);
  for (std::int64_t coefficient : y.coefficients) step = std::gcd(step, coefficient);
  return step == 0 ? x.constant != y.constant : (x.constant - y.constant) % step != 0;
}

}  // namespace

bool never_meet(const Stream& a, const Stream& b, const std::vector<Loop>& loops, int shared) {
  for (std::size_t dim = 0; dim < a.subscripts.size(); ++dim) {
    if (take_turns(a.subscripts[dim], b.subscripts[dim])) return true;
    Affine common{.coefficients = a.subscripts[dim].coefficients};
    common.coefficients.resize(shared);
    const auto rest = [&](const Stream& stream) {
      return value_range(add_scaled(stream.subscripts[dim], common, -1), loops, stream.window_size);
    };
    if (rest(a).intersect(rest(b)).empty()) return true;
  }
  return false;
}

}  // namespace synapse::tilearray
