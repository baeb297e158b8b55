#include "tests/compiler/mapper/programs.h"

#include "compiler/mapper/random.h"

namespace synapse::mapper::samples {

using arch::Opcode;
using ir::Type;
using tilearray::Affine;
using tilearray::Builder;
using tilearray::immediate;
using tilearray::loop_index;
using tilearray::Operand;
using tilearray::Program;
using tilearray::Site;
using tilearray::Stream;

arch::Description array(int columns, int rows, arch::Topology topology) {
  return {.columns = columns, .rows = rows, .topology = topology};
}

Site on(int x, int y) { return {.tile = arch::Coord{x, y}}; }

Stream along(int tensor, std::int64_t offset) { return {tensor, {loop_index(0, 1, offset)}}; }

Program small_gemm() {
  Builder builder("gemm");
  for (const char* name : {"A", "B", "C"}) builder.tensor(name, Type::I32, {3, 3});
  const Affine row = loop_index(builder.loop("i", 3));
  Operand sums[3];
  for (int k = 0; k < 3; ++k) {
    Operand a = builder.load({0, {row, {k}}}, on(0, 3 - k));
    for (int j = 0; j < 3; ++j) {
      const auto mac = builder.mac(a, tilearray::element(1, 3 * k + j), sums[j], on(j + 1, 3 - k));
      sums[j] = mac.accumulated;
      a = mac.forwarded;
    }
  }
  for (int j = 0; j < 3; ++j) builder.store(sums[j], {2, {row, {j}}}, on(j + 1, 0));
  return builder.build();
}

Program weight_stationary(int side, int m, int column_blocks) {
  Builder builder("ws");
  builder.tensor("A", Type::I32, {m, side});
  builder.tensor("B", Type::I32, {side, side * column_blocks});
  builder.tensor("C", Type::I32, {m, side * column_blocks});
  const int block = builder.loop("j", column_blocks);
  const Affine row = loop_index(builder.loop("i", m));
  builder.set_period(1);
  std::vector<Operand> inputs;
  for (int y = 0; y < side; ++y)
    inputs.push_back(builder.load({0, {row, {side - 1 - y}}}, on(0, y)));
  for (int x = 0; x < side; ++x) {
    const Affine column = loop_index(block, side, x);
    Operand weights =
        builder.load({1, {{.position = 1}, column}, {}, Stream::Window::First, side}, on(x, 0));
    std::vector<Operand> held;
    for (int y = 0; y < side; ++y) {
      weights = builder.forward(weights, on(x, y));
      held.push_back(builder.hold(weights, side - 1 - y, on(x, y)));
    }
    Operand sum;
    for (int y = side - 1; y >= 0; --y) {
      const auto mac = builder.mac(inputs[y], held[y], sum, on(x, y));
      sum = mac.accumulated;
      inputs[y] = mac.forwarded;
    }
    builder.store(sum, {2, {row, column}}, on(x, 0));
  }
  return builder.build();
}

Program output_stationary(int side, int k, int column_blocks) {
  Builder builder("os");
  builder.tensor("A", Type::I32, {side, k});
  builder.tensor("B", Type::I32, {k, side * column_blocks});
  builder.tensor("C", Type::I32, {side, side * column_blocks});
  const int block = builder.loop("j", column_blocks);
  const Affine depth = loop_index(builder.loop("k", k));
  builder.set_period(1);
  std::vector<Operand> inputs;
  for (int y = 0; y < side; ++y) inputs.push_back(builder.load({0, {{y}, depth}}, on(0, y)));
  for (int x = 0; x < side; ++x) {
    const Affine column = loop_index(block, side, x);
    Operand b = builder.load({1, {depth, column}}, on(x, 0));
    std::vector<Operand> sums;
    for (int y = 0; y < side; ++y) {
      b = builder.forward(b, on(x, y));
      inputs[y] = builder.forward(inputs[y], on(x, y));
      sums.push_back(builder.accumulate(Opcode::Mac, {inputs[y], b}, immediate(0), 1, on(x, y)));
      builder.node(sums.back().node).beside = inputs[y].node;
    }
    Operand drained;
    for (int y = side - 1; y >= 0; --y) {
      drained = builder.drain(sums[y], drained, side - 1 - y, on(x, y));
    }
    const Affine row{.constant = side - 1, .position = -1};
    builder.store(drained, {2, {row, column}, {}, Stream::Window::Last, side}, on(x, 0));
  }
  return builder.build();
}

arch::Description with_late_addends(arch::Description description) {
  description.latencies = {
      {Opcode::Mul, 3}, {Opcode::Mac, 5}, {Opcode::Fadd, 4}, {Opcode::Fmul, 4}};
  description.pipeline.units = true;
  return description;
}

Program dot_product(int length) {
  Builder builder("dot");
  builder.loop("i", length);
  const Operand x = builder.load(along(builder.tensor("x", Type::I32, {length})));
  const Operand y = builder.load(along(builder.tensor("y", Type::I32, {length})));
  const Operand product = builder.compute(Opcode::Mul, {x, y});
  builder.store(builder.accumulate(Opcode::Add, {product}, immediate(0), 1),
                along(builder.tensor("sum", Type::I32, {1}), 1 - length));
  return builder.build();
}

Program histogram(int length, int bins) {
  Builder builder("histogram");
  builder.loop("i", length);
  const Operand value = builder.load(along(builder.tensor("values", Type::I32, {length})));
  const Operand bin = builder.compute(Opcode::Urem, {value, immediate(bins)});
  const Stream counts{builder.tensor("counts", Type::I32, {bins}), {Affine{}}};
  const Operand count = builder.load(counts, {}, bin);
  const auto stored = builder.store(builder.compute(Opcode::Add, {count, immediate(1)}), counts, {},
                                    tilearray::Node::Update::Overwrite, bin);
  builder.order(stored, count.node, 1);
  return builder.build();
}

Program additions(int count, const Site& site) {
  Builder builder("additions");
  builder.loop("i", 10);
  Operand value = builder.load(along(builder.tensor("x", Type::I32, {10})));
  for (int step = 1; step <= count; ++step) {
    value = builder.compute(Opcode::Add, {value, immediate(step)}, site);
  }
  builder.store(value, along(builder.tensor("y", Type::I32, {10})));
  return builder.build();
}

namespace {

class RandomProgram {
 public:
  RandomProgram(std::uint64_t seed, const RandomShape& shape, const arch::Architecture& arch)
      : random_(seed), shape_(shape), arch_(arch) {}

  Program build() {
    builder_.loop("i", kRows);
    builder_.loop("j", kColumns);
    builder_.set_period(shape_.every_kind ? 1 : 0);
    builder_.tensor("x", Type::I32, {kRows + 2, kColumns + 2});
    add_load();
    for (int made = 0; made < shape_.operations; ++made) {
      if (loads_ < 6 && random_.below(3) == 0) add_load();
      add_operation();
      if (shape_.every_kind && random_.below(2) == 0) add_rare_node();
    }
    while (unused_.size() > 3) {
      add(builder_.compute(Opcode::Xor, {take_unused(), take_unused()}, site(false)));
    }
    for (const Operand& value : unused_) {
      const std::string name = "y" + std::to_string(index(value.node));
      const auto store = builder_.store(
          value, stream(builder_.tensor(name, Type::I32, {kRows, kColumns}), 0, 0), site(true));
      builder_.node(store).predicated = shape_.every_kind && random_.below(2) == 0;
    }
    return builder_.build();
  }

 private:
  static constexpr int kRows = 3;
  static constexpr int kColumns = 40;

  static Stream stream(int tensor, int down, int right) {
    return {tensor, {loop_index(0, 1, down), loop_index(1, 1, right)}};
  }

  Site site(bool needs_memory) {
    if (random_.fraction() >= shape_.placed) return {};
    for (;;) {
      const arch::Tile& tile = arch_.tiles()[random_.below(arch_.tiles().size())];
      const bool can_send = !tile.outputs.empty() || arch_.tiles().size() == 1;
      if (can_send && (tile.has_memory() || !needs_memory)) return {.tile = tile.at};
    }
  }

  void add(Operand value) {
    values_.push_back(value);
    unused_.push_back(value);
  }

  void add_load() {
    ++loads_;
    add(random_.below(6) == 0
            ? builder_.count(loop_index(random_.below(2), 3, 1), {}, site(true))
            : builder_.load(stream(0, random_.below(3), random_.below(3)), site(true)));
  }

  Operand take_unused() {
    const Operand value = random_.pick(unused_);
    std::erase(unused_, value);
    return value;
  }

  Operand any_operand() {
    if (random_.below(6) == 0) return immediate(random_.below(4));
    if (!unused_.empty() && random_.below(3) > 0) return take_unused();
    return values_[values_.size() - 1 - random_.below(std::min<std::size_t>(values_.size(), 6))];
  }

  void add_operation() {
    constexpr Opcode kOpcodes[] = {Opcode::Add, Opcode::Sub, Opcode::Mul,    Opcode::Mac,
                                   Opcode::Xor, Opcode::Max, Opcode::Select, Opcode::Ashr,
                                   Opcode::Add, Opcode::Sub, Opcode::Lt,     Opcode::Rem};
    if (shape_.recurrences && random_.below(6) == 0) return add_recurrence();
    const Opcode opcode = random_.pick(kOpcodes);
    std::vector<Operand> operands(arch::operation(opcode).operands);
    for (Operand& operand : operands) operand = any_operand();
    add(builder_.compute(opcode, operands, site(false)));
  }

  void add_rare_node() {
    const Operand value = random_.pick(values_);
    const int reach = random_.below(4);
    const Operand other = any_operand();
    const bool has_room = stationary_ < std::min<int>(2, std::ssize(arch_.tiles()));
    switch (random_.below(has_room ? 6 : 4)) {
      case 0:
        return add(builder_.mac(value, tilearray::element(0, reach), other, site(false)).forwarded);
      case 1: {
        const Operand started = builder_.count({1}, {{loop_index(1, 1, -1 - reach), kColumns}});
        return add(builder_.compute(Opcode::Select,
                                    {tilearray::value_of(value.node, 1 + reach), other, started}));
      }
      case 2:
        return add(builder_.load(stream(0, 0, 0), site(true),
                                 builder_.compute(Opcode::And, {value, immediate(1)})));
      case 3:
        return add(builder_.compute(Opcode::Grant, {other, builder_.forward(value, site(false))}));
      case 4:
        ++stationary_;
        return add(builder_.compute(Opcode::Sub, {other, builder_.hold(value, reach)}));
      default:
        ++stationary_;
        return add(builder_.drain(value, other, reach));
    }
  }

  /// A reduction whose value passes through up to two more operations before it comes back.
  void add_recurrence() {
    const Operand first =
        builder_.accumulate(Opcode::Add, {any_operand()}, immediate(random_.below(2)),
                            1 + random_.below(2), site(false));
    Operand last = first;
    for (int more = random_.below(3); more > 0; --more) {
      last = builder_.compute(Opcode::Sub, {last, any_operand()}, site(false));
    }
    builder_.node(first.node).operands[0] = tilearray::value_of(last.node, 1);
    add(last);
  }

  Random random_;
  RandomShape shape_;
  const arch::Architecture& arch_;
  Builder builder_{"random"};
  std::vector<Operand> values_;
  std::vector<Operand> unused_;
  int loads_ = 0;
  int stationary_ = 0;
};

}  // namespace

Program random_program(std::uint64_t seed, const RandomShape& shape,
                       const arch::Architecture& arch) {
  return RandomProgram(seed, shape, arch).build();
}

}  // namespace synapse::mapper::samples
