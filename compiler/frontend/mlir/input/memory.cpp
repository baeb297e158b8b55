#include <mlir/Dialect/MemRef/IR/MemRef.h>

#include <span>

#include "compiler/frontend/mlir/input/scope.h"

namespace synapse::frontend {
namespace {

namespace memref = mlir::memref;

/// A local buffer up to this size gets a copy for each iteration of the loops around it.
constexpr std::int64_t kMaxPrivateSize = 64;

Subscripts mixed(Scope& scope, llvm::ArrayRef<mlir::OpFoldResult> values) {
  Subscripts found;
  for (const mlir::OpFoldResult value : values) {
    const auto constant = llvm::dyn_cast<mlir::Attribute>(value);
    found.push_back(constant ? scope.literal(constant, ir::Type::I32)
                             : scope.scalar(llvm::cast<mlir::Value>(value)));
  }
  return found;
}

ir::Shape bound_shape(Scope& scope, mlir::MemRefType type, mlir::ValueRange dynamic_sizes) {
  const ir::Shape given = constant_shape(scope.body, scope.list(dynamic_sizes));
  ir::Shape shape = type.getShape().vec();
  auto next = given.begin();
  for (std::int64_t& size : shape) {
    if (mlir::ShapedType::isDynamic(size)) size = *next++;
  }
  return shape;
}

/// A buffer whose size varies with the loops around it, as a last tile's does, takes the largest.
View allocate_largest(Scope& scope, mlir::MemRefType type, mlir::Operation* op) {
  Graph& graph = scope.body.graph;
  Subscripts sizes;
  ir::Shape largest;
  auto next = op->operand_begin();
  for (const std::int64_t size : type.getShape()) {
    sizes.push_back(mlir::ShapedType::isDynamic(size) ? scope.scalar(*next++)
                                                      : graph.integer(size));
    const std::optional<isl::pw_aff>& form = graph[sizes.back()].affine;
    if (!form) throw Refusal("a size must follow from loop indices and the arguments' shapes");
    largest.push_back(graph.domain.is_empty() ? 0
                                              : value_range(*form, graph.domain).second.num_si());
  }
  const int buffer = scope.body.add_buffer({scalar_type(type.getElementType(), op), largest});
  View view = whole_view(scope.body, buffer);
  view.shape = sizes;
  view.is_whole = false;
  return view;
}

ir::Shape collapsed(const ir::Shape& shape, memref::CollapseShapeOp op) {
  ir::Shape result;
  for (const auto& group : op.getReassociationIndices()) {
    result.push_back(1);
    for (const std::int64_t dimension : group) result.back() *= shape[dimension];
  }
  return result;
}

View allocate(Scope& scope, mlir::Operation* op) {
  Body& body = scope.body;
  const mlir::MemRefType type = row_major_type(op->getResult(0).getType());
  const ir::Type element = scalar_type(type.getElementType(), op);
  const auto varies = [&](Scalar size) { return !body.graph.constant(size); };
  if (llvm::any_of(scope.list(op->getOperands()), varies)) return allocate_largest(scope, type, op);
  const ir::Shape shape = bound_shape(scope, type, op->getOperands());
  // Stored flat, both shapes have affine subscripts; the other way round, one must divide.
  for (mlir::Operation* user : op->getUsers()) {
    if (auto collapse = llvm::dyn_cast<memref::CollapseShapeOp>(user)) {
      const int buffer = body.add_buffer({element, collapsed(shape, collapse)});
      return reshape(body, whole_view(body, buffer), shape);
    }
  }
  const std::size_t depth = ir::element_count(shape) <= kMaxPrivateSize ? body.depth() : 0;
  return trailing_view(body, body.add_private(element, shape, depth, body.graph.domain));
}

std::vector<std::byte> contents(mlir::DenseElementsAttr values, ir::Type type) {
  std::vector<std::byte> bytes;
  const auto push = [&](const llvm::APInt& bits) {
    const auto* start = reinterpret_cast<const std::byte*>(bits.getRawData());
    bytes.insert(bytes.end(), start, start + ir::byte_size(type));
  };
  if (!values.isSplat() && type != ir::Type::I1 && !values.getElementType().isIndex()) {
    const auto raw = std::as_bytes(std::span(values.getRawData()));
    return {raw.begin(), raw.end()};
  }
  if (ir::is_float(type)) {
    for (const llvm::APFloat& value : values.getValues<llvm::APFloat>()) {
      push(value.bitcastToAPInt());
    }
  } else {
    for (const llvm::APInt& value : values.getValues<llvm::APInt>()) push(value);
  }
  return bytes;
}

View global_view(Scope& scope, memref::GlobalOp global) {
  Body& body = scope.body;
  if (global.isExternal()) throw Refusal("a global needs an initial value; or make it an argument");
  const ir::Type type = scalar_type(row_major_type(global.getType()).getElementType(), global);
  const Storage storage{type, global.getType().getShape().vec()};
  View view = whole_view(body, body.add_buffer(storage));
  if (global.isUninitialized()) return view;
  const auto values = llvm::dyn_cast<mlir::DenseElementsAttr>(*global.getInitialValue());
  if (!values) throw Refusal("a constant must be written as dense or dense_resource");
  body.buffers[view.buffer].role = ir::Buffer::Role::Constant;
  body.buffers[view.buffer].contents = contents(values, type);
  if (values.isSplat()) view.splat = scope.literal(values.getSplatValue<mlir::Attribute>(), type);
  if (global.getConstant()) return view;
  const View variable = whole_view(body, body.add_buffer(storage));
  copy(body, view, variable);
  return variable;
}

View cast(Scope& scope, memref::CastOp op) {
  const View view = scope.view(op.getSource());
  const auto type = llvm::dyn_cast<mlir::MemRefType>(op.getType());
  if (!type) throw Refusal("unranked memrefs are not supported");
  for (const auto [i, size] : llvm::enumerate(type.getShape())) {
    const std::optional<std::int64_t> actual = scope.body.graph.constant(view.shape[i]);
    if (!mlir::ShapedType::isDynamic(size) && actual != size) {
      throw Refusal("dimension {} must have size {}", i, size);
    }
  }
  return view;
}

/// The value of a vector's element, where the last store that may reach it certainly does.
Scalar stored_element(Body& body, const View& vector, std::int64_t position) {
  const Element place{vector.buffer, vector.locate({body.graph.integer(position)})};
  for (const Event& event : llvm::reverse(body.events)) {
    if (event.kind == Event::Kind::Load || !body.may_touch(event, place, body.graph.domain)) {
      continue;
    }
    if (event.kind == Event::Kind::Store && !event.condition && body.depth() == 0 &&
        event.loops.empty() && body.is_same(event.target, place)) {
      return event.value;
    }
    break;
  }
  throw Refusal("a new shape must be static, or be stored size by size outside loops");
}

ir::Shape new_shape(Scope& scope, memref::ReshapeOp op) {
  ir::Shape shape = row_major_type(op.getType()).getShape().vec();
  for (std::int64_t i = 0; i < std::ssize(shape); ++i) {
    if (!mlir::ShapedType::isDynamic(shape[i])) continue;
    const Scalar size = stored_element(scope.body, scope.view(op.getShape()), i);
    shape[i] = constant_shape(scope.body, {size}).front();
  }
  return shape;
}

View window(Scope& scope, memref::SubViewOp op) {
  const Subscripts offsets = mixed(scope, op.getMixedOffsets());
  const llvm::SmallBitVector bits = op.getDroppedDims();
  std::vector<bool> dropped;
  for (unsigned i = 0; i < bits.size(); ++i) {
    dropped.push_back(bits[i]);
    // Only then can the reference check it.
    if (!scope.body.graph[offsets[i]].affine && (op.isDynamicSize(i) || op.isDynamicStride(i))) {
      throw Refusal("where a view's offset comes from data, its size and stride must be static");
    }
  }
  return subview(scope.body, scope.view(op.getSource()), offsets, mixed(scope, op.getMixedSizes()),
                 mixed(scope, op.getMixedStrides()), dropped);
}

std::optional<View> make_view(Scope& scope, mlir::Operation* op) {
  Body& body = scope.body;
  if (llvm::isa<memref::AllocOp, memref::AllocaOp>(op)) return allocate(scope, op);
  if (auto get = llvm::dyn_cast<memref::GetGlobalOp>(op)) {
    return scope.globals.at(mlir::SymbolTable::lookupNearestSymbolFrom(op, get.getNameAttr()));
  }
  if (auto change = llvm::dyn_cast<memref::CastOp>(op)) return cast(scope, change);
  if (auto sub = llvm::dyn_cast<memref::SubViewOp>(op)) return window(scope, sub);
  if (auto turn = llvm::dyn_cast<memref::TransposeOp>(op)) {
    std::vector<std::size_t> order(turn.getPermutation().getNumResults());
    for (std::size_t i = 0; i < order.size(); ++i)
      order[i] = turn.getPermutation().getDimPosition(i);
    return transpose(scope.view(turn.getIn()), order);
  }
  if (auto collapse = llvm::dyn_cast<memref::CollapseShapeOp>(op)) {
    const View source = scope.view(collapse.getSrc());
    return reshape(body, source, collapsed(constant_shape(body, source.shape), collapse));
  }
  if (auto expand = llvm::dyn_cast<memref::ExpandShapeOp>(op)) {
    return reshape(body, scope.view(expand.getSrc()),
                   bound_shape(scope, expand.getResultType(), expand.getOutputShape()));
  }
  if (auto strided = llvm::dyn_cast<memref::ReinterpretCastOp>(op)) {
    return reinterpret(
        body, scope.view(strided.getSource()), mixed(scope, strided.getMixedOffsets()).front(),
        mixed(scope, strided.getMixedSizes()), mixed(scope, strided.getMixedStrides()));
  }
  if (auto change = llvm::dyn_cast<memref::ReshapeOp>(op)) {
    return reshape(body, scope.view(change.getSource()), new_shape(scope, change));
  }
  return std::nullopt;
}

}  // namespace

View Scope::view(mlir::Value value) const {
  const auto found = views.find(value);
  if (found == views.end()) throw Refusal("cannot tell which buffer a memref is");
  return found->second;
}

mlir::MemRefType row_major_type(mlir::Type type) {
  const auto memref = llvm::dyn_cast<mlir::MemRefType>(type);
  if (memref && memref.getLayout().isIdentity()) return memref;
  if (memref && llvm::isa<mlir::StridedLayoutAttr>(memref.getLayout()) &&
      memref::CastOp::areCastCompatible(
          mlir::Type(mlir::MemRefType(mlir::MemRefType::Builder(memref).setLayout({}))), type)) {
    return memref;
  }
  throw Refusal("{} is not supported; use a ranked, row-major memref", to_text(type));
}

bool import_memory(Scope& scope, mlir::Operation* op) {
  Body& body = scope.body;
  if (auto load = llvm::dyn_cast<memref::LoadOp>(op)) {
    const Scalar value = read(body, scope.view(load.getMemRef()), scope.list(load.getIndices()));
    scope.scalars[load] = value;
  } else if (auto store = llvm::dyn_cast<memref::StoreOp>(op)) {
    write(body, scope.view(store.getMemRef()), scope.list(store.getIndices()),
          scope.scalar(store.getValue()));
  } else if (auto move = llvm::dyn_cast<memref::CopyOp>(op)) {
    copy(body, scope.view(move.getSource()), scope.view(move.getTarget()));
  } else if (auto dim = llvm::dyn_cast<memref::DimOp>(op)) {
    const std::vector<Scalar> shape = scope.view(dim.getSource()).shape;
    const std::optional<std::int64_t> position = body.graph.constant(scope.scalar(dim.getIndex()));
    if (position < 0 || position >= std::ssize(shape)) throw Refusal("there is no such dimension");
    scope.scalars[dim] = shape[*position];
  } else if (auto global = llvm::dyn_cast<memref::GlobalOp>(op)) {
    scope.globals[op] = global_view(scope, global);
  } else if (const std::optional<View> view = make_view(scope, op)) {
    scope.views[op->getResult(0)] = *view;
  } else {
    return llvm::isa<memref::DeallocOp, memref::AssumeAlignmentOp, memref::PrefetchOp>(op);
  }
  return true;
}

}  // namespace synapse::frontend
