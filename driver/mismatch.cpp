#include "driver/mismatch.h"

#include <algorithm>
#include <cmath>

namespace synapse::driver {

Mismatch::Mismatch(std::size_t tensor, std::int64_t offset, long double got, long double wanted)
    : tensor_(tensor),
      offset_(offset),
      got_(got),
      center_(wanted),
      error_(std::isfinite(got - wanted) ? static_cast<double>(std::abs(got - wanted)) : HUGE_VAL),
      met_other_(!std::isfinite(wanted)) {}

void Mismatch::add(long double varied) {
  met_got_ =
      met_got_ || (std::isnan(got_) ? std::isnan(varied) : varied == got_ && varied != center_);
  if (!std::isfinite(varied)) {
    met_other_ = true;
  } else if (!std::isfinite(center_)) {
    center_ = varied;
  } else {
    deviation_ = std::max(deviation_, static_cast<double>(std::abs(varied - center_)));
  }
}

bool Mismatch::is_explained(const ir::Variation::Notes& notes, ir::Reach reach) const {
  if (met_got_) return true;
  if (notes.compounded) {
    // The variations cannot try every combination of infinities.
    if (notes.overflowed && met_other_ && !std::isfinite(got_)) return true;
    // A value with no right digit, such as a quotient by a sum that cancels, can be of any size.
    const bool is_noise = deviation_ > std::abs(center_) / 2;
    if (reach == ir::Reach::Worst && is_noise && !std::isnan(got_)) return true;
  }
  return deviation_ > 0 && std::isfinite(got_) &&
         std::abs(got_ - center_) <= ir::kVariationSlack * static_cast<long double>(deviation_);
}

}  // namespace synapse::driver
