#include "compiler/frontend/mlir/kernel/writer.h"

#include <algorithm>
#include <bit>
#include <deque>
#include <map>

#include "compiler/frontend/mlir/dialect/neura.h"
#include "compiler/frontend/mlir/kernel/attributes.h"

namespace synapse::frontend {
namespace {

using arch::Opcode;
using tilearray::Node;
using tilearray::NodeId;
using tilearray::Operand;

/// A longer walk prints as an affine map.
constexpr std::int64_t kMaxListedOffsets = 256;

/// A place for an operand: its node, and its position there as a route names it.
using Slot = std::pair<NodeId, int>;

mlir::Location origin_location(const Node& node, mlir::Location fallback) {
  const auto [file, line] = llvm::StringRef(node.origin).rsplit(':');
  unsigned number = 0;
  if (line.getAsInteger(10, number)) return fallback;
  return mlir::FileLineColLoc::get(fallback.getContext(), file, number, 0);
}

/// Numbers the operations in topological order, first come first served.
void add_dfg_ids(mlir::Block& body, const llvm::DenseSet<mlir::Operation*>& backward_moves) {
  llvm::DenseMap<mlir::Operation*, int> waiting;
  llvm::DenseMap<mlir::Operation*, std::vector<mlir::Operation*>> users;
  std::deque<mlir::Operation*> ready;
  for (mlir::Operation& op : body) {
    for (const mlir::Value operand : op.getOperands()) {
      mlir::Operation* producer = operand.getDefiningOp();
      if (producer == nullptr || backward_moves.contains(producer)) continue;
      ++waiting[&op];
      users[producer].push_back(&op);
    }
    if (waiting[&op] == 0) ready.push_back(&op);
  }
  for (int id = 0; !ready.empty(); ready.pop_front()) {
    ready.front()->setAttr("dfg_id", mlir::Builder(ready.front()).getI32IntegerAttr(id++));
    for (mlir::Operation* user : users[ready.front()]) {
      if (--waiting[user] == 0) ready.push_back(user);
    }
  }
}

class KernelWriter {
 public:
  KernelWriter(mlir::MLIRContext* context, const StatedProgram& sketch,
               const arch::Architecture* arch)
      : context_(context),
        builder_(context),
        sketch_(sketch),
        program_(sketch.program),
        arch_(arch) {
    if (!sketch.mapping) return;
    for (const mapper::Route& route : sketch.mapping->routes) {
      hops_[{route.consumer, route.operand}] = route.hops;
    }
  }

  void write(neura::KernelOp kernel) {
    mlir::Block& body = kernel.getContent().emplaceBlock();
    for (const auto [type, tensor] : llvm::zip(kernel.getOperandTypes(), program_.tensors)) {
      body.addArgument(carried(type), mlir::NameLoc::get(builder_.getStringAttr(tensor.name)));
    }
    kernel->setDiscardableAttrs(kernel_attributes());
    builder_.setInsertionPointToEnd(&body);
    // A value from an earlier iteration may come from a later node, so operands come second.
    std::vector<std::pair<NodeId, mlir::Operation*>> ops;
    for (int id = 0; id < std::ssize(program_.nodes); ++id) {
      if (id + 1 < std::ssize(program_.nodes) && is_mac(NodeId{id + 1})) continue;
      ops.emplace_back(NodeId{id}, create(NodeId{id}, kernel.getLoc()));
    }
    builder_.create<neura::YieldOp>(kernel.getLoc());
    for (const auto& [id, op] : ops) connect(id, op, body);
    if (sketch_.mapping) add_dfg_ids(body, backward_moves_);
  }

 private:
  mlir::Type carried(mlir::Type type) {
    return sketch_.mapping ? neura::DataType::get(context_, type, builder_.getI1Type()) : type;
  }

  std::optional<arch::Coord> tile(NodeId id) const {
    if (!sketch_.mapping) return program_.node(id).tile;
    return arch_->tile(sketch_.mapping->placements[index(id)].tile).at;
  }

  const Operand& operand(Slot slot) const {
    const Node& node = program_.node(slot.first);
    return slot.second == mapper::Route::kInitial ? node.initial : node.operands[slot.second];
  }

  /// A value of this iteration, of its user's type.
  bool is_plain(Slot slot) const {
    const Operand& value = operand(slot);
    return value.kind == Operand::Kind::Value && value.distance == 0 &&
           program_.node(value.node).type == program_.node(slot.first).type;
  }

  bool is(const Node& node, Opcode integer, Opcode real) const {
    return node.kind == Node::Kind::Compute && node.initial.kind == Operand::Kind::None &&
           node.opcode == (ir::is_float(node.type) ? real : integer);
  }

  static bool takes_float(const Node& node, int position) {
    const int at = position == mapper::Route::kInitial ? 0 : position;
    const arch::Operation& operation = node.operation();
    return at < operation.operands && operation.takes[at] == arch::ValueType::F32;
  }

  /// Whether an operation of the dialect, such as `neura.add`, reads back as this node.
  bool has_own_name(NodeId id) {
    const Node& node = program_.node(id);
    const arch::Operation& operation = node.operation();
    return !operation.neura.ir.empty() && node.initial.kind == Operand::Kind::None &&
           (operation.gives == arch::ValueType::F32) == ir::is_float(node.type) &&
           std::ranges::all_of(slots(id), [&](Slot slot) { return is_plain(slot); });
  }

  /// A product just after the forward of its input, as `Builder::mac` makes them.
  bool is_mac(NodeId id) {
    const Node& node = program_.node(id);
    const bool sums = is(node, Opcode::Mac, Opcode::Fmac);
    const Slot input{id, sums ? 1 : 0};
    return (sums || is(node, Opcode::Mul, Opcode::Fmul)) && node.beside == NodeId{index(id) - 1} &&
           is_plain(input) && operand(input).node == node.beside && hops_[input].empty() &&
           tile(id) == tile(*node.beside);
  }

  /// In the order of the operation's operands.
  std::vector<Slot> slots(NodeId id) {
    const Node& node = program_.node(id);
    if (is_mac(id)) {
      if (node.operands.size() == 2) return {{*node.beside, 0}, {id, 1}};
      return {{*node.beside, 0}, {id, 2}, {id, 0}};
    }
    std::vector<Slot> all;
    for (int i = 0; i < std::ssize(node.operands); ++i) all.emplace_back(id, i);
    if (node.initial.kind != Operand::Kind::None) all.emplace_back(id, mapper::Route::kInitial);
    return all;
  }

  /// Neura's layout: the mac on tile (x, y) holds element [R - y, x + S] of one matrix.
  std::optional<Entries> stationary_map() {
    std::optional<std::tuple<int, std::int64_t, std::int64_t>> layout;
    for (int id = 0; id < std::ssize(program_.nodes); ++id) {
      if (!is_mac(NodeId{id})) continue;
      const Operand& weight = program_.nodes[id].operands.back();
      const std::optional<arch::Coord> at = tile(NodeId{id});
      if (!at || weight.kind != Operand::Kind::Element) return std::nullopt;
      const ir::Shape& shape = program_.tensors[weight.tensor].shape;
      if (shape.size() != 2) return std::nullopt;
      const std::tuple here{weight.tensor, weight.offset / shape[1] + at->y,
                            weight.offset % shape[1] - at->x};
      if (layout && layout != here) return std::nullopt;
      layout = here;
    }
    if (!layout) return std::nullopt;
    const auto [tensor, row, column] = *layout;
    const tilearray::Affine map[] = {{row, {0, -1}}, {column, {1, 0}}};
    return Entries(context_).number("kernel_input", tensor).functions("map", map, 2);
  }

  void add_loops(Entries& attributes) {
    std::vector<llvm::StringRef> names;
    std::vector<tilearray::Affine> extents;
    for (const tilearray::Loop& loop : program_.loops) {
      names.emplace_back(loop.name);
      extents.push_back(loop.extent);
    }
    Entries loops(context_);
    loops.set("names", builder_.getStrArrayAttr(names)).functions("extents", extents, names.size());
    if (!names.empty()) {
      attributes.set("loops", loops.nonzero("period", program_.period_loops).dictionary());
    }
    std::vector<mlir::Attribute> orderings;
    for (const auto [before, after, distance] : program_.orderings) {
      Entries entry(context_);
      entry.number("before", index(before)).number("after", index(after));
      orderings.push_back(entry.nonzero("distance", distance).dictionary());
    }
    if (!orderings.empty()) attributes.set("orderings", builder_.getArrayAttr(orderings));
  }

  mlir::DictionaryAttr mapping_info(const mapper::Mapping& mapping) const {
    const bool placed =
        std::ranges::all_of(program_.nodes, [](const Node& node) { return node.tile.has_value(); });
    Entries info(context_);
    info.number("compiled_ii", mapping.ii)
        .text("mapping_mode", mapping.ii == 1 ? "spatial-only" : "spatial-temporal")
        .text("mapping_strategy", placed ? "template" : "heuristic")
        .number("rec_mii", mapping.bounds.rec_mii)
        .number("res_mii", mapping.bounds.res_mii)
        .number("x_tiles", arch_->columns())
        .number("y_tiles", arch_->rows());
    if (mapping.min_period > 1) info.number("min_period", mapping.min_period);
    return info.dictionary();
  }

  mlir::DictionaryAttr kernel_attributes() {
    Entries attributes(context_);
    attributes.text("accelerator", "neura");
    if (const std::optional<Entries> map = stationary_map()) {
      has_stationary_map_ = true;
      Entries shape(context_);
      shape.text("name", "systolic_array").set("stationary", map->dictionary());
      attributes.set("kernel_metadata", Entries(context_)
                                            .text("kind", "template")
                                            .set("template", shape.dictionary())
                                            .dictionary());
    }
    if (sketch_.walks.empty()) add_loops(attributes);
    if (sketch_.mapping) attributes.set("mapping_info", mapping_info(*sketch_.mapping));
    return attributes.dictionary();
  }

  mlir::Attribute literal(std::uint32_t bits, bool real) {
    if (real)
      return mlir::FloatAttr::get(builder_.getF32Type(), llvm::APFloat(std::bit_cast<float>(bits)));
    return builder_.getI32IntegerAttr(static_cast<std::int32_t>(bits));
  }

  void add_sources(NodeId id, Entries& attributes) {
    const Node& node = program_.node(id);
    const std::vector<Slot> all = slots(id);
    const auto implied = [&](Slot slot) { return slot == all[1] || is_plain(slot); };
    if (has_stationary_map_ && is_mac(id) && std::ranges::all_of(all, implied)) return;
    std::vector<mlir::Attribute> sources;
    bool needed = is_mac(id);
    for (const Slot& slot : all) {
      const Operand& from = operand(slot);
      Entries source(context_);
      source.nonzero("distance", from.distance).flag("absent", from.kind == Operand::Kind::None);
      if (from.kind == Operand::Kind::Constant) {
        source.set("constant", literal(from.bits, takes_float(node, slot.second)));
      } else if (from.kind == Operand::Kind::Element) {
        source.number("kernel_input", from.tensor).number("offset", from.offset);
      }
      if (slot.second == mapper::Route::kInitial)
        source.number("restart_loops", node.restart_loops);
      needed |= !source.empty();
      sources.push_back(source.dictionary());
    }
    if (needed) attributes.set("sources", builder_.getArrayAttr(sources));
  }

  void add_walk(const Walk& walk, Entries& attributes) {
    std::vector<std::int64_t> numbers;
    if (walk.length() <= kMaxListedOffsets) {
      for (std::int64_t i = 0; i < walk.length(); ++i) numbers.push_back(walk.offset(i));
      attributes.set("constants", builder_.getDenseI64ArrayAttr(numbers));
      return;
    }
    tilearray::Affine offset{walk.start};
    for (const Walk::Run& run : walk.runs) {
      numbers.push_back(run.count);
      offset.coefficients.push_back(run.stride);
    }
    attributes.set("extents", builder_.getDenseI64ArrayAttr(numbers))
        .functions("offsets", {&offset, 1}, numbers.size());
  }

  bool has_buffer(const Node& node) const {
    return accesses_memory(node) && node.stream.tensor != sketch_.memory;
  }

  void add_stream(NodeId id, Entries& attributes) {
    const Node& node = program_.node(id);
    const tilearray::Stream& stream = node.stream;
    if (sketch_.walks.contains(id)) {
      add_walk(sketch_.walks.at(id), attributes);
    } else if (has_buffer(node) || node.kind == Node::Kind::Count) {
      attributes.functions("subscripts", stream.subscripts, program_.loops.size());
    }
    std::vector<tilearray::Affine> values;
    std::vector<std::int64_t> sizes;
    for (const tilearray::Guard& guard : stream.guards) {
      values.push_back(guard.value);
      sizes.push_back(guard.size);
    }
    if (!values.empty()) {
      attributes.functions("guards", values, program_.loops.size())
          .set("guard_sizes", builder_.getDenseI64ArrayAttr(sizes));
    }
    if (const int window = static_cast<int>(stream.window); window != 0) {
      attributes.text("window", kWindows[window]).number("window_size", stream.window_size);
    }
    if (const int update = static_cast<int>(node.update); update != 0) {
      attributes.text("update", kUpdates[update]);
    }
    attributes.flag("predicated", node.predicated);
  }

  /// The operation's name, after adding the attributes that go with it.
  std::string_view describe(NodeId id, Entries& attributes) {
    const Node& node = program_.node(id);
    if (is(node, Opcode::Mov, Opcode::Mov) && node.operands[0].kind == Operand::Kind::Constant &&
        ir::byte_size(node.type) == 4 && !node.beside) {
      attributes.set("value", literal(node.operands[0].bits, ir::is_float(node.type)));
      return "constant";
    }
    add_sources(id, attributes);
    add_stream(id, attributes);
    if (node.kind != Node::Kind::Compute) return kNodeKinds[static_cast<int>(node.kind)];
    if (is_mac(id)) return "mac";
    if (node.beside) {
      attributes.number("beside", index(*node.beside));
    } else if (has_own_name(id)) {
      return node.operation().neura.ir;
    }
    attributes.text("opcode", node.operation().name);
    return "compute";
  }

  mlir::Operation* create(NodeId id, mlir::Location fallback) {
    const Node& node = program_.node(id);
    Entries attributes(context_);
    const std::string name = fmt::format("neura.{}", describe(id, attributes));
    attributes.nonzero("position", node.position);
    if (const std::optional<mapper::Mapping>& mapping = sketch_.mapping) {
      attributes.set("mapping_locs", write_placement(context_, node, mapping->placements[index(id)],
                                                     mapping->ii, *arch_));
    } else if (node.tile) {
      attributes.set(
          "placement",
          Entries(context_).number("x", node.tile->x).number("y", node.tile->y).dictionary());
    }
    const int results = node.kind == Node::Kind::Store ? 0 : (is_mac(id) ? 2 : 1);
    mlir::Operation* op =
        builder_.create(origin_location(node, fallback), builder_.getStringAttr(name), {},
                        std::vector(results, carried(mlir_type(node.type, context_))),
                        attributes.dictionary().getValue());
    if (results > 0) values_[id] = op->getResult(0);
    if (results > 1) values_[*node.beside] = op->getResult(1);
    return op;
  }

  mlir::Value route(Slot slot, mlir::Operation* user) {
    const mlir::Value value = values_.at(operand(slot).node);
    if (!sketch_.mapping) return value;
    auto move =
        mlir::OpBuilder(user).create<neura::DataMovOp>(user->getLoc(), value.getType(), value);
    move->setAttr("mapping_locs", write_route(context_, hops_[slot], sketch_.mapping->ii, *arch_));
    if (operand(slot).distance > 0) backward_moves_.insert(move);
    return move;
  }

  void connect(NodeId id, mlir::Operation* op, mlir::Block& body) {
    const Node& node = program_.node(id);
    std::vector<mlir::Value> operands;
    for (const Slot& slot : slots(id)) {
      if (operand(slot).kind == Operand::Kind::Value) operands.push_back(route(slot, op));
    }
    if (has_buffer(node)) {
      const bool after_value =
          node.kind == Node::Kind::Store && node.operands[0].kind == Operand::Kind::Value;
      operands.insert(operands.begin() + (after_value ? 1 : 0),
                      body.getArgument(node.stream.tensor));
    }
    op->setOperands(operands);
  }

  mlir::MLIRContext* context_;
  mlir::OpBuilder builder_;
  const StatedProgram& sketch_;
  const tilearray::Program& program_;
  const arch::Architecture* arch_;
  std::map<Slot, std::vector<mapper::Hop>> hops_;
  std::map<NodeId, mlir::Value> values_;
  llvm::DenseSet<mlir::Operation*> backward_moves_;
  bool has_stationary_map_ = false;
};

}  // namespace

mlir::Operation* lower_to_kernel(mlir::OpBuilder& builder, mlir::Location location,
                                 const StatedProgram& sketch, mlir::ValueRange inputs,
                                 const arch::Architecture* arch) {
  auto kernel =
      builder.create<neura::KernelOp>(location, mlir::TypeRange(), inputs, mlir::ValueRange());
  KernelWriter(builder.getContext(), sketch, arch).write(kernel);
  return kernel;
}

}  // namespace synapse::frontend
