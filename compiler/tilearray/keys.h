#pragma once

#include <tuple>

#include "compiler/ir/isl/memo.h"
#include "compiler/tilearray/program.h"

// A program and its array as parts of a `poly::Key`, with every field bound.
namespace synapse::tilearray {

/// The same for the latest descriptions that are equal but for their memories, and else new.
std::uint64_t array_identity(const arch::Description& description);

inline auto key_parts(const Affine& affine) {
  const auto& [constant, coefficients, position] = affine;
  return std::tie(constant, coefficients, position);
}

inline auto key_parts(const Guard& guard) {
  const auto& [value, size] = guard;
  return std::tie(value, size);
}

inline auto key_parts(const Loop& loop) {
  const auto& [name, extent] = loop;
  return std::tie(name, extent);
}

inline auto key_parts(const Stream& stream) {
  const auto& [tensor, subscripts, guards, window, window_size] = stream;
  return std::tie(tensor, subscripts, guards, window, window_size);
}

inline auto key_parts(const Operand& operand) {
  const auto& [kind, node, distance, bits, tensor, offset] = operand;
  return std::tie(kind, node, distance, bits, tensor, offset);
}

/// A described row follows from the opcode and the array.
inline auto key_parts(const Node& node) {
  const auto& [kind, opcode, type, operands, initial, restart_loops, stream, update, predicated,
               position, beside, tile, origin, described, exits] = node;
  return std::tuple_cat(std::tie(kind, opcode, type, operands, initial, restart_loops, stream,
                                 update, predicated, position, beside, origin, exits),
                        tile ? std::tuple(true, tile->x, tile->y) : std::tuple(false, 0, 0));
}

inline auto key_parts(const Ordering& ordering) {
  const auto& [before, after, distance] = ordering;
  return std::tie(before, after, distance);
}

}  // namespace synapse::tilearray
