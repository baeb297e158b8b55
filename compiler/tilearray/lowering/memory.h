#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "compiler/ir/kernel.h"
#include "compiler/tilearray/lowering/graph.h"

// A statement's reads and its write as streams, with what one iteration repeats left out.
namespace synapse::loops {

/// One word of the element that each instance of a statement names.
struct Place {
  int tensor = 0;
  isl::set domain;
  /// One for each dimension of the tensor. An indirect one is a value.
  std::vector<std::variant<isl::pw_aff, Operand>> subscripts;
  isl::map cells;
  Affine first_row;  ///< Added to an indirect first subscript; it stays inside the tensor.
  /// The tensor should not be held whole, even at the cost of more operations.
  bool large = false;
};

/// The word, or 0 outside the tensor. Where the tensor is `read_only`, a fixed element becomes a
/// part of the control word.
Operand read(Graph& graph, const Place& place, bool read_only);

/// Nothing is written where `condition` is 0.
void write(Graph& graph, const Place& place, Operand value, Node::Update update,
           std::optional<Operand> condition);

/// Whether the access is an integer sum, which may pass any other such sum.
bool commutes(const Node& access);

}  // namespace synapse::loops
