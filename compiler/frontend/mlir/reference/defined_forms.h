#pragma once

#include <span>
#include <string>
#include <string_view>

#include "compiler/frontend/mlir/module.h"

// The reference's own text for the operations that MLIR leaves open or lowers inexactly. A body
// sees its operands as %a0, %a1 and %a2, and leaves its result in %r.
namespace synapse::frontend {

/// A body that gives `op` a value for all operands, or nothing where it already has one.
std::string defined_form(mlir::Operation* op);

/// Whether `op` computes a float, and so gives the hardware's one NaN for any.
bool makes_nan(mlir::Operation* op);
/// A body that turns every NaN into that one.
std::string canonical_nan(mlir::Type type);

/// A function of the C library. Under a name of ours, LLVM cannot replace it by another.
struct HostFunction {
  std::string name;
  std::string type;  ///< As MLIR writes it.
  void* address = nullptr;
};

/// Those that the bodies call.
std::span<const HostFunction> host_functions();

}  // namespace synapse::frontend
