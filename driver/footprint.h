#pragma once

#include <cstdint>
#include <vector>

#include "compiler/backend/array/executable.h"
#include "compiler/frontend/mlir/import.h"

// Which elements of its buffers a function touches, whatever the data.
namespace synapse::driver {

/// A lower bound on the array's traffic with main memory. Each element counts once if the array
/// reads what it did not write itself, and once if the caller or the host gets what it wrote.
/// Accesses whose subscripts come from the data, and writes under a condition, count as none.
std::uint64_t least_traffic_bytes(const codegen::Executable& executable,
                                  const frontend::Function& function);

/// Whether the function or its caller may see that a result or a temporary starts as zeros.
bool needs_zeros(const frontend::Function& function, const ir::Buffer& buffer);

/// For each element of a buffer: 1 if the function always writes it, and never reads it before.
/// Empty if there is no such element.
std::vector<std::uint8_t> overwritten_elements(const frontend::Function& function,
                                               const ir::Buffer& buffer);

}  // namespace synapse::driver
