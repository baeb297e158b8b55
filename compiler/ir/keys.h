#pragma once

#include <tuple>

#include "compiler/ir/isl/memo.h"
#include "compiler/ir/kernel.h"

// A kernel as a part of a `poly::Key`. Each function binds every field, so that a new one is a
// compile error here.
namespace synapse::ir {

inline auto key_parts(const Buffer& buffer) {
  const auto& [name, type, shape, role, contents, is_unsigned] = buffer;
  return std::tie(name, type, shape, role, contents, is_unsigned);
}

inline auto key_parts(const Subscript& subscript) {
  const auto& [affine, op] = subscript;
  return std::tie(affine, op);
}

inline auto key_parts(const Access& access) {
  const auto& [buffer, subscripts] = access;
  return std::tie(buffer, subscripts);
}

inline auto key_parts(const Op& op) {
  const auto& [kind, type, operands, integer, real, index, access, is_strict] = op;
  return std::tie(kind, type, operands, integer, real, index, access, is_strict);
}

inline auto key_parts(const Statement& statement) {
  const auto& [name, domain, ops, target, value, condition, source, ends_loop, is_scratch,
               is_transfer] = statement;
  return std::tie(name, domain, ops, target, value, condition, source, ends_loop, is_scratch,
                  is_transfer);
}

inline auto key_parts(const Kernel& kernel) {
  const auto& [name, parameters, buffers, statements, order] = kernel;
  return std::tie(name, parameters, buffers, statements, order);
}

}  // namespace synapse::ir
