#include "compiler/passes/constants.h"

#include <algorithm>
#include <set>

#include "compiler/ir/access.h"
#include "compiler/ir/query.h"
#include "compiler/ir/reference.h"
#include "compiler/passes/helpers.h"
#include "compiler/passes/loop_box.h"

namespace synapse::compiler {
namespace {

using Role = ir::Buffer::Role;

/// The reference takes about a second for these.
constexpr std::uint64_t kMostInstances = 1 << 26;
/// How much larger than its inputs a folded buffer may be, as padding makes it.
constexpr std::int64_t kMostGrowth = 2;

std::int64_t elements_in(const ir::Buffer& buffer) {
  return ir::element_count(ir::static_shape(buffer));
}

/// The statements that write the buffer, which comes first among theirs, if they can run now.
std::optional<ir::Kernel> writers_of(const ir::Kernel& kernel, int buffer) {
  ir::Kernel writers{.name = kernel.name};
  std::vector<int> kept = {buffer};
  std::uint64_t instances = 0;
  for (const ir::Statement& writer : kernel.statements) {
    if (writer.target.buffer != buffer) continue;
    if (!ir::is_affine(writer.target)) return std::nullopt;
    ir::Statement& copy = writers.statements.emplace_back(writer);
    copy.target.buffer = 0;
    for (ir::Op& op : copy.ops) {
      if (op.kind != ir::OpKind::Read) continue;
      const int read = op.access.buffer;
      if (!ir::is_affine(op.access) ||
          (read != buffer && kernel.buffers[read].role != Role::Constant))
        return std::nullopt;
      op.access.buffer = static_cast<int>(std::ranges::find(kept, read) - kept.begin());
      if (op.access.buffer == std::ssize(kept)) kept.push_back(read);
    }
  }
  std::int64_t inputs = 0;
  for (const int read : std::span(kept).subspan(1)) inputs += elements_in(kernel.buffers[read]);
  if (inputs == 0 || elements_in(kernel.buffers[buffer]) > kMostGrowth * inputs)
    return std::nullopt;
  for (const ir::Statement& writer : writers.statements)
    instances += ir::count_points(writer.domain);
  if (instances > kMostInstances) return std::nullopt;

  for (const int position : kept) writers.buffers.push_back(kernel.buffers[position]);
  writers.buffers[0].role = Role::Result;
  writers.order = order_of(kernel.order, writers);
  return writers;
}

/// Whether no other statement reads an element before its last write.
bool is_read_when_finished(const ir::Kernel& kernel, int buffer) {
  for (const ir::Statement& reader : kernel.statements) {
    for (const ir::Op& op : reader.ops) {
      if (op.kind != ir::OpKind::Read || op.access.buffer != buffer ||
          reader.target.buffer == buffer)
        continue;
      const isl::map read = ir::access_relation(kernel, reader, op.access);
      const auto comes_later = [&](const ir::Statement& writer) {
        if (writer.target.buffer != buffer) return false;
        const isl::map meets =
            read.apply_range(ir::access_relation(kernel, writer, writer.target).reverse());
        return !precedes(kernel, reader.domain, writer.domain).is_disjoint(meets);
      };
      if (std::ranges::any_of(kernel.statements, comes_later)) return false;
    }
  }
  return true;
}

bool fold(ir::Kernel& kernel, int position) {
  ir::Buffer& buffer = kernel.buffers[position];
  if (buffer.role != Role::Temporary) return false;
  const std::optional<ir::Kernel> writers = writers_of(kernel, position);
  if (!writers || !is_read_when_finished(kernel, position)) return false;
  buffer.contents.resize(elements_in(buffer) * ir::byte_size(buffer.type));
  const ir::TensorView view{buffer.type, ir::static_shape(buffer), buffer.contents.data()};
  ir::evaluate(*writers, {&view, 1});
  buffer.role = Role::Constant;
  std::erase_if(kernel.statements,
                [&](const auto& each) { return each.target.buffer == position; });
  kernel.order = order_of(kernel.order, kernel);
  return true;
}

}  // namespace

bool fold_constants(ir::Kernel& kernel) {
  bool has_folded = false;
  for (bool changed = true; changed; has_folded |= changed) {
    changed = false;
    for (int buffer = 0; buffer < std::ssize(kernel.buffers); ++buffer)
      changed |= fold(kernel, buffer);
  }
  return has_folded;
}

}  // namespace synapse::compiler
