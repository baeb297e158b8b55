#include "compiler/ir/isl/context.h"

#include <isl/options.h>
#include <malloc.h>

namespace synapse::poly {

isl::ctx context() {
  // Never freed: Python may still hold objects while static destructors run.
  static isl_ctx* const shared = [] {
    // ISL frees countless small blocks, which glibc would set aside only to merge them later.
    mallopt(M_MXFAST, 0);
    isl_ctx* created = isl_ctx_alloc();
    isl_options_set_on_error(created, ISL_ON_ERROR_CONTINUE);
    return created;
  }();
  return shared;
}

}  // namespace synapse::poly
