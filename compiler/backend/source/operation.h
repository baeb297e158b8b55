#pragma once

#include <cstddef>
#include <string>

#include "compiler/backend/source/dialect.h"
#include "compiler/ir/kernel.h"

// Arithmetic as C expressions, with the reference's result where C leaves it undefined.
namespace synapse::render {

/// An i1 is an `i8` that is 0 or 1.
std::string type_name(ir::Type type, const Dialect& dialect);

/// The variable that holds an operation's value.
std::string value_name(int op);

std::string literal(ir::Type type, std::int64_t integer, double real);
std::string element_literal(ir::Type type, const std::byte* element);

/// Of an operation that has operands.
std::string expression(const ir::Statement& statement, const ir::Op& op, const Dialect& dialect);

}  // namespace synapse::render
