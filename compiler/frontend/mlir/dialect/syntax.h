#pragma once

#include <mlir/IR/Dialect.h>

namespace synapse::neura {

/// Parses the short form of an operation of `neura` or `taskflow` that has no class of its own,
/// because it is rewritten as soon as the module is read.
mlir::ParseResult parse_short_form(mlir::OpAsmParser& parser, mlir::OperationState& state);

}  // namespace synapse::neura
