#include "compiler/backend/source/storage.h"

#include <algorithm>
#include <numeric>

#include "compiler/ir/access.h"
#include "compiler/ir/isl/affine.h"

namespace synapse::render {
namespace {

using poly::TreeNode;

constexpr std::string_view kLocalMark = "\nlocal ";

Storage stored(const ir::Buffer& buffer, bool local, const std::vector<int>& dims) {
  Storage storage{local, dims, ir::byte_size(buffer.type)};
  for (int dim : dims) {
    const std::optional<std::int64_t> size = poly::constant_value(buffer.shape[dim]);
    if (!size) return {local, dims};
    *storage.bytes *= std::max<std::int64_t>(*size, 0);
  }
  return storage;
}

/// `touched` takes instances to the buffer's elements. The scope is the deepest loop body that
/// holds all of them, such that no element is used by two iterations.
std::optional<Storage> localize(const ir::Buffer& buffer, int position,
                                const isl::union_map& touched, TreeNode& tree,
                                std::optional<std::int64_t> max_bytes) {
  const isl::union_set users = touched.domain();
  std::optional<Storage> best;
  TreeNode* scope = nullptr;
  poly::Members outer;
  std::size_t tiled_until = 0;  // The loops of a tiling cannot be parted.
  for (TreeNode* node = &tree;;) {
    const auto holder = std::ranges::find_if(node->children, [&](const TreeNode& child) {
      return users.is_subset(poly::instances(child));
    });
    if (holder == node->children.end()) break;
    if (node->kind == TreeNode::Kind::Tile) tiled_until = outer.size() + node->tiling.sizes.size();
    if (node->member) outer.push_back(*node->member);
    if (node->member && outer.size() >= tiled_until) {
      const isl::map used = poly::iterations(users, outer).reverse().apply_range(touched).as_map();
      if (!used.is_injective()) break;
      std::vector<int> dims;
      for (int dim = 0; dim < std::ssize(buffer.shape); ++dim) {
        if (!poly::range_index(used, dim).is_single_valued()) dims.push_back(dim);
      }
      if (dims.size() < buffer.shape.size()) {
        best = stored(buffer, true, dims);
        scope = &*holder;
      }
    }
    node = &*holder;
  }
  if (!best || (max_bytes && best->bytes.value_or(*max_bytes + 1) > *max_bytes))
    return std::nullopt;
  *scope = poly::mark(std::string(kLocalMark) + std::to_string(position), *scope);
  return best;
}

/// Users' marks become comments, and so cannot be taken for the renderer's.
void clean_marks(TreeNode& node) {
  std::ranges::replace(node.label, '\n', ' ');
  std::ranges::for_each(node.children, clean_marks);
}

}  // namespace

std::vector<Storage> assign_storage(const ir::Kernel& kernel, TreeNode& tree,
                                    std::optional<std::int64_t> max_bytes) {
  clean_marks(tree);
  const ir::Accesses accesses = ir::accesses(kernel);
  std::vector<Storage> storage;
  for (const ir::Buffer& buffer : kernel.buffers) {
    const isl::union_map touched =
        accesses.reads.unite(accesses.may_writes).intersect_range(ir::elements(buffer).space());
    std::optional<Storage> local;
    if (buffer.role == ir::Buffer::Role::Temporary && !touched.is_empty()) {
      local = localize(buffer, static_cast<int>(storage.size()), touched, tree, max_bytes);
    }
    std::vector<int> dims(buffer.shape.size());
    std::iota(dims.begin(), dims.end(), 0);
    storage.push_back(local.value_or(stored(buffer, false, dims)));
  }
  return storage;
}

std::optional<int> local_buffer(const std::string& label) {
  if (!label.starts_with(kLocalMark)) return std::nullopt;
  return std::stoi(label.substr(kLocalMark.size()));
}

}  // namespace synapse::render
