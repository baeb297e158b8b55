#pragma once

#include <llvm/IR/Function.h>

#include <map>
#include <vector>

namespace synapse::frontend::c {

/// The variables that the function, or what it calls, may read or write, in the module's order.
std::vector<llvm::GlobalVariable*> variables_of(llvm::Function& function);

/// Gives each scalar variable of each function the value 0 until the source sets it.
void start_from_zero(llvm::Module& module);

/// Leaves the function with no call of another, with its scalars out of memory and with its loops
/// in one form. `integers` are parameters' values. It reorders no access, so a loop stays as
/// written.
void simplify(llvm::Function& function, const std::map<int, std::int64_t>& integers);

}  // namespace synapse::frontend::c
