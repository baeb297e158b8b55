#pragma once

#include <functional>
#include <set>
#include <string>

#include "compiler/backend/array/executable.h"
#include "compiler/frontend/mlir/import.h"
#include "compiler/ir/latitude.h"

// Which of a function's values a right run may round otherwise than the reference.
namespace synapse::driver {

/// What the compiler says of its images. For a stored image that does not say, the float sums that
/// may have been regrouped: those on a dataflow, and those over a table.
ir::Latitude latitude_of(const codegen::Executable& executable, const frontend::Function& function);

/// For a result from an unknown schedule: any sum may be regrouped, and any multiply-add fused.
ir::Latitude any_order(const frontend::Function& function);

/// The buffers whose values the latitude may change, at once or through others.
std::set<std::string> freed_buffers(const frontend::Function& function,
                                    const ir::Latitude& latitude);

/// The buffers in which a zero may have either sign. A sum that starts from its first term, and not
/// from +0, can be -0; and `minnumf` and `maxnumf` may return either of two zeros.
std::set<std::string> buffers_with_unsigned_zeros(const frontend::Function& function);

}  // namespace synapse::driver
