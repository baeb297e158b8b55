#pragma once

#include <llvm/IR/Function.h>

#include <cstddef>
#include <vector>

#include "compiler/frontend/c/read.h"

// Runs the user's code as it was written, in a child process. A kernel's **arguments** are its
// parameters, and then its variables.
namespace synapse::frontend::c {

struct Recorded {
  std::uint64_t address = 0;
  std::vector<std::byte> bytes;  ///< Up to the end of the object that it lies in.
};

/// The arguments of the function's first call, when `main` runs with that command line.
std::vector<Recorded> record_call(const llvm::Function& function,
                                  const std::vector<llvm::GlobalVariable*>& variables,
                                  const std::string& command_line);

/// It builds the program each time that it is called.
NativeRun native_run(const llvm::Function& function,
                     const std::vector<llvm::GlobalVariable*>& variables);

}  // namespace synapse::frontend::c
