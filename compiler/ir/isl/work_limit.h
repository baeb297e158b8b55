#pragma once

#include <functional>

namespace synapse::poly {

/// Runs `work`. Throws UserError where that takes more of ISL's operations than one compilation
/// may, as ISL can need exponential time for a short kernel.
void with_work_limit(const std::function<void()>& work);

/// Within `with_work_limit`, gives one step a limit of its own, and starts the count afresh.
void with_tighter_limit(unsigned long operations, const std::function<void()>& work);

}  // namespace synapse::poly
