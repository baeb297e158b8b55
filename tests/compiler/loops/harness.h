#pragma once

#include <gtest/gtest.h>

#include <optional>
#include <vector>

#include "compiler/loops/nest.h"

namespace synapse::loops {

/// Every nest, those in serial loops too, in order.
std::vector<Nest> nests_of(const std::vector<Item>& items);

/// The kernel's one nest, mapped.
MappedNest map_kernel(const ir::Kernel& kernel,
                      const arch::Architecture& arch = arch::Architecture());

/// Whether the kernel's programs, run by the interpreter on seeded data, leave what the reference
/// does in every argument and result.
testing::AssertionResult equals_reference(const ir::Kernel& kernel,
                                          const arch::Architecture& arch = arch::Architecture(),
                                          const std::optional<isl::schedule>& schedule = {});

}  // namespace synapse::loops
