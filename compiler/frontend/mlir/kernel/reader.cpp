#include "compiler/frontend/mlir/kernel/reader.h"

#include <algorithm>

#include "compiler/frontend/mlir/dialect/neura.h"
#include "compiler/frontend/mlir/kernel/attributes.h"
#include "compiler/mapper/verifier.h"
#include "compiler/tilearray/builder.h"

namespace synapse::frontend {
namespace {

using arch::Opcode;
using tilearray::Node;
using tilearray::NodeId;
using tilearray::Operand;

constexpr std::int64_t kMaxIterations = std::int64_t{1} << 30;

/// An operand, with the `data_mov` that carries it.
struct Input {
  Operand operand;
  mlir::Operation* move = nullptr;
};

bool carries_buffer(mlir::Value value) {
  return llvm::isa<mlir::MemRefType>(neura::payload(value.getType()));
}

Operand literal(mlir::Operation* op, mlir::Attribute value) {
  const auto real = llvm::dyn_cast<mlir::FloatAttr>(value);
  if (real && real.getType().isF32()) return tilearray::immediate(real.getValue().convertToFloat());
  const auto integer = llvm::dyn_cast<mlir::IntegerAttr>(value);
  if (!integer || !integer.getValue().isSignedIntN(32)) {
    fail(op, "a constant must be f32 or fit i32, and {} does not", to_text(value));
  }
  const std::int64_t bits = integer.getValue().getSExtValue();
  return tilearray::immediate(static_cast<int>(integer.getType().isInteger(1) ? bits & 1 : bits));
}

Opcode named_opcode(mlir::Operation* op, std::string_view name, const arch::Architecture& arch) {
  const auto found = std::ranges::find(arch.operations(), name, &arch::Operation::name);
  if (found == arch.operations().end()) fail(op, "the tiles have no operation `{}`", name);
  return found->opcode;
}

/// The opcode of an operation that the dialect names itself, such as `neura.add`.
std::optional<Opcode> dialect_opcode(std::string_view name, ir::Type type) {
  for (const arch::Operation& row : arch::operations()) {
    if (row.neura.ir == name && (row.gives == arch::ValueType::F32) == ir::is_float(type)) {
      return row.opcode;
    }
  }
  return std::nullopt;
}

class KernelReader {
 public:
  KernelReader(neura::KernelOp kernel, const arch::Architecture& arch)
      : kernel_(kernel), fields_(kernel), arch_(arch) {}

  StatedProgram read() {
    if (!kernel_.getIterArgsInit().empty() || kernel_.getNumResults() > 0) {
      fail(kernel_, "a kernel of tile operations has no iter_args or results; store its values");
    }
    const auto named = kernel_->getParentOp()->getAttrOfType<mlir::StringAttr>("sym_name");
    program_.name = named ? named.str() : "kernel";
    read_tensors();
    if (fields_.has("loops")) read_loops(fields_.nested("loops"));
    if (fields_.has("mapping_info")) read_mapping_info(fields_.nested("mapping_info"));
    number_nodes();
    for (mlir::Operation& op : kernel_.getBody()->without_terminator()) {
      if (!llvm::isa<neura::DataMovOp>(op)) read_node(&op);
    }
    for (const int tensor : flat_) flatten_tensor(program_, tensor);
    if (fields_.has("orderings")) {
      for (const Fields& entry : fields_.list("orderings")) {
        program_.orderings.push_back({NodeId{entry.number("before")}, NodeId{entry.number("after")},
                                      entry.number("distance", 0)});
      }
    }
    if (!sketch_.walks.empty() && (fields_.has("loops") || has_subscripts_)) {
      fail(kernel_, "give every stream `subscripts` over the kernel's `loops`, or none");
    }
    if (sketch_.mapping) finish_mapping();
    return sketch_;
  }

 private:
  void read_tensors() {
    for (const auto [i, input] : llvm::enumerate(kernel_.getInputs())) {
      const auto type = llvm::dyn_cast<mlir::MemRefType>(input.getType());
      tilearray::Tensor& tensor = program_.tensors.emplace_back();
      const auto named = llvm::dyn_cast<mlir::NameLoc>(kernel_.getBody()->getArgument(i).getLoc());
      tensor = {named ? named.getName().str() : fmt::format("input {}", i), ir::Type::I32, {0}};
      if (!type || !type.hasStaticShape() || !type.getLayout().isIdentity() ||
          first_of(i) != static_cast<int>(i)) {
        continue;
      }
      if (!has_usable_size(type)) {
        fail(kernel_, "input {} is {}; it needs between 1 and 2^30 elements", i, to_text(type));
      }
      tensor.type = scalar_type(type.getElementType(), kernel_);
      tensor.shape = type.getShape().vec();
      if (ir::byte_size(tensor.type) > 4 || type.getElementType().isIndex()) {
        fail(kernel_, "input {} is {}, but the array's words have 32 bits", i, to_text(type));
      }
    }
  }

  /// An input that is given twice is one tensor.
  int first_of(std::size_t input) {
    const mlir::OperandRange inputs = kernel_.getInputs();
    if (input >= inputs.size()) fail(kernel_, "the kernel has no input {}", input);
    return static_cast<int>(llvm::find(inputs, inputs[input]) - inputs.begin());
  }

  void read_loops(const Fields& loops) {
    const auto names = loops.get<mlir::ArrayAttr>("names");
    const std::vector<tilearray::Affine> extents = loops.functions("extents", names.size());
    if (extents.size() != names.size()) fail(kernel_, "each loop needs a name and an extent");
    for (const auto [name, extent] : llvm::zip(names, extents)) {
      const auto text = llvm::dyn_cast<mlir::StringAttr>(name);
      if (!text) fail(kernel_, "a loop's name must be a string");
      program_.loops.push_back({text.str(), extent});
    }
    program_.period_loops = loops.number("period", 0);
  }

  void read_mapping_info(const Fields& info) {
    const int columns = info.number("x_tiles");
    const int rows = info.number("y_tiles");
    if (columns != arch_.columns() || rows != arch_.rows()) {
      fail(kernel_,
           "the kernel is mapped on {0}x{1} tiles, not {2}x{3}; run it on the architecture "
           "that it was compiled for",
           columns, rows, arch_.columns(), arch_.rows());
    }
    sketch_.mapping = {.ii = info.number("compiled_ii"),
                       .min_period = info.number("min_period", 1)};
  }

  /// A mac is two nodes: the forward, then the product.
  void number_nodes() {
    int next = 0;
    for (mlir::Operation& op : kernel_.getBody()->without_terminator()) {
      if (!llvm::isa_and_present<neura::NeuraDialect>(op.getDialect())) {
        fail(&op, "{} cannot be among a kernel's tile operations", name_of(&op));
      }
      if (llvm::isa<neura::DataMovOp>(op)) continue;
      if (llvm::isa<neura::MacOp>(op)) nodes_[op.getResult(1)] = NodeId{next++};
      if (op.getNumResults() > 0) nodes_[op.getResult(0)] = NodeId{next};
      ++next;
    }
  }

  Input value_input(mlir::Operation* op, mlir::Value value, int distance) {
    auto move = value.getDefiningOp<neura::DataMovOp>();
    const auto producer = nodes_.find(move ? move.getInput() : value);
    if (producer == nodes_.end()) {
      fail(op, "an operand must come from a tile operation, through one data_mov at most");
    }
    return {tilearray::value_of(producer->second, distance), move};
  }

  /// `sources`, where there is one, describes the operands in order.
  std::vector<Input> read_inputs(mlir::Operation* op, Node& node) {
    std::vector<Input> inputs;
    auto values = llvm::make_filter_range(op->getOperands(), std::not_fn(carries_buffer));
    auto next = values.begin();
    const Fields fields(op);
    for (const Fields& source :
         fields.has("sources") ? fields.list("sources") : std::vector<Fields>()) {
      Input input;
      if (source.has("constant")) {
        input.operand = literal(op, source.get<mlir::Attribute>("constant"));
      } else if (source.has("kernel_input")) {
        input.operand =
            tilearray::element(first_of(source.number("kernel_input")), source.number("offset"));
      } else if (!source.has("absent")) {
        if (next == values.end()) fail(op, "`sources` names more values than there are operands");
        input = value_input(op, *next++, source.number("distance", 0));
      }
      if (source.has("restart_loops")) {
        node.restart_loops = source.number("restart_loops");
        initial_ = input;
      } else {
        inputs.push_back(input);
      }
    }
    for (; next != values.end(); ++next) inputs.push_back(value_input(op, *next, 0));
    return inputs;
  }

  void append(Node node, const std::vector<Input>& inputs, const Input& initial = {}) {
    const NodeId id{static_cast<int>(program_.nodes.size())};
    const auto route = [&](const Input& input, int position) {
      if (input.operand.kind == Operand::Kind::Value) moves_.push_back({{id, position}, input});
    };
    for (const Input& input : inputs) {
      route(input, static_cast<int>(node.operands.size()));
      node.operands.push_back(input.operand);
    }
    route(initial, mapper::Route::kInitial);
    node.initial = initial.operand;
    program_.nodes.push_back(std::move(node));
    if (sketch_.mapping) sketch_.mapping->placements.push_back(placement_);
  }

  void read_node(mlir::Operation* op) {
    const Fields fields(op);
    const std::string_view name = name_of(op).substr(std::strlen("neura."));
    const auto kind = std::ranges::find(kNodeKinds, name);
    Node node{.position = fields.number("position", 0), .origin = position(op->getLoc())};
    if (kind != std::end(kNodeKinds)) node.kind = static_cast<Node::Kind>(kind - kNodeKinds);
    const mlir::Value typed = op->getNumResults() > 0 ? op->getResult(0) : op->getOperand(0);
    if (!carries_buffer(typed)) node.type = scalar_type(neura::payload(typed.getType()), op);
    if (ir::byte_size(node.type) > 4) fail(op, "the array's words have 32 bits");
    if (sketch_.mapping) {
      placement_ = read_placement(op, node, arch_);
      node.tile = arch_.tile(placement_.tile).at;
    } else if (fields.has("placement")) {
      node.tile = {fields.nested("placement").number("x"), fields.nested("placement").number("y")};
    }
    initial_ = {};
    std::vector<Input> inputs = read_inputs(op, node);
    if (name == "mac") {
      read_mac(op, node, inputs);
    } else if (name == "constant") {
      node.opcode = Opcode::Mov;
      inputs = {{literal(op, op->getAttr("value"))}};
    } else if (const auto opcode = dialect_opcode(name, node.type)) {
      node.opcode = *opcode;
    } else if (name == "compute") {
      node.opcode = named_opcode(op, fields.get<mlir::StringAttr>("opcode").getValue(), arch_);
      node.described = arch_.described_operation(node.opcode);
      if (fields.has("beside")) node.beside = NodeId{fields.number("beside")};
    } else if (accesses_memory(node) || node.kind == Node::Kind::Count) {
      read_stream(op, node, inputs.size());
    }
    append(node, inputs, initial_);
  }

  Operand mapped_weight(mlir::Operation* op, const Node& node) {
    if (!node.tile || !fields_.has("kernel_metadata")) {
      fail(op, "a mac needs a `placement` and the kernel's stationary map, or its own `sources`");
    }
    const Fields stationary =
        fields_.nested("kernel_metadata").nested("template").nested("stationary");
    const int tensor = first_of(stationary.number("kernel_input"));
    const ir::Shape& shape = program_.tensors[tensor].shape;
    const std::vector<tilearray::Affine> map = stationary.functions("map", 2);
    if (map.size() != shape.size())
      fail(kernel_, "the stationary map needs {} results", shape.size());
    std::int64_t offset = 0;
    for (const auto [function, size] : llvm::zip(map, shape)) {
      const std::int64_t subscript = function.constant + function.coefficient(0) * node.tile->x +
                                     function.coefficient(1) * node.tile->y;
      if (subscript < 0 || subscript >= size) {
        fail(op, "the stationary map has no element for tile ({}, {})", node.tile->x, node.tile->y);
      }
      offset = offset * size + subscript;
    }
    return tilearray::element(tensor, offset);
  }

  /// Appends the forward, and leaves the product in `node` and `inputs`.
  void read_mac(mlir::Operation* op, Node& node, std::vector<Input>& inputs) {
    if (!op->hasAttr("sources")) inputs.insert(inputs.begin() + 1, {mapped_weight(op, node)});
    if (inputs.size() < 2 || inputs.size() > 3) {
      fail(op, "a mac's `sources` are its input, its weight, and optionally a partial sum");
    }
    node.beside = nodes_[op->getResult(1)];
    append(
        {.kind = Node::Kind::Forward, .type = node.type, .tile = node.tile, .origin = node.origin},
        {inputs.front()});
    inputs.front() = {tilearray::value_of(*node.beside)};
    const bool sums = inputs.size() == 3;
    if (sums) std::rotate(inputs.begin(), inputs.end() - 1, inputs.end());
    const Opcode integer = sums ? Opcode::Mac : Opcode::Mul;
    const Opcode real = sums ? Opcode::Fmac : Opcode::Fmul;
    node.opcode = ir::is_float(node.type) ? real : integer;
  }

  Walk read_walk(mlir::Operation* op, const ir::Shape& shape) {
    const Fields fields(op);
    if (fields.has("constants")) {
      const auto walk =
          find_walk(fields.get<mlir::DenseI64ArrayAttr>("constants").asArrayRef().vec());
      if (!walk) fail(op, "`constants` must be nested runs of even strides, as a slice's are");
      return *walk;
    }
    const auto extents = fields.get<mlir::DenseI64ArrayAttr>("extents").asArrayRef();
    const std::vector<tilearray::Affine> offsets = fields.functions("offsets", extents.size());
    if (offsets.size() != 1) fail(op, "`offsets` needs one result");
    Walk walk{offsets[0].constant};
    std::int64_t least = walk.start;
    std::int64_t most = walk.start;
    for (const auto [count, stride] : llvm::zip(extents, offsets[0].coefficients)) {
      if (count < 1 || count > kMaxIterations / walk.length()) {
        fail(op, "`extents` must give between 1 and 2^30 elements");
      }
      walk.runs.push_back({count, stride});
      (stride < 0 ? least : most) += stride * (count - 1);
    }
    if (least < 0 || most >= ir::element_count(shape)) fail(op, "`offsets` leaves the buffer");
    return walk;
  }

  void read_stream(mlir::Operation* op, Node& node, std::size_t inputs) {
    const Fields fields(op);
    tilearray::Stream& stream = node.stream;
    const auto buffer = llvm::find_if(op->getOperands(), carries_buffer);
    const bool indexed = inputs > (node.kind == Node::Kind::Store ? 1 : 0);
    if (buffer != op->getOperands().end()) {
      stream.tensor = first_of(llvm::cast<mlir::BlockArgument>(*buffer).getArgNumber());
      if (node.kind == Node::Kind::Store) node.type = program_.tensors[stream.tensor].type;
    } else if (accesses_memory(node)) {
      if (!indexed) fail(op, "{} needs a memref or an address", name_of(op));
      stream = sketch_.raw_stream();
    }
    const ir::Shape* shape =
        accesses_memory(node) ? &program_.tensors[stream.tensor].shape : nullptr;
    if (shape != nullptr && (fields.has("constants") || fields.has("offsets"))) {
      if (indexed) fail(op, "an indexed stream needs `subscripts`");
      sketch_.walks[NodeId{static_cast<int>(program_.nodes.size())}] = read_walk(op, *shape);
    } else if (stream.subscripts.empty()) {
      has_subscripts_ = true;
      stream.subscripts = fields.functions("subscripts", program_.loops.size());
      if (shape != nullptr && shape->size() != 1 && stream.subscripts.size() == 1) {
        flat_.insert(stream.tensor);
      }
    }
    if (fields.has("guards")) {
      const auto sizes = fields.get<mlir::DenseI64ArrayAttr>("guard_sizes").asArrayRef();
      const auto values = fields.functions("guards", program_.loops.size());
      if (sizes.size() != values.size()) fail(op, "each guard needs a size");
      for (const auto [value, size] : llvm::zip(values, sizes))
        stream.guards.push_back({value, size});
    }
    stream.window = static_cast<tilearray::Stream::Window>(fields.choice("window", kWindows));
    stream.window_size = fields.number("window_size", 0);
    node.update = static_cast<Node::Update>(fields.choice("update", kUpdates));
    node.predicated = fields.has("predicated");
  }

  void finish_mapping() {
    mapper::Mapping& mapping = *sketch_.mapping;
    for (auto& [route, input] : moves_) {
      const arch::TileId start = mapping.placements[index(input.operand.node)].tile;
      if (input.move != nullptr) route.hops = read_route(input.move, start, arch_);
      mapping.routes.push_back(route);
    }
    const mapper::Mapped mapped{resolve(sketch_), mapping};
    if (const std::optional<std::string> broken = mapper::find_violation(mapped, arch_)) {
      fail(kernel_, "the stated mapping cannot run: {}", *broken);
    }
    mapping.bounds = mapper::lower_bounds(mapped.program, arch_);
  }

  neura::KernelOp kernel_;
  Fields fields_;
  const arch::Architecture& arch_;
  StatedProgram sketch_;
  tilearray::Program& program_ = sketch_.program;
  llvm::DenseMap<mlir::Value, NodeId> nodes_;
  std::vector<std::pair<mapper::Route, Input>> moves_;
  llvm::SetVector<int> flat_;
  bool has_subscripts_ = false;
  // Of the operation that is being read.
  mapper::Placement placement_;
  Input initial_;
};

}  // namespace

StatedProgram read_kernel(mlir::Operation* kernel, const arch::Architecture& arch) {
  return KernelReader(llvm::cast<neura::KernelOp>(kernel), arch).read();
}

bool is_graph(mlir::Operation* op) {
  auto kernel = llvm::dyn_cast<neura::KernelOp>(op);
  return kernel && llvm::any_of(kernel.getBody()->without_terminator(), [](mlir::Operation& inner) {
           return llvm::isa_and_present<neura::NeuraDialect>(inner.getDialect());
         });
}

}  // namespace synapse::frontend
