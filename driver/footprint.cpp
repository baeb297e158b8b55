#include "driver/footprint.h"

#include <isl/schedule.h>

#include <algorithm>

#include "compiler/ir/access.h"
#include "compiler/ir/builder.h"
#include "compiler/ir/isl/context.h"
#include "compiler/ir/isl/memo.h"
#include "compiler/ir/query.h"
#include "compiler/ir/reference.h"
#include "compiler/tilearray/affine.h"
#include "driver/nests.h"

namespace synapse::driver {
namespace {

/// Where the data decides, whether to assume the fewest reads of older values, or the most.
enum class Assume : std::uint8_t { FewestReads, MostReads };

/// How some statements use one buffer.
struct BufferUse {
  explicit BufferUse(const ir::Buffer& buffer)
      : read_first(isl::set::empty(ir::elements(buffer).space())),
        written(read_first),
        maybe_written(read_first) {}

  /// Adds what runs afterwards.
  void append(const BufferUse& later, Assume assume) {
    const isl::set& replaced = assume == Assume::MostReads ? written : maybe_written;
    read_first = read_first.unite(later.read_first.subtract(replaced)).coalesce();
    written = written.unite(later.written).coalesce();
    maybe_written = maybe_written.unite(later.maybe_written).coalesce();
  }

  isl::set read_first;  ///< Before they write it.
  isl::set written;
  isl::set maybe_written;
};

using StatementFilter = std::function<bool(const ir::Statement&)>;

BufferUse use_by(const ir::Kernel& kernel, const ir::Buffer& buffer, Assume assume,
                 const StatementFilter& chosen) {
  BufferUse use(buffer);
  isl::union_map reads = isl::union_map::empty(poly::context());
  isl::union_map writes = reads;
  const auto is_of_buffer = [&](const ir::Access& access) {
    return kernel.buffers[access.buffer].name == buffer.name;
  };
  for (const ir::Statement& statement : kernel.statements) {
    if (!chosen(statement)) continue;
    for (const ir::Op& op : statement.ops) {
      if (op.kind == ir::OpKind::Read && is_of_buffer(op.access) &&
          (assume == Assume::MostReads || ir::is_affine(op.access))) {
        reads = reads.unite(ir::access_relation(kernel, statement, op.access));
      }
    }
    if (!is_of_buffer(statement.target)) continue;
    const isl::map write = ir::access_relation(kernel, statement, statement.target);
    const bool is_certain = !statement.condition && ir::is_affine(statement.target);
    use.maybe_written = use.maybe_written.unite(write.range());
    if (is_certain) use.written = use.written.unite(write.range());
    if (is_certain || assume == Assume::FewestReads) writes = writes.unite(write);
  }
  if (!reads.is_empty() && !writes.is_empty()) {
    constexpr std::size_t kRememberedFlows = 256;
    static poly::Memo<isl::union_map> memo(kRememberedFlows);
    reads = memo.find_or(poly::Key(reads, writes, kernel.order), [&] {
      return isl::union_access_info(reads)
          .set_must_source(writes)
          .set_schedule(kernel.order)
          .compute_flow()
          .may_no_source();
    });
  }
  use.read_first = reads.range().extract_set(use.read_first.space());
  return use;
}

/// The elements of a stream in the space of `all`, or none if they depend on data or on the place
/// in a period in a way that is not followed here.
isl::set stream_elements(const tilearray::Program& program, const tilearray::Node& node,
                         const isl::set& all) {
  const tilearray::Stream& stream = node.stream;
  const std::size_t plain_operands = node.kind == tilearray::Node::Kind::Store ? 1 : 0;
  const bool is_windowed = stream.window != tilearray::Stream::Window::All;
  bool is_known = node.operands.size() == plain_operands && !node.predicated;

  std::vector<tilearray::Loop> loops = program.loops;
  std::int64_t period = 1;
  for (const tilearray::Loop& loop : std::span(loops).last(program.period_loops)) {
    is_known = is_known && (!is_windowed || is_constant(loop.extent));
    period *= loop.extent.constant;
  }
  loops.push_back(
      {"place", {is_windowed ? std::min<std::int64_t>(stream.window_size, period) : 1}});
  isl::set points = tilearray::iterations(loops);
  const isl::space space = points.space();
  const auto function = [&](tilearray::Affine value) {
    is_known = is_known && (is_windowed || value.position == 0);
    value.coefficients.resize(loops.size());
    value.coefficients.back() = value.position;
    return tilearray::to_isl(value, space);
  };
  for (const tilearray::Guard& guard : stream.guards) {
    const isl::aff value = function(guard.value);
    points = points.intersect(value.ge_set(function({0})))
                 .intersect(value.lt_set(function({guard.size})));
  }
  isl::map access = isl::manage(isl_map_from_domain(points.release()));
  for (const tilearray::Affine& subscript : stream.subscripts) {
    access = isl::manage(
        isl_map_flat_range_product(access.release(), function(subscript).as_map().release()));
  }
  if (!is_known) return isl::set::empty(all.space());
  return access.set_range_tuple(isl::manage(isl_set_get_tuple_id(all.get())))
      .range()
      .intersect(all);
}

BufferUse use_by(const tilearray::Program& program, const ir::Buffer& buffer, Assume assume) {
  using Node = tilearray::Node;
  BufferUse use(buffer);
  const isl::set all = ir::elements(buffer);
  isl::set loaded = use.read_first;
  std::vector<const tilearray::Stream*> loads;
  for (const Node& node : program.nodes) {
    const auto is_bound_from_it = [&](const tilearray::Operand& operand) {
      return operand.kind == tilearray::Operand::Kind::Element &&
             program.tensors[operand.tensor].name == buffer.name;
    };
    if (assume == Assume::MostReads &&
        (is_bound_from_it(node.initial) || std::ranges::any_of(node.operands, is_bound_from_it))) {
      use.read_first = all;
    }
    if (node.kind != Node::Kind::Load && node.kind != Node::Kind::Store) continue;
    const tilearray::Tensor& tensor = program.tensors[node.stream.tensor];
    if (tensor.name != buffer.name) continue;
    const isl::set known = tensor.shape == ir::static_shape(buffer)
                               ? stream_elements(program, node, all)
                               : isl::set::empty(all.space());
    const bool is_load = node.kind == Node::Kind::Load;
    if (assume == Assume::MostReads && (is_load || node.update == Node::Update::Add)) {
      use.read_first = all;
    }
    if (is_load) {
      loaded = loaded.unite(known);
      loads.push_back(&node.stream);
      continue;
    }
    const bool updates =
        node.update == Node::Update::Add ||
        std::ranges::any_of(loads, [&](auto* load) { return *load == node.stream; });
    if (updates) use.read_first = use.read_first.unite(known.subtract(use.maybe_written));
    use.written = use.written.unite(known);
    use.maybe_written = known.is_empty() ? all : use.maybe_written.unite(known);
  }
  use.read_first = use.read_first.unite(loaded.subtract(use.maybe_written));
  return use;
}

enum class Side : std::uint8_t { Array, Host };

BufferUse use_by(const frontend::Function& function, const ir::Buffer& buffer, Assume assume,
                 const codegen::Executable& executable = {}, Side side = Side::Array) {
  BufferUse use(buffer);
  for (int part = 0; part < std::ssize(function.parts); ++part) {
    const auto is_on_side = [&](const ir::Statement& statement) {
      return runs_on_host(executable, part, statement) == (side == Side::Host);
    };
    if (const auto* kernel = std::get_if<ir::Kernel>(&function.parts[part])) {
      use.append(use_by(*kernel, buffer, assume, is_on_side), assume);
    } else if (side == Side::Array) {
      const auto& mapped = std::get<mapper::Mapped>(function.parts[part]);
      use.append(use_by(mapped.program, buffer, assume), assume);
    }
  }
  return use;
}

}  // namespace

std::uint64_t least_traffic_bytes(const codegen::Executable& executable,
                                  const frontend::Function& function) {
  using Role = ir::Buffer::Role;
  std::uint64_t bytes = 0;
  for (std::size_t at = 0; at < function.buffers.size(); ++at) {
    const ir::Buffer& buffer = function.buffers[at];
    const BufferUse host = use_by(function, buffer, Assume::FewestReads, executable, Side::Host);
    // A temporary of the array's own may never leave the scratchpad.
    const bool is_temporary = buffer.role == Role::Temporary;
    if (is_temporary && host.read_first.is_empty() && host.written.is_empty()) continue;
    const BufferUse array = use_by(function, buffer, Assume::FewestReads, executable);
    const bool starts_as_zeros = is_temporary || buffer.role == Role::Result;
    const std::uint64_t moved =
        ir::count_points(starts_as_zeros ? array.read_first.intersect(host.written)
                                         : array.read_first) +
        ir::count_points(is_temporary ? array.written.intersect(host.read_first) : array.written);
    bytes += moved * executable.allocations[at].element_bytes();
  }
  return bytes;
}

bool needs_zeros(const frontend::Function& function, const ir::Buffer& buffer) {
  const bool is_result = buffer.role == ir::Buffer::Role::Result;
  if (!is_result && buffer.role != ir::Buffer::Role::Temporary) return false;
  const BufferUse use = use_by(function, buffer, Assume::MostReads);
  return !use.read_first.is_empty() || (is_result && !ir::elements(buffer).is_subset(use.written));
}

std::vector<std::uint8_t> overwritten_elements(const frontend::Function& function,
                                               const ir::Buffer& buffer) {
  const BufferUse use = use_by(function, buffer, Assume::MostReads);
  const isl::set overwritten = use.written.subtract(use.read_first).coalesce();
  if (overwritten.is_empty()) return {};
  const ir::Shape shape = ir::static_shape(buffer);
  const bool is_whole = overwritten.is_equal(ir::elements(buffer));
  std::vector<std::uint8_t> marks(ir::element_count(shape), is_whole ? 1 : 0);
  if (is_whole) return marks;

  // The interpreter visits a set far faster than ISL lists its points.
  ir::Statement marking{
      .name = buffer.name, .domain = overwritten, .ops = {{.type = ir::Type::I8, .integer = 1}}};
  const isl::multi_aff indices = overwritten.space().identity_multi_aff_on_domain();
  for (int dim = 0; dim < std::ssize(shape); ++dim) {
    marking.target.subscripts.push_back({indices.at(dim)});
  }
  const ir::Kernel kernel{.buffers = {{"marks", ir::Type::I8, buffer.shape}},
                          .statements = {marking},
                          .order = ir::loop_nest(overwritten)};
  const ir::TensorView view{ir::Type::I8, shape, reinterpret_cast<std::byte*>(marks.data())};
  ir::evaluate(kernel, {&view, 1});
  return marks;
}

}  // namespace synapse::driver
