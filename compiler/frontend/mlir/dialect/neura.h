#pragma once

#include <mlir/Bytecode/BytecodeOpInterface.h>
#include <mlir/IR/Builders.h>
#include <mlir/IR/Dialect.h>
#include <mlir/IR/OpImplementation.h>
#include <mlir/IR/RegionKindInterface.h>

#include <neura_dialect.h.inc>
#define GET_TYPEDEF_CLASSES
#include <neura_typedef.h.inc>
#define GET_OP_CLASSES
#include <neura_op.h.inc>

namespace synapse::neura {

/// The T of `!neura.data<T, i1>`; any other type is its own payload.
mlir::Type payload(mlir::Type type);

}  // namespace synapse::neura
