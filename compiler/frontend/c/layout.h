#pragma once

#include <llvm/IR/DataLayout.h>

#include <optional>

#include "compiler/ir/type.h"

namespace synapse::frontend::c {

/// An object as an array. A struct of n like members adds a dimension of n. Any other struct, and
/// any union, is a row of integers as wide as its alignment.
struct Layout {
  static constexpr std::int64_t kUnknown = -1;

  ir::Type element = ir::Type::I8;
  ir::Shape shape;  ///< Only the first size may be unknown.
  bool is_unsigned = false;

  /// Of what one subscript of this dimension picks.
  std::int64_t pitch(std::size_t dim) const;
  std::int64_t bytes() const { return ir::element_count(shape) * ir::byte_size(element); }
  bool is_known() const { return shape.empty() || shape[0] != kUnknown; }
};

/// Nothing for what a kernel has no type for.
std::optional<ir::Type> scalar_type(const llvm::Type* type);
std::optional<Layout> layout_of(llvm::Type* type, const llvm::DataLayout& data);
Layout struct_layout(const std::vector<Layout>& members, std::int64_t bytes,
                     std::int64_t alignment);

}  // namespace synapse::frontend::c
