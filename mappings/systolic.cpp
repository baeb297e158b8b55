#include "mappings/systolic.h"

#include <algorithm>

#include "compiler/backend/array/streams.h"
#include "compiler/tilearray/builder.h"

namespace synapse::mappings {
namespace {

using tilearray::Affine;
using tilearray::Operand;
using tilearray::Stream;
using Window = tilearray::Stream::Window;

/// In a stream's place on the grid: the row is its place in the period.
constexpr int kByPosition = -1;

/// Writes a contraction's accesses as streams of the grid's rows and columns.
class Weaver {
 public:
  Weaver(const Contraction& contraction, const Roles& roles, const Grid& grid,
         const arch::Architecture& arch)
      : builder(contraction.name),
        ports(arch),
        contraction_(contraction),
        roles_(roles),
        grid_(grid),
        program_loops_(contraction.loops.size()) {
    for (const std::vector<int>* group : {&roles.outer, &roles.period}) {
      for (int loop : *group) {
        const tilearray::Loop& source = contraction.loops[loop];
        program_loops_[loop] =
            builder.loop(source.name, codegen::ceil_div(source.extent.constant, factor(loop)));
      }
    }
    builder.set_period(static_cast<int>(roles.period.size()));
  }

  /// `guarded` are the loops that must not run past their ends, where the grid or a padded period
  /// is larger than what is left of them.
  Stream stream(const TensorAccess& access, int row, int column, const std::vector<int>& guarded,
                Window window = Window::All) {
    Stream result{.tensor = tensor(access.tensor),
                  .window = window,
                  .window_size = window == Window::All ? 0 : grid_.rows};
    for (const Affine& subscript : access.subscripts) {
      Affine sum{subscript.constant};
      for (int loop = 0; loop < std::ssize(program_loops_); ++loop) {
        sum = tilearray::add_scaled(sum, source_index(loop, row, column),
                                    subscript.coefficient(loop));
      }
      result.subscripts.push_back(sum);
    }
    for (int loop : guarded) {
      result.guards.push_back(
          {source_index(loop, row, column), contraction_.loops[loop].extent.constant});
    }
    return result;
  }

  Operand load(Stream stream, arch::Coord user) {
    return builder.load(std::move(stream), {ports.load_for(user)});
  }

  void store(const Operand& value, Stream stream, arch::Coord producer) {
    using Update = tilearray::Node::Update;
    builder.store(value, std::move(stream), {ports.store_for(producer)},
                  contraction_.starts_at_zero ? Update::Sum : Update::Add);
  }

  tilearray::Builder builder;
  StreamPorts ports;

 private:
  int factor(int loop) const {
    if (loop == roles_.rows) return grid_.rows;
    return loop == roles_.columns ? grid_.columns : 1;
  }

  Affine source_index(int loop, int row, int column) const {
    Affine index = tilearray::loop_index(program_loops_[loop], factor(loop));
    if (loop == roles_.columns) index.constant = column;
    if (loop == roles_.rows && row == kByPosition) index.position = 1;
    if (loop == roles_.rows && row != kByPosition) index.constant = row;
    return index;
  }

  int tensor(const tilearray::Tensor& tensor) {
    const auto& known = builder.program().tensors;
    const auto found = std::ranges::find(known, tensor.name, &tilearray::Tensor::name);
    return found != known.end() ? static_cast<int>(found - known.begin())
                                : builder.tensor(tensor.name, tensor.type, tensor.shape);
  }

  const Contraction& contraction_;
  const Roles& roles_;
  const Grid& grid_;
  std::vector<int> program_loops_;  ///< By loop of the contraction.
};

/// `held` stays in the tiles, `streamed` flows east and sums flow south. The next array tile's
/// elements climb the north links meanwhile, and are swapped in with the data's own skew.
void hold_operand(Weaver& weaver, const TensorAccess& streamed, const TensorAccess& held,
                  const TensorAccess& output, const Roles& roles, const Grid& grid) {
  tilearray::Builder& builder = weaver.builder;
  const int south = grid.rows - 1;
  std::vector<Operand> flowing;
  flowing.reserve(grid.rows);
  for (int row = 0; row < grid.rows; ++row) {
    flowing.push_back(weaver.load(weaver.stream(streamed, row, 0, {roles.rows}), grid.at(row, 0)));
  }
  for (int column = 0; column < grid.columns; ++column) {
    Operand climbing =
        weaver.load(weaver.stream(held, kByPosition, column, {roles.rows}, Window::First),
                    grid.at(south, column));
    std::vector<Operand> weights(grid.rows);
    for (int row = south; row >= 0; --row) {
      climbing = builder.forward(climbing, {grid.at(row, column)});
      weights[row] = builder.hold(climbing, row, {grid.at(row, column)});
    }
    Operand sum;
    for (int row = 0; row < grid.rows; ++row) {
      const tilearray::MacResult result =
          builder.mac(flowing[row], weights[row], sum, {grid.at(row, column)});
      sum = result.accumulated;
      flowing[row] = result.forwarded;
    }
    weaver.store(sum, weaver.stream(output, 0, column, {roles.columns, roles.period[0]}),
                 grid.at(south, column));
  }
}

/// Each tile sums one output while the operands flow east and north. Finished sums leave
/// southwards through the shadow registers while the next ones begin.
void hold_output(Weaver& weaver, const Contraction& contraction, const Roles& roles,
                 const Grid& grid) {
  tilearray::Builder& builder = weaver.builder;
  const int south = grid.rows - 1;
  const arch::Opcode mac = multiply_add(contraction);
  std::vector<Operand> flowing;
  flowing.reserve(grid.rows);
  for (int row = 0; row < grid.rows; ++row) {
    flowing.push_back(
        weaver.load(weaver.stream(contraction.left, row, 0, {roles.period[0]}), grid.at(row, 0)));
  }
  for (int column = 0; column < grid.columns; ++column) {
    Operand climbing = weaver.load(weaver.stream(contraction.right, 0, column, {roles.period[0]}),
                                   grid.at(south, column));
    std::vector<Operand> sums(grid.rows);
    for (int row = south; row >= 0; --row) {
      const tilearray::Site site{grid.at(row, column)};
      flowing[row] = builder.forward(flowing[row], site);
      climbing = builder.forward(climbing, site);
      sums[row] = builder.accumulate(mac, {flowing[row], climbing}, tilearray::immediate(0),
                                     static_cast<int>(roles.period.size()), site);
      builder.node(sums[row].node).beside = flowing[row].node;
    }
    Operand leaving;
    for (int row = 0; row < grid.rows; ++row)
      leaving = builder.drain(sums[row], leaving, row, {grid.at(row, column)});
    weaver.store(leaving,
                 weaver.stream(contraction.output, kByPosition, column, {roles.rows, roles.columns},
                               Window::Last),
                 grid.at(south, column));
  }
}

}  // namespace

arch::Opcode multiply_add(const Contraction& contraction) {
  return ir::is_float(contraction.output.tensor.type) ? arch::Opcode::Fmac : arch::Opcode::Mac;
}

tilearray::Program systolic_program(const Contraction& contraction, Dataflow dataflow,
                                    const Roles& roles, const Grid& grid,
                                    const arch::Architecture& arch) {
  Weaver weaver(contraction, roles, grid, arch);
  if (dataflow == Dataflow::OutputStationary) {
    hold_output(weaver, contraction, roles, grid);
  } else if (dataflow == Dataflow::InputStationary) {
    hold_operand(weaver, contraction.right, contraction.left, contraction.output, roles, grid);
  } else {
    hold_operand(weaver, contraction.left, contraction.right, contraction.output, roles, grid);
  }
  return weaver.builder.build();
}

}  // namespace synapse::mappings
