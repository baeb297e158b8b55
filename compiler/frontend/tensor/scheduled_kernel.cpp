#include "compiler/frontend/tensor/scheduled_kernel.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "compiler/backend/source/render.h"
#include "compiler/ir/isl/affine.h"
#include "compiler/schedule/blocking.h"
#include "compiler/schedule/compute_at.h"
#include "compiler/schedule/transform.h"
#include "support/error.h"
#include "support/text.h"

namespace synapse::tensor {
namespace {

void find_stored(const Tensor& tensor, std::set<Tensor>& seen, std::vector<Tensor>& stored) {
  if (!seen.insert(tensor).second) return;
  if (tensor->kind >= TensorNode::Kind::Reduce) return stored.push_back(tensor);
  for (const Tensor& input : tensor->inputs) find_stored(input, seen, stored);
}

void match_shape(const ir::Buffer& buffer, const ir::Shape& shape, ir::Bindings& sizes) {
  std::vector<std::string> declared;
  bool fits = buffer.shape.size() == shape.size();
  for (std::size_t dim = 0; dim < buffer.shape.size(); ++dim) {
    std::string& size = declared.emplace_back(to_string(buffer.shape[dim]));
    if (dim >= shape.size()) continue;
    const std::optional<std::int64_t> fixed = poly::constant_value(buffer.shape[dim]);
    const std::int64_t wanted = fixed ? *fixed : sizes.emplace(size, shape[dim]).first->second;
    if (!fixed && wanted != shape[dim]) size += fmt::format(" = {}", wanted);
    fits = fits && wanted == shape[dim];
  }
  if (fits) return;
  throw UserError("{} must have the shape [{}], not [{}]", buffer.name, fmt::join(declared, ", "),
                  fmt::join(shape, ", "));
}

bool unrolls(const poly::TreeNode& tree) {
  return tree.unrolled || std::ranges::any_of(tree.children, unrolls);
}

/// A block that covers its whole loop limits nothing, so the array's compiler chooses that one.
void add_blocks(const poly::TreeNode& nest, const ir::Kernel& kernel, const ir::Bindings& sizes,
                std::map<std::string, std::int64_t>& blocks) {
  const std::string name = poly::tuple_name(poly::instances(nest).as_set());
  const ir::Statement& statement = kernel.statements[ir::statement_index(kernel, name)];
  if (statement.domain.is_empty()) return;
  const poly::TreeNode* loop = &nest;
  for (const poly::TileSize& size : nest.tiling.sizes) {
    loop = &loop->children[0];
    const int dim = *poly::plain_index(*loop, poly::instances(nest).as_set());
    const isl::val span = statement.domain.dim_max_val(dim).sub(statement.domain.dim_min_val(dim));
    if ((size.block != "1" || size.registers != 1) && span.ge(size.value(sizes)))
      blocks[ir::index_names(statement)[dim]] = size.value(sizes);
  }
}

}  // namespace

ScheduledKernel::ScheduledKernel(TensorKernel lowered)
    : source_(std::move(lowered)), kernel_(source_.kernel), schedule_(kernel_) {}

std::string ScheduledKernel::buffer_of(const Tensor& tensor) const {
  std::set<Tensor> seen;
  std::vector<Tensor> stored;
  find_stored(tensor, seen, stored);
  if (stored.size() != 1 || !source_.buffers.contains(stored[0])) {
    throw UserError(
        "{} is not one reduction or copy of this kernel; elementwise operations and views are "
        "always fused",
        describe(tensor));
  }
  return source_.buffers.at(stored[0]);
}

void ScheduledKernel::compute_at(const std::string& buffer, std::optional<int> depth,
                                 const std::vector<std::int64_t>& tile) {
  const int position = ir::buffer_index(kernel_, buffer);
  poly::Schedule tiled = schedule_;
  poly::Tiling tiling;
  for (std::int64_t size : tile) tiling.sizes.push_back({std::to_string(size)});
  const std::vector<std::string> readers = poly::consumers(kernel_, position);
  std::vector<poly::TreeNode> nests = poly::steps(tiled.tree());
  for (poly::TreeNode& nest : nests) {
    const auto reader = std::ranges::find_if(
        readers, [&](const std::string& name) { return !poly::instances(nest, name).is_empty(); });
    if (reader == readers.end()) continue;
    // A block holds one statement, so it has no room for the producer.
    if (nest.tiling.local) nest = poly::TreeNode(nest.children[0]);
    if (!tile.empty()) nest = poly::tile(nest, *reader, 0, tiling);
  }
  tiled.replace(poly::sequence(nests), "tiling the readers");
  const ir::Kernel fused = poly::compute_at(kernel_, tiled, position,
                                            depth.value_or(std::max<int>(std::ssize(tile), 1)));
  schedule_ = poly::Schedule(fused);
  kernel_ = fused;
  fused_ = true;
}

ir::Bindings ScheduledKernel::infer_sizes(const std::vector<ir::Shape>& arguments,
                                          ir::Bindings given) const {
  const std::vector<std::string> names = render::size_names(kernel_, schedule_);
  for (const auto& [name, value] : given) {
    if (std::ranges::count(names, name) > 0) continue;
    throw UserError("the kernel has no symbolic size '{}'{}", name,
                    names.empty() ? "" : "; " + suggest(name, names));
  }
  const auto count =
      std::ranges::count(kernel_.buffers, ir::Buffer::Role::Argument, &ir::Buffer::role);
  if (std::ssize(arguments) != count)
    throw UserError("the kernel takes {} arrays, not {}", count, arguments.size());
  for (std::size_t at = 0; at < arguments.size(); ++at)
    match_shape(kernel_.buffers[at], arguments[at], given);
  for (const std::string& name : poly::tile_parameters(schedule_.tree())) {
    poly::TileSize{name}.value(given);
  }
  for (const ir::Buffer& buffer : source_.kernel.buffers) {
    const ir::Shape shape = ir::static_shape(buffer, given);
    if (std::ranges::all_of(shape, [](std::int64_t size) { return size >= 0; })) continue;
    throw UserError("the arrays are too small: {} would have the shape [{}]", buffer.name,
                    fmt::join(shape, ", "));
  }
  isl::set point = poly::constant(0).domain();
  for (const auto& [name, value] : given)
    point = point.intersect(poly::parameter(name).eq_set(poly::constant(value)));
  for (const auto& [sizes, tensor] : source_.too_small) {
    if (point.is_disjoint(sizes)) continue;
    throw UserError("the arrays are too small: an index or a slice leaves {}", describe(tensor));
  }
  return given;
}

ArrayKernel ScheduledKernel::for_array(const ir::Bindings& sizes) const {
  ArrayKernel result{ir::bind(source_.kernel, sizes)};
  if (fused_) result.fused = ir::bind(kernel_, sizes);
  std::vector<poly::TreeNode> nests = poly::steps(schedule_.tree());
  for (poly::TreeNode& nest : nests) {
    if (!nest.tiling.local || !poly::find_blockable(kernel_, nest)) continue;
    add_blocks(nest, result.fused ? *result.fused : result.kernel, sizes, result.blocks);
    nest = poly::TreeNode(nest.children[0]);
  }
  const poly::TreeNode tree = poly::strip_mine(poly::sequence(nests), sizes);
  const isl::schedule schedule = poly::to_schedule(tree);
  if (fused_) {
    const poly::TreeNode bound = poly::to_tree(ir::bind(schedule, sizes));
    result.fused->order = poly::to_schedule(poly::start_in_tiles(*result.fused, bound));
  } else if (unrolls(tree) ||
             !schedule.map().is_equal(poly::to_schedule(poly::to_tree(kernel_.order)).map())) {
    result.schedule = ir::bind(schedule, sizes);
  }
  return result;
}

}  // namespace synapse::tensor
