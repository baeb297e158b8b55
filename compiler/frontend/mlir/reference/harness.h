#pragma once

#include <span>
#include <string>
#include <vector>

#include "compiler/frontend/mlir/module.h"

namespace synapse::frontend {

/// What the host needs to know of a function that `add_harness` has wrapped.
struct Harness {
  /// For each argument, then each result: whether it holds `index`, which takes 64 bits.
  std::vector<bool> is_index;
  std::vector<std::string> sites;  ///< The start of each fault's message.
};

/// Adds `@synapse_entry`, which takes a memref of the given shape for each argument and result of
/// the function. It also makes the function safe to run: what MLIR leaves undefined gets the
/// hardware's value, and the rest calls the host.
///
///   synapse_fault(site, index, size)   does not return
///   synapse_poll()                     in each iteration of an outer loop
///   synapse_bind(address)              for each input of a neura.kernel, and then
///   synapse_program(number)            runs it
Harness add_harness(Module& owner, mlir::ModuleOp module, std::span<const ir::Shape> shapes);

}  // namespace synapse::frontend
