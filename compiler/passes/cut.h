#pragma once

#include <map>
#include <string>

#include "compiler/ir/kernel.h"

namespace synapse::compiler {

/// The statement with each of its values computed once, and none that is not needed.
ir::Statement without_repeats(const ir::Statement& statement);

/// About how many operations of the array the statement takes.
int size_on_array(const ir::Statement& statement);

/// Such a cast takes several operations of the array.
bool rounds_to_narrow_float(const ir::Op& op);

/// Cuts a statement into `phases` of about one size. A value that a later phase needs gets a new
/// statement, which runs just before the old one, and a temporary with an element for each
/// instance. Both are appended to the kernel, with names that start with `prefix`.
/// Returns the phase that writes each new buffer.
std::map<int, int> cut_statement(ir::Kernel& kernel, int statement, int phases,
                                 const std::string& prefix);

}  // namespace synapse::compiler
