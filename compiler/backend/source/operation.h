#pragma once

#include <cstddef>
#include <map>
#include <span>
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

/// Whether none is an infinity or a NaN, whose literals cannot initialise an array.
bool is_finite(ir::Type type, std::span<const std::byte> elements);

/// Whether the array gives its one NaN for any that this operation computes.
bool makes_nan(const ir::Statement& statement, const ir::Op& op);
/// Whether the kernel could tell one NaN from another.
bool reads_float_bits(const ir::Kernel& kernel);

/// Where the value is a sum with a product that may be fused: the expressions of the two.
std::map<int, std::string> fused_last_step(const ir::Statement& statement, const Dialect& dialect);

/// Of an operation that has operands.
std::string expression(const ir::Statement& statement, const ir::Op& op, const Dialect& dialect);

}  // namespace synapse::render
