#include "compiler/frontend/c/layout.h"

#include <llvm/IR/DerivedTypes.h>

#include <algorithm>

#include "compiler/frontend/mlir/input/view.h"

namespace synapse::frontend::c {

std::int64_t Layout::pitch(std::size_t dim) const {
  return ir::element_count({shape.begin() + static_cast<std::ptrdiff_t>(dim) + 1, shape.end()}) *
         ir::byte_size(element);
}

std::optional<ir::Type> scalar_type(const llvm::Type* type) {
  if (type->isFloatTy()) return ir::Type::F32;
  if (type->isDoubleTy()) return ir::Type::F64;
  if (type->isHalfTy()) return ir::Type::F16;
  if (type->isBFloatTy()) return ir::Type::BF16;
  if (type->isIntegerTy(1)) return ir::Type::I1;
  for (const int bytes : {1, 2, 4, 8}) {
    if (type->isIntegerTy(8 * bytes)) return integer_type(bytes);
  }
  return std::nullopt;
}

std::optional<Layout> layout_of(llvm::Type* type, const llvm::DataLayout& data) {
  if (type->isArrayTy()) {
    std::optional<Layout> layout = layout_of(type->getArrayElementType(), data);
    if (layout)
      layout->shape.insert(layout->shape.begin(),
                           static_cast<std::int64_t>(type->getArrayNumElements()));
    return layout;
  }
  if (!type->isStructTy() || !type->isSized()) {
    const std::optional<ir::Type> element = scalar_type(type);
    return element ? std::optional(Layout{*element}) : std::nullopt;
  }
  std::vector<Layout> members;
  for (llvm::Type* member : type->subtypes()) {
    const std::optional<Layout> own = layout_of(member, data);
    if (!own) return std::nullopt;
    members.push_back(*own);
  }
  return struct_layout(members, static_cast<std::int64_t>(data.getTypeAllocSize(type)),
                       static_cast<std::int64_t>(data.getABITypeAlign(type).value()));
}

Layout struct_layout(const std::vector<Layout>& members, std::int64_t bytes,
                     std::int64_t alignment) {
  std::int64_t filled = 0;
  for (const Layout& member : members)
    filled += member.element == members[0].element ? member.bytes() : bytes + 1;
  Layout layout =
      filled == bytes && bytes > 0
          ? Layout{members[0].element, {}, members[0].is_unsigned}
          : Layout{integer_type(static_cast<int>(std::clamp<std::int64_t>(alignment, 1, 4)))};
  if (bytes != layout.bytes()) layout.shape = {bytes / layout.bytes()};
  return layout;
}

}  // namespace synapse::frontend::c
