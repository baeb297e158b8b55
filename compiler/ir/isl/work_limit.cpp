#include "compiler/ir/isl/work_limit.h"

#include <algorithm>

#include "compiler/ir/isl/context.h"
#include "support/error.h"

namespace synapse::poly {
namespace {

constexpr unsigned long kMaxOperations = 100'000'000;

/// Past the limit every allocation fails, and callers report that in many ways, or not at all.
void end_work_limit(isl_ctx* ctx, unsigned long limit, unsigned long outer) {
  isl_val* probe = isl_val_zero(ctx);
  isl_ctx_set_max_operations(ctx, outer);
  isl_ctx_reset_error(ctx);
  if (probe == nullptr) {
    throw UserError(
        "analysing the kernel takes more than {} ISL operations, which is the limit; use fewer "
        "divisions and remainders in bounds and subscripts, or split the function",
        limit);
  }
  isl_val_free(probe);
}

void run_within(unsigned long limit, const std::function<void()>& work) {
  isl_ctx* ctx = context().get();
  const unsigned long outer = isl_ctx_get_max_operations(ctx);
  isl_ctx_reset_operations(ctx);
  isl_ctx_set_max_operations(ctx, limit);
  try {
    work();
  } catch (...) {
    end_work_limit(ctx, limit, outer);
    throw;
  }
  end_work_limit(ctx, limit, outer);
}

}  // namespace

void with_work_limit(const std::function<void()>& work) { run_within(kMaxOperations, work); }

void with_tighter_limit(unsigned long operations, const std::function<void()>& work) {
  if (isl_ctx_get_max_operations(context().get()) == 0) return work();
  run_within(std::min(operations, kMaxOperations), work);
}

}  // namespace synapse::poly
