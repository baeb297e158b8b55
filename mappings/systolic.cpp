#include "mappings/systolic.h"

#include <algorithm>
#include <map>

#include "compiler/backend/array/streams.h"
#include "compiler/schedule/nests/bundling.h"
#include "compiler/tilearray/builder.h"

namespace synapse::mappings {
namespace {

using tilearray::Affine;
using tilearray::Node;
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
        auto [name, extent] = contraction.loops[loop];
        if (loop >= contraction.shared)
          extent = {codegen::ceil_div(extent.constant, roles.factor(loop, grid))};
        program_loops_[loop] = builder.loop(name, extent);
      }
    }
    builder.set_period(static_cast<int>(roles.period.size()));
  }

  /// `guarded` are the loops that must not run past their ends, where the grid or a padded period
  /// is larger than what is left of them. `turn` says which of a tile's sums the stream serves.
  Stream stream(const TensorAccess& access, int row, int column, const std::vector<int>& guarded,
                Window window = Window::All, int turn = 0) {
    const bool is_output = &access == &contraction_.output;
    Stream result{.tensor = tensor(access.tensor, is_output),
                  .window = window,
                  .window_size = window == Window::All ? 0 : grid_.rows};
    const auto in_program = [&](const Affine& value) {
      Affine sum{value.constant};
      for (int loop = 0; loop < std::ssize(program_loops_); ++loop) {
        sum = tilearray::add_scaled(sum, source_index(loop, row, column, turn),
                                    value.coefficient(loop));
      }
      return sum;
    };
    std::ranges::transform(access.subscripts, std::back_inserter(result.subscripts), in_program);
    for (const auto& guard : is_output ? contraction_.output_guards : contraction_.term_guards)
      result.guards.push_back({in_program(guard.value), guard.size});
    for (int loop : guarded) {
      result.guards.push_back(
          {source_index(loop, row, column, turn), contraction_.loops[loop].extent.constant});
    }
    return result;
  }

  Operand load(Stream stream, arch::Coord user) {
    return builder.load(std::move(stream), {ports.load_for(user)});
  }

  /// The column's last tile, south of those that finish its sums.
  arch::Coord foot(int column) const {
    const arch::Coord exit = grid_.at(grid_.rows - 1, column);
    return {exit.x, exit.y - finishing_rows(contraction_)};
  }

  tilearray::Site store_port(int column) { return {ports.store_for(foot(column))}; }

  void store(Operand value, Stream stream, const tilearray::Site& port) {
    using Update = Node::Update;
    if (contraction_.subtracts) {
      const bool is_real = ir::is_float(contraction_.output.tensor.type);
      value = builder.compute(is_real ? arch::Opcode::Fsub : arch::Opcode::Sub,
                              {tilearray::immediate(0), value}, port);
    }
    builder.store(value, std::move(stream), port,
                  contraction_.starts_at_zero ? Update::Sum : Update::Add);
  }

  /// Takes one turn's sums of a column through the epilogue, and stores what that makes of them.
  void finish(Operand sums, int column, int turn, const tilearray::Site& port) {
    const tilearray::Program& epilogue = *contraction_.epilogue;
    arch::Coord place = grid_.at(grid_.rows - 1, column);
    std::vector<Operand> values;
    for (const Node& node : epilogue.nodes) {
      std::vector<Operand> operands = node.operands;
      for (Operand& operand : operands) {
        if (operand.kind == Operand::Kind::Value)
          operand = values[index(operand.node)];
        else if (operand.kind == Operand::Kind::Element)
          operand.tensor = tensor(epilogue.tensors[operand.tensor], false);
      }
      if (node.kind == Node::Kind::Compute) {
        --place.y;
        values.push_back(builder.compute(node.opcode, operands, {place, node.origin}));
        builder.node(values.back().node).type = node.type;
        continue;
      }
      const TensorAccess access{epilogue.tensors[node.stream.tensor], node.stream.subscripts};
      if (node.kind == Node::Kind::Store) {
        builder.store(operands[0], leaving(access, column, turn), port);
        values.emplace_back();
      } else {
        const bool is_sum = access.tensor.name == contraction_.output.tensor.name;
        values.push_back(is_sum ? sums : load_beside(access, column, turn));
      }
    }
  }

  /// The stream of the elements that go with the sums as they leave a column.
  Stream leaving(const TensorAccess& access, int column, int turn) {
    return stream(access, kByPosition, column, {roles_.rows, roles_.columns}, Window::Last, turn);
  }

  tilearray::Builder builder;
  StreamPorts ports;

 private:
  /// What does not change along the rows is loaded once for all turns, as a bias is.
  Operand load_beside(const TensorAccess& access, int column, int turn) {
    Stream own = access.uses(roles_.rows) ? leaving(access, column, turn)
                                          : stream(access, 0, column, {}, Window::All, turn);
    auto& [port, loaded] = side_loads_[column];
    const auto known = std::ranges::find(loaded, own, &std::pair<Stream, Operand>::first);
    if (known != loaded.end()) return known->second;
    if (loaded.empty()) port = {ports.load_for(foot(column))};
    return loaded.emplace_back(own, builder.load(own, port)).second;
  }

  Affine source_index(int loop, int row, int column, int turn) const {
    Affine index = tilearray::loop_index(program_loops_[loop], roles_.factor(loop, grid_));
    if (loop == roles_.columns) index.constant = column + turn % roles_.column_sums * grid_.columns;
    if (loop != roles_.rows) return index;
    index.position = row == kByPosition;
    index.constant = (row == kByPosition ? 0 : row) + turn % roles_.row_sums * grid_.rows;
    return index;
  }

  /// A factor may be another part of the output's tensor. It is named apart, to get its own buffer.
  int tensor(const tilearray::Tensor& tensor, bool is_output) {
    if (is_output && !output_) output_ = builder.tensor(tensor);
    if (is_output) return *output_;
    const auto& known = builder.program().tensors;
    for (int at = 0; at < std::ssize(known); ++at) {
      if (at != output_ && known[at] == tensor) return at;
    }
    return builder.tensor(tensor);
  }

  const Contraction& contraction_;
  const Roles& roles_;
  const Grid& grid_;
  std::vector<int> program_loops_;  ///< By loop of the contraction.
  std::optional<int> output_;
  /// By column: the epilogue's load port, and its streams.
  std::map<int, std::pair<tilearray::Site, std::vector<std::pair<Stream, Operand>>>> side_loads_;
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
          builder.mac(loops::multiply_add(streamed.tensor, held.tensor), flowing[row], weights[row],
                      sum, {grid.at(row, column)});
      sum = result.accumulated;
      flowing[row] = result.forwarded;
    }
    weaver.store(sum, weaver.stream(output, 0, column, {roles.columns, roles.period[0]}),
                 weaver.store_port(column));
  }
}

/// Each tile sums its outputs in turn while the operands flow east and north. Finished sums leave
/// southwards through the shadow registers while the next ones begin.
void hold_output(Weaver& weaver, const Contraction& contraction, const Roles& roles,
                 const Grid& grid) {
  tilearray::Builder& builder = weaver.builder;
  const int south = grid.rows - 1;
  const arch::Opcode mac = multiply_add(contraction);
  // The streams of one row or column take turns on one port.
  const auto load = [&](const TensorAccess& access, int row, int column, int count,
                        arch::Coord user) {
    const tilearray::Site port{weaver.ports.load_for(user)};
    std::vector<Operand> values(count);
    for (int turn = 0; turn < count; ++turn) {
      values[turn] = builder.load(
          weaver.stream(access, row, column, {roles.period[0]}, Window::All, turn), port);
    }
    return values;
  };
  std::vector<std::vector<Operand>> flowing;
  flowing.reserve(grid.rows);
  for (int row = 0; row < grid.rows; ++row) {
    flowing.push_back(load(contraction.left, row, 0, roles.row_sums, grid.at(row, 0)));
  }
  for (int column = 0; column < grid.columns; ++column) {
    std::vector<Operand> climbing =
        load(contraction.right, 0, column, roles.column_sums,
             contraction.epilogue ? weaver.foot(column) : grid.at(south, column));
    std::vector<std::vector<Operand>> sums(grid.rows);
    for (int row = south; row >= 0; --row) {
      const tilearray::Site site{grid.at(row, column)};
      for (Operand& left : flowing[row]) left = builder.forward(left, site);
      for (Operand& right : climbing) right = builder.forward(right, site);
      for (int turn = 0; turn < roles.sums(); ++turn) {
        const Operand left = flowing[row][turn % roles.row_sums];
        const Operand right = climbing[turn % roles.column_sums];
        sums[row].push_back(builder.accumulate(mac, {left, right}, tilearray::immediate(0),
                                               static_cast<int>(roles.period.size()), site));
        builder.node(sums[row].back().node).beside = (roles.column_sums > 1 ? right : left).node;
      }
    }
    const tilearray::Site port = weaver.store_port(column);
    for (int turn = 0; turn < roles.sums(); ++turn) {
      Operand leaving;
      for (int row = 0; row < grid.rows; ++row)
        leaving = builder.drain(sums[row][turn], leaving, row, {grid.at(row, column)});
      if (contraction.epilogue) {
        weaver.finish(leaving, column, turn, port);
      } else {
        weaver.store(leaving, weaver.leaving(contraction.output, column, turn), port);
      }
    }
  }
}

}  // namespace

arch::Opcode multiply_add(const Contraction& contraction) {
  return loops::multiply_add(contraction.left.tensor, contraction.right.tensor);
}

int finishing_rows(const Contraction& contraction) {
  if (!contraction.epilogue) return contraction.subtracts ? 1 : 0;
  return static_cast<int>(
      std::ranges::count(contraction.epilogue->nodes, Node::Kind::Compute, &Node::kind));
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
