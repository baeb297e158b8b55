#pragma once

#include <span>

#include "compiler/ir/kernel.h"

// New statements that run beside the instances of an old one, whose indices they share.
namespace synapse::compiler {

/// The statement under another name, on a part of its domain.
ir::Statement renamed(const ir::Statement& statement, const std::string& name,
                      const isl::set& part);

/// Appends a temporary that has an element for each value of those loops in `domain`, and returns
/// the access to it.
ir::Access add_temporary(ir::Kernel& kernel, const std::string& name, ir::Type type,
                         const isl::set& domain, const std::vector<int>& loops);

/// Appends the statements. Each instance runs just before, or just after, the same one of `anchor`.
void add_helpers(ir::Kernel& kernel, int anchor, std::span<const ir::Statement> before,
                 std::span<const ir::Statement> after = {});

}  // namespace synapse::compiler
