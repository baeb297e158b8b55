#pragma once

#include <mlir/Bytecode/BytecodeOpInterface.h>
#include <mlir/IR/Builders.h>
#include <mlir/IR/Dialect.h>
#include <mlir/IR/OpImplementation.h>

#include <taskflow_dialect.h.inc>
#define GET_OP_CLASSES
#include <taskflow_op.h.inc>
