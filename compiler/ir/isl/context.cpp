#include "compiler/ir/isl/context.h"

#include <isl/options.h>

namespace synapse::poly {

isl::ctx context() {
  // Never freed: Python may still hold objects while static destructors run.
  static isl_ctx* const shared = [] {
    isl_ctx* created = isl_ctx_alloc();
    isl_options_set_on_error(created, ISL_ON_ERROR_CONTINUE);
    return created;
  }();
  return shared;
}

}  // namespace synapse::poly
