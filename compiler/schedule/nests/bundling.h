#pragma once

#include <optional>

#include "arch/architecture.h"
#include "compiler/schedule/nests/contraction.h"

// Contractions on words that hold several narrow elements, for the units of dot products.
namespace synapse::loops {

/// The operation that adds the products of these two tensors' words, in this order, to a sum.
arch::Opcode multiply_add(const tilearray::Tensor& first, const tilearray::Tensor& second);

/// The dot product for factors of these types, if there is one.
std::optional<arch::Opcode> dot_product_of(ir::Type first, ir::Type second);

/// The same sums, with one of their loops counting words. A refusal says what is in the way.
OrRefusal<Contraction> bundle_factors(Contraction contraction, const arch::Architecture& arch);

}  // namespace synapse::loops
