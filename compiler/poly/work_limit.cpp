#include "compiler/poly/work_limit.h"

#include "arch/error.h"
#include "compiler/poly/context.h"

namespace synapse::poly {
namespace {

constexpr unsigned long kMaxOperations = 100'000'000;

/// Past the limit every allocation fails, and callers report that in many ways, or not at all.
void end_work_limit(isl_ctx* ctx) {
  isl_val* probe = isl_val_zero(ctx);
  isl_ctx_set_max_operations(ctx, 0);
  isl_ctx_reset_error(ctx);
  if (probe == nullptr) {
    throw UserError(
        "analysing the kernel takes more than {} million ISL operations, which is the limit; use "
        "fewer divisions and remainders in bounds and subscripts, or split the function",
        kMaxOperations / 1'000'000);
  }
  isl_val_free(probe);
}

}  // namespace

void with_work_limit(const std::function<void()>& work) {
  isl_ctx* ctx = context().get();
  isl_ctx_reset_operations(ctx);
  isl_ctx_set_max_operations(ctx, kMaxOperations);
  try {
    work();
  } catch (...) {
    end_work_limit(ctx);
    throw;
  }
  end_work_limit(ctx);
}

}  // namespace synapse::poly
