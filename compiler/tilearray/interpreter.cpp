#include "compiler/tilearray/interpreter.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <functional>

#include "compiler/ir/narrow_float.h"
#include "compiler/tilearray/arithmetic.h"
#include "compiler/tilearray/check.h"
#include "support/error.h"

namespace synapse::tilearray {
namespace {

using Kind = Node::Kind;
using Point = std::vector<std::int64_t>;

constexpr std::int64_t kIterationsPerPoll = 1024;
constexpr std::size_t kLongestPeriod = 1 << 24;

std::int64_t evaluate(const Affine& affine, const Point& point, std::int64_t place = 0) {
  std::int64_t sum = affine.constant + affine.position * place;
  for (std::size_t loop = 0; loop < point.size(); ++loop) {
    sum += affine.coefficient(loop) * point[loop];
  }
  return sum;
}

/// Narrow integers are sign-extended, and narrow floats become f32.
std::uint32_t read(const ir::TensorView& tensor, std::int64_t offset) {
  const int size = ir::byte_size(tensor.type);
  std::uint32_t bits = 0;
  std::memcpy(&bits, tensor.data + offset * size, size);
  if (ir::is_narrow_float(tensor.type))
    return std::bit_cast<std::uint32_t>(ir::from_narrow_bits(tensor.type, bits));
  const int unused = 32 - 8 * size;
  return static_cast<std::int32_t>(bits << unused) >> unused;
}

void write(const ir::TensorView& tensor, std::int64_t offset, std::uint32_t bits) {
  const int size = ir::byte_size(tensor.type);
  if (tensor.type == ir::Type::I1) bits &= 1;
  if (ir::is_narrow_float(tensor.type))
    bits = ir::to_narrow_bits(tensor.type, std::bit_cast<float>(bits));
  std::memcpy(tensor.data + offset * size, &bits, size);
}

void check_tensors(const Program& program, std::span<const ir::TensorView> tensors) {
  if (tensors.size() != program.tensors.size()) {
    throw UserError("program '{}' takes {} tensors, not {}", program.name, program.tensors.size(),
                    tensors.size());
  }
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const Tensor& wanted = program.tensors[i];
    const std::int64_t count = ir::element_count(wanted.shape);
    if (tensors[i].type != wanted.type || ir::element_count(tensors[i].shape) != count) {
      throw UserError("{} must have {} elements of {}, not {} of {}", wanted.name, count,
                      name(wanted.type), ir::element_count(tensors[i].shape),
                      name(tensors[i].type));
    }
    if (wanted.is_unsigned || wanted.bundling)
      throw UserError("{} is read in a way that only a dataflow uses; interpret its kernel",
                      wanted.name);
    if (ir::byte_size(wanted.type) > 4) {
      throw UserError("{} is {}, but a word has 32 bits", wanted.name, name(wanted.type));
    }
  }
}

/// A word, and the load that strayed from its tensor to make it, if one did. The hardware reads
/// something arbitrary there, which is harmless until it is stored.
/// It is packed to stay in a register, which makes the interpreter twice as fast.
struct Value {
  std::uint64_t bits : 32 = 0;
  std::uint64_t valid : 1 = 0;
  std::uint64_t stray : 31 = 0;  ///< That load's id plus 1, or 0.

  Word word() const { return {static_cast<std::uint32_t>(bits), valid != 0}; }
};

Value compute(const arch::Operation& row, Value a, Value b, Value c) {
  const arch::Opcode opcode = row.opcode;
  const Word word = apply(row, a.word(), b.word(), c.word());
  Value result{word.bits, word.valid ? 1U : 0U, (a.stray != 0 ? a : b).stray};
  const auto is_plain_zero = [](Value value) { return value.bits == 0 && value.stray == 0; };
  if (opcode == arch::Opcode::Select) result.stray = (c.bits != 0 ? a : b).stray;
  if (opcode == arch::Opcode::Phi) result.stray = (a.valid != 0 ? a : b).stray;
  if (opcode == arch::Opcode::And && (is_plain_zero(a) || is_plain_zero(b))) result.stray = 0;
  if (c.stray != 0) result.stray = c.stray;
  return result;
}

/// Elements are read once, before the first iteration.
void bind_elements(Program& program, std::span<const ir::TensorView> tensors) {
  const auto bind = [&](Operand& operand) {
    if (operand.kind != Operand::Kind::Element) return;
    operand = {.kind = Operand::Kind::Constant,
               .bits = read(tensors[operand.tensor], operand.offset)};
  };
  for (Node& node : program.nodes) {
    std::ranges::for_each(node.operands, bind);
    bind(node.initial);
  }
}

/// A period too short for its holds, drains and windows runs on past its outermost loop's end.
void lengthen_period(Program& program) {
  if (program.period_loops == 0) return;
  std::int64_t least = 1;
  for (const Node& node : program.nodes) {
    least = std::max<std::int64_t>({least, node.position + 1, node.stream.window_size});
  }
  const std::span<Loop> period = std::span(program.loops).last(program.period_loops);
  for (const Loop& inner : period.subspan(1)) {
    least = (least - 1) / std::max<std::int64_t>(inner.extent.constant, 1) + 1;
  }
  Affine& extent = period.front().extent;
  if (extent.constant > 0 && std::ranges::all_of(extent.coefficients, std::logical_not())) {
    extent.constant = std::max(extent.constant, least);
  }
}

/// Holds and drains look ahead within their period, so values are computed on demand and kept.
class Interpreter {
 public:
  Interpreter(const Program& program, std::span<const ir::TensorView> tensors,
              const std::function<void()>& poll)
      : program_(program), tensors_(tensors), poll_(poll), values_(program.nodes.size()) {
    for (const Node& node : program.nodes) {
      memory_ = std::max(memory_, node.initial.distance);
      for (const Operand& operand : node.operands) memory_ = std::max(memory_, operand.distance);
    }
  }

  void run() {
    Point point(program_.loops.size());
    visit_loop(0, point);
  }

 private:
  struct Slot {
    std::int64_t iteration = -1;
    Value value;
  };

  std::size_t first_period_loop() const { return program_.loops.size() - program_.period_loops; }

  void visit_loop(std::size_t loop, Point& point) {
    if (loop == point.size()) {
      if (period_.size() == kLongestPeriod) {
        throw UserError("a period of '{}' can have 2^24 iterations at most", program_.name);
      }
      period_.push_back(point);
    } else {
      const std::int64_t extent = evaluate(program_.loops[loop].extent, point);
      for (point[loop] = 0; point[loop] < extent; ++point[loop]) visit_loop(loop + 1, point);
    }
    if (loop == first_period_loop()) run_period();
  }

  void run_period() {
    for (std::int64_t iteration = period_start_; iteration < period_end(); ++iteration) {
      if (poll_ && iteration % kIterationsPerPoll == 0) poll_();
      oldest_ = iteration - memory_;
      for (int id = 0; id < std::ssize(program_.nodes); ++id) value(NodeId{id}, iteration);
    }
    period_start_ = period_end();
    period_.clear();
  }

  std::int64_t period_end() const { return period_start_ + std::ssize(period_); }
  const Point& point_of(std::int64_t iteration) const { return period_[iteration - period_start_]; }

  Slot& slot(NodeId id, std::int64_t iteration) {
    return values_[(iteration & (rows_ - 1)) * program_.nodes.size() + index(id)];
  }

  Value value(NodeId id, std::int64_t iteration) {
    if (iteration < 0) return {};
    const Slot& known = slot(id, iteration);
    return known.iteration == iteration ? known.value : evaluate_once(id, iteration);
  }

  Value evaluate_once(NodeId id, std::int64_t iteration) {
    if (iteration >= period_end()) return {};
    while (iteration - oldest_ >= rows_) {
      // Both halves are copies, so every slot is found again.
      values_.resize(2 * values_.size());
      std::copy_n(values_.begin(), values_.size() / 2, values_.begin() + values_.size() / 2);
      rows_ *= 2;
    }
    const Value result = execute(id, iteration);
    slot(id, iteration) = {iteration, result};
    return result;
  }

  Value fetch(const Operand& operand, std::int64_t iteration) {
    switch (operand.kind) {
      case Operand::Kind::Value:
        return value(operand.node, iteration - operand.distance);
      case Operand::Kind::Constant:
        return {operand.bits, 1};
      default:
        return {};
    }
  }

  Value fetch(const Node& node, std::size_t position, std::int64_t iteration) {
    return position < node.operands.size() ? fetch(node.operands[position], iteration) : Value{};
  }

  Value execute(NodeId id, std::int64_t iteration) {
    const Node& node = program_.node(id);
    const std::int64_t last = period_end() - 1;
    switch (node.kind) {
      case Kind::Compute:
        return compute(
            node.operation(),
            restarts(node, iteration) ? fetch(node.initial, iteration) : fetch(node, 0, iteration),
            fetch(node, 1, iteration), fetch(node, 2, iteration));
      case Kind::Forward:
        return fetch(node, 0, iteration);
      case Kind::Hold:
        return iteration > period_start_ ? value(id, iteration - 1)
                                         : fetch(node, 0, iteration + node.position);
      case Kind::Drain:
        return iteration == last - node.position ? fetch(node, 0, last) : fetch(node, 1, iteration);
      default:
        return execute_stream(id, iteration);
    }
  }

  bool restarts(const Node& node, std::int64_t iteration) const {
    const Point& point = point_of(iteration);
    return node.initial.kind != Operand::Kind::None &&
           std::all_of(point.end() - node.restart_loops, point.end(),
                       [](std::int64_t counter) { return counter == 0; });
  }

  Value execute_stream(NodeId id, std::int64_t iteration) {
    const Node& node = program_.node(id);
    const Stream& stream = node.stream;
    const Point& point = point_of(iteration);
    const std::int64_t place = stream.window == Stream::Window::Last ? period_end() - 1 - iteration
                                                                     : iteration - period_start_;
    if (stream.window != Stream::Window::All && place >= stream.window_size) return {};
    for (const Guard& guard : stream.guards) {
      const std::int64_t guarded = evaluate(guard.value, point, place);
      if (guarded < 0 || guarded >= guard.size) return {};
    }
    if (node.kind == Kind::Count) {
      return {static_cast<std::uint32_t>(evaluate(stream.subscripts[0], point, place)), 1};
    }
    const ir::Shape& shape = program_.tensors[stream.tensor].shape;
    std::int64_t offset = 0;
    for (std::size_t dimension = 0; dimension < shape.size(); ++dimension) {
      const std::int64_t subscript = evaluate(stream.subscripts[dimension], point, place);
      if (subscript < 0 || subscript >= shape[dimension]) return {};
      offset = offset * shape[dimension] + subscript;
    }
    const Value shift = fetch(node, node.kind == Kind::Store ? 1 : 0, iteration);
    offset += static_cast<std::int32_t>(shift.bits);
    std::uint32_t stray = shift.stray;
    if (stray == 0 && (offset < 0 || offset >= ir::element_count(shape))) stray = index(id) + 1;
    if (node.kind == Kind::Store) {
      store(node, iteration, offset, stray);
      return {};
    }
    return stray != 0 ? Value{.stray = stray} : Value{read(tensors_[stream.tensor], offset), 1};
  }

  void store(const Node& node, std::int64_t iteration, std::int64_t offset, std::uint32_t stray) {
    const ir::TensorView& tensor = tensors_[node.stream.tensor];
    const Value stored = fetch(node, 0, iteration);
    if (node.predicated && stored.valid == 0) return;
    if (stray == 0) stray = stored.stray;
    if (stray != 0) {
      throw UserError(
          "{}: its index leaves the tensor, and a store of iteration {} depends on that",
          describe(program_, NodeId{static_cast<int>(stray) - 1}), iteration);
    }
    const arch::Opcode add = ir::is_float(node.type) ? arch::Opcode::Fadd : arch::Opcode::Add;
    write(tensor, offset,
          adds(node, point_of(iteration)) ? apply(add, {read(tensor, offset)}, stored.word()).bits
                                          : stored.word().bits);
  }

  bool adds(const Node& node, const Point& point) const {
    if (node.update != Node::Update::Sum) return node.update == Node::Update::Add;
    const bool windowed = node.stream.window != Stream::Window::All;
    for (std::size_t loop = 0; loop < (windowed ? first_period_loop() : point.size()); ++loop) {
      const auto uses_loop = [&](const Affine& affine) { return affine.coefficient(loop) != 0; };
      if (point[loop] > 0 && std::ranges::none_of(node.stream.subscripts, uses_loop)) return true;
    }
    return false;
  }

  const Program& program_;
  std::span<const ir::TensorView> tensors_;
  const std::function<void()>& poll_;
  int memory_ = 1;  ///< How many past iterations an operand can name.
  std::vector<Point> period_;
  std::int64_t period_start_ = 0;
  std::vector<Slot> values_;  ///< A ring of `rows_` iterations, from `oldest_` on.
  std::int64_t rows_ = 1;
  std::int64_t oldest_ = 0;
};

}  // namespace

void interpret(const Program& program, std::span<const ir::TensorView> tensors,
               const std::function<void()>& poll) {
  check(program);
  check_tensors(program, tensors);
  Program bound = program;
  bind_elements(bound, tensors);
  lengthen_period(bound);
  Interpreter(bound, tensors, poll).run();
}

}  // namespace synapse::tilearray
