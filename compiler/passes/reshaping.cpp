#include "compiler/passes/reshaping.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "compiler/ir/access.h"
#include "compiler/ir/isl/context.h"
#include "compiler/ir/query.h"
#include "compiler/passes/cut.h"
#include "compiler/passes/helpers.h"
#include "compiler/schedule/nests/affine.h"

namespace synapse::compiler {
namespace {

/// Shorter rows are strides, as in `x[2 * i]`.
constexpr std::int64_t kShortestRow = 4;

struct Use {
  ir::Statement* statement;
  ir::Access* access;
};

std::vector<Use> uses_of(ir::Kernel& kernel, int buffer) {
  std::vector<Use> uses;
  for (ir::Statement& statement : kernel.statements) {
    if (statement.target.buffer == buffer) uses.push_back({&statement, &statement.target});
    for (ir::Op& op : statement.ops) {
      if (op.kind == ir::OpKind::Read && op.access.buffer == buffer)
        uses.push_back({&statement, &op.access});
    }
  }
  return uses;
}

void set_shape(ir::Buffer& buffer, const ir::Shape& shape) {
  buffer.shape.clear();
  for (const std::int64_t size : shape)
    buffer.shape.emplace_back(poly::context(), fmt::format("{{ [({})] }}", size));
}

/// The row and the column of an offset, if no loop crosses the end of a row.
std::optional<std::pair<loops::Affine, loops::Affine>> in_rows(const loops::Affine& offset,
                                                               std::int64_t pitch,
                                                               const isl::set& domain) {
  loops::Affine row;
  for (int loop = 0; loop < std::ssize(offset.coefficients); ++loop) {
    // A diagonal moves along both.
    const double rows = static_cast<double>(offset.coefficients[loop]) / static_cast<double>(pitch);
    if (std::abs(rows) > 0.75) row = add_scaled(row, loops::loop_index(loop, std::llround(rows)));
  }
  const loops::Interval rest =
      loops::interval(to_isl(add_scaled(offset, row, -pitch), domain.space()), domain);
  row.constant = (rest.low - (rest.low % pitch + pitch) % pitch) / pitch;
  if (rest.high >= (row.constant + 1) * pitch) return std::nullopt;
  return std::pair(row, add_scaled(offset, row, -pitch));
}

/// Splits the first dimension in two, by the shortest pitch that suits every use.
bool split_rows(ir::Kernel& kernel, int buffer) {
  ir::Shape shape = ir::static_shape(kernel.buffers[buffer]);
  const std::vector<Use> uses = uses_of(kernel, buffer);
  std::vector<loops::Affine> offsets;
  std::set<std::int64_t> pitches;
  for (const auto& [statement, access] : uses) {
    const auto offset = ir::is_affine(*access)
                            ? loops::to_affine(*access->subscripts[0].affine, statement->domain)
                            : std::nullopt;
    if (!offset || statement->domain.is_empty()) return false;
    offsets.push_back(*offset);
    if (std::ranges::count(offset->coefficients, 0) + 2 > std::ssize(offset->coefficients))
      continue;
    for (const std::int64_t step : offset->coefficients) pitches.insert(std::abs(step));
  }
  for (const std::int64_t pitch : pitches) {
    if (pitch < kShortestRow || pitch >= shape[0] || shape[0] % pitch != 0) continue;
    std::vector<std::pair<loops::Affine, loops::Affine>> parts;
    for (std::size_t at = 0; at == parts.size() && at < uses.size(); ++at) {
      if (const auto own = in_rows(offsets[at], pitch, uses[at].statement->domain))
        parts.push_back(*own);
    }
    if (parts.size() < uses.size()) continue;
    for (std::size_t at = 0; at < uses.size(); ++at) {
      const isl::space space = uses[at].statement->domain.space();
      std::vector<ir::Subscript>& subscripts = uses[at].access->subscripts;
      subscripts[0] = {to_isl(parts[at].second, space)};
      subscripts.insert(subscripts.begin(), {to_isl(parts[at].first, space)});
    }
    shape.insert(shape.begin(), shape[0] / pitch);
    shape[1] = pitch;
    set_shape(kernel.buffers[buffer], shape);
    return true;
  }
  return false;
}

/// The operation whose digits the subscripts are.
std::optional<int> computed_offset(const Use& use, const ir::Shape& shape) {
  const std::vector<ir::Op>& ops = use.statement->ops;
  const auto operand = [&](int at, ir::OpKind kind, ir::OpKind quick, std::int64_t number) {
    const ir::Op& op = ops[at];
    const bool matches =
        (op.kind == kind || op.kind == quick) && ops[op.operands[1]].kind == ir::OpKind::Constant;
    if (!matches) return -1;
    const std::int64_t given = ops[op.operands[1]].integer;
    const std::int64_t meant = op.kind == kind              ? given
                               : op.kind == ir::OpKind::And ? given + 1
                                                            : std::int64_t{1} << (given & 31);
    return meant == number ? op.operands[0] : -1;
  };
  std::set<int> offsets;
  std::int64_t pitch = ir::element_count(shape);
  for (std::size_t dim = 0; dim < shape.size(); ++dim) {
    const std::int64_t outer = std::exchange(pitch, pitch / shape[dim]);
    if (shape[dim] == 1) continue;
    int at = use.access->subscripts[dim].op;
    if (at >= 0 && pitch > 1) at = operand(at, ir::OpKind::Udiv, ir::OpKind::Lshr, pitch);
    if (at >= 0 && outer < ir::element_count(shape))
      at = operand(at, ir::OpKind::Urem, ir::OpKind::And, outer);
    offsets.insert(at);
  }
  return offsets.size() == 1 && *offsets.begin() >= 0 ? std::optional(*offsets.begin())
                                                      : std::nullopt;
}

/// Appends what the row-major offset needs to `statement`.
ir::Subscript offset_of(const ir::Access& access, const ir::Shape& shape,
                        ir::Statement& statement) {
  const auto append = [&](ir::Op op) {
    statement.ops.push_back(std::move(op));
    return static_cast<int>(statement.ops.size()) - 1;
  };
  isl::pw_aff affine = statement.domain.space().zero_aff_on_domain();
  std::vector<int> terms;
  std::int64_t pitch = ir::element_count(shape);
  for (std::size_t dim = 0; dim < shape.size(); ++dim) {
    pitch /= shape[dim];
    const ir::Subscript& at = access.subscripts[dim];
    if (at.affine) affine = affine.add(at.affine->scale(pitch));
    if (at.affine) continue;
    const int word = append({ir::OpKind::Cast, ir::Type::I32, {at.op}});
    terms.push_back(append({ir::OpKind::Mul, ir::Type::I32, {word, append({.integer = pitch})}}));
  }
  if (terms.empty()) return {affine};
  int sum = append({.kind = ir::OpKind::Index, .index = affine});
  for (const int term : terms) sum = append({ir::OpKind::Add, ir::Type::I32, {sum, term}});
  return {.op = sum};
}

/// Padding, which lies outside one dimension, would have no such place in a vector.
bool reads_padding(const ir::Kernel& kernel, const Use& use) {
  return !use.statement->domain.is_subset(
      ir::access_relation(kernel, *use.statement, *use.access).domain());
}

void join_rows(ir::Kernel& kernel, int buffer) {
  const ir::Shape shape = ir::static_shape(kernel.buffers[buffer]);
  const std::vector<Use> uses = uses_of(kernel, buffer);
  if (std::ranges::count_if(shape, [](std::int64_t size) { return size > 1; }) < 2 ||
      std::ranges::none_of(
          uses, [&](const Use& use) { return computed_offset(use, shape).has_value(); }) ||
      std::ranges::any_of(uses, [&](const Use& use) { return reads_padding(kernel, use); }))
    return;
  for (ir::Statement& statement : kernel.statements) {
    ir::Statement made = statement;
    made.ops.clear();
    std::vector<int> moved;
    const auto renumber = [&](int& op) { op = moved[op]; };
    const auto join = [&](ir::Access& access) {
      if (access.buffer != buffer) return;
      const std::optional<int> offset = computed_offset({&made, &access}, shape);
      access.subscripts = {offset ? ir::Subscript{.op = *offset} : offset_of(access, shape, made)};
    };
    for (ir::Op op : statement.ops) {
      for_each_input(op, renumber);
      if (op.kind == ir::OpKind::Read) join(op.access);
      moved.push_back(static_cast<int>(made.ops.size()));
      made.ops.push_back(std::move(op));
    }
    for_each_output(made, renumber);
    join(made.target);
    statement = without_repeats(made);
  }
  set_shape(kernel.buffers[buffer], {ir::element_count(shape)});
}

}  // namespace

Function reshaped(Function function) {
  auto* kernel =
      function.parts.size() == 1 ? std::get_if<ir::Kernel>(function.parts.data()) : nullptr;
  for (int buffer = 0; kernel != nullptr && buffer < std::ssize(kernel->buffers); ++buffer) {
    if (ir::element_count(ir::static_shape(kernel->buffers[buffer])) == 0) continue;
    if (kernel->buffers[buffer].shape.size() == 1) {
      while (split_rows(*kernel, buffer)) {
      }
    } else {
      join_rows(*kernel, buffer);
    }
    function.buffers[buffer].shape = kernel->buffers[buffer].shape;
  }
  return function;
}

}  // namespace synapse::compiler
