#pragma once

#include <functional>
#include <span>
#include <vector>

#include "compiler/ir/kernel.h"

// What the passes that rewrite statements share.
namespace synapse::compiler {

/// Visits the positions of the operations that an operation needs, or that a statement's write
/// does.
void for_each_input(ir::Op& op, const std::function<void(int&)>& visit);
void for_each_output(ir::Statement& statement, const std::function<void(int&)>& visit);

/// The time to trace the values in a buffer grows with the cube of the number of its writers.
bool has_few_writers(const ir::Kernel& kernel, int buffer);

/// The order, for the statements that the kernel has left.
isl::schedule order_of(const isl::schedule& order, const ir::Kernel& kernel);

/// The statement under another name, on a part of its domain.
ir::Statement renamed(const ir::Statement& statement, const std::string& name,
                      const isl::set& part);

/// The loops inside all open ones, outermost first.
std::vector<int> closed_loops(const isl::set& domain);
/// How many elements a temporary for those would have.
double closed_size(const isl::set& domain);

/// Appends a temporary that has an element for each value of those loops in `domain`, and returns
/// the access to it.
ir::Access add_temporary(ir::Kernel& kernel, const std::string& name, ir::Type type,
                         const isl::set& domain, const std::vector<int>& loops);

/// Appends the statements. Each instance runs just before, or just after, the same one of `anchor`.
void add_helpers(ir::Kernel& kernel, int anchor, std::span<const ir::Statement> before,
                 std::span<const ir::Statement> after = {});

}  // namespace synapse::compiler
