#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace synapse::ir::interpreter {

/// What is known of the terms that one element of type T has summed, and so of how far another
/// order of additions may take it. docs/reference.md gives the reasoning.
template <typename T>
class Tally {
 public:
  static constexpr double kRoundoff = std::numeric_limits<T>::epsilon() / 2;
  static constexpr double kLargest = std::numeric_limits<T>::max();

  bool empty() const { return terms_ == 0; }

  /// `total` is the source's sum with this term in it.
  void add(T term, T total) {
    // Adding this to a float below 2^51 leaves no bits for a fraction.
    constexpr double kRounder = 0x1.8p52;
    const double size = std::abs(term);
    ++terms_;
    if (size > kLargest) {
      infinite_ += term;
      return;
    }
    positive_ += (size + term) / 2;
    absolute_ += size;
    peak_ = std::max(peak_, std::abs(total));
    if constexpr (kHasWiderType) {
      drift_ = std::max(drift_, static_cast<T>(std::abs(total - exact())));
    }
    whole_ = whole_ && size + kRounder - kRounder == size;
  }

  bool has_nan() const { return std::isnan(absolute_); }
  /// The sum of the infinite terms, or 0. All that follows is of the others.
  T infinite() const { return infinite_; }
  /// Whether some order reaches the infinity of this sign.
  bool may_overflow(int sign) const {
    return (sign > 0 ? positive_ : absolute_ - positive_) + worst_error() > kLargest;
  }
  /// The sum with no rounding to speak of, if T is f32.
  double exact() const { return 2 * positive_ - absolute_; }
  double mean_term() const { return absolute_ / terms_; }

  /// Between any two orders, where rounding errors are independent but for the drift that was seen.
  double likely_error() const {
    if (whole_ && absolute_ <= 1 / kRoundoff && kHasWiderType) return 0;
    return 1.5 * kRoundoff * (std::sqrt(terms_) * peak_ + absolute_) + 3.0 * drift_ + underflow();
  }
  /// Between any two orders, whatever the terms.
  double worst_error() const { return 2 * kRoundoff * (terms_ + 1.0) * absolute_ + underflow(); }

 private:
  static constexpr bool kHasWiderType = std::is_same_v<T, float>;

  /// A product that is fused is not rounded to a subnormal number.
  double underflow() const {
    return absolute_ == 0 ? 0 : terms_ * double{std::numeric_limits<T>::denorm_min()};
  }

  double positive_ = 0;
  double absolute_ = 0;
  T infinite_ = 0;
  T peak_ = 0;   ///< Of the source's partial sums.
  T drift_ = 0;  ///< The farthest that those strayed from the exact ones.
  std::uint32_t terms_ = 0;
  bool whole_ = true;  ///< Small integers add up exactly in any order.
};

}  // namespace synapse::ir::interpreter
