#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Dialect/Utils/StaticValueUtils.h>

#include <span>

#include "compiler/frontend/mlir/input/scope.h"

namespace synapse::frontend {
namespace {

namespace memref = mlir::memref;

/// A local buffer up to this size gets a copy for each iteration of the loops around it.
constexpr std::int64_t kMaxPrivateSize = 64;
constexpr std::int64_t kMaxConstantSize = std::int64_t{1} << 28;

Subscripts mixed(Scope& scope, llvm::ArrayRef<mlir::OpFoldResult> values) {
  Subscripts found;
  for (const mlir::OpFoldResult value : values) {
    const auto constant = llvm::dyn_cast<mlir::Attribute>(value);
    found.push_back(constant ? scope.literal(constant, ir::Type::I32)
                             : scope.scalar(llvm::cast<mlir::Value>(value)));
  }
  return found;
}

Subscripts sizes_of(Scope& scope, mlir::MemRefType type, mlir::ValueRange dynamic_sizes) {
  Subscripts sizes;
  auto next = dynamic_sizes.begin();
  for (const std::int64_t size : type.getShape()) {
    sizes.push_back(mlir::ShapedType::isDynamic(size) ? scope.scalar(*next++)
                                                      : scope.body.graph.integer(size));
  }
  return sizes;
}

/// A buffer whose size varies with the loops around it, as a last tile's does, takes the largest.
OrRefusal<View> allocate_largest(Body& body, ir::Type element, const Subscripts& sizes) {
  const Graph& graph = body.graph;
  ir::Shape largest;
  for (const Scalar size : sizes) {
    const std::optional<isl::pw_aff>& form = graph[size].affine;
    if (!form) return refuse("a size must follow from loop indices and the arguments' shapes");
    largest.push_back(graph.domain.is_empty() ? 0
                                              : value_range(*form, graph.domain).second.num_si());
  }
  View view = whole_view(body, body.add_buffer({element, largest}));
  view.shape = sizes;
  view.is_whole = false;
  return view;
}

ir::Type viewed_type(memref::ViewOp view) {
  const mlir::Type type = view.getType().getElementType();
  if (type.isIndex() || type.isInteger(1)) {
    fail(view, "{} has no fixed layout in bytes; view them as i8, i16, i32 or i64", to_text(type));
  }
  return scalar_type(type, view);
}

/// Bytes that only `memref.view` uses are stored as the views' own type, or else as the widest
/// integers that none of them splits.
std::optional<ir::Type> type_under_views(mlir::Operation* allocation) {
  std::optional<ir::Type> common;
  for (mlir::Operation* user : allocation->getUsers()) {
    if (llvm::isa<memref::DeallocOp>(user)) continue;
    auto view = llvm::dyn_cast<memref::ViewOp>(user);
    if (!view) return std::nullopt;
    const ir::Type type = viewed_type(view);
    if (mlir::getConstantIntValue(view.getByteShift()).value_or(0) % ir::byte_size(type) != 0) {
      return std::nullopt;
    }
    common = common.value_or(type) == type
                 ? type
                 : integer_type(std::min(ir::byte_size(type), ir::byte_size(*common)));
  }
  return common;
}

ir::Shape collapsed(const ir::Shape& shape, memref::CollapseShapeOp op) {
  ir::Shape result;
  for (const auto& group : op.getReassociationIndices()) {
    result.push_back(1);
    for (const std::int64_t dimension : group) result.back() *= shape[dimension];
  }
  return result;
}

OrRefusal<View> allocate(Scope& scope, mlir::Operation* op) {
  Body& body = scope.body;
  const mlir::MemRefType type = row_major_type(op->getResult(0).getType());
  ir::Type element = scalar_type(type.getElementType(), op);
  const Subscripts sizes = sizes_of(scope, type, op->getOperands());
  const auto varies = [&](Scalar size) { return !body.graph.constant(size); };
  if (llvm::any_of(sizes, varies)) return allocate_largest(body, element, sizes);
  ir::Shape shape = constant_shape(body, sizes);
  if (const std::optional<ir::Type> viewed = type_under_views(op)) {
    element = *viewed;
    shape.front() /= ir::byte_size(element);
  }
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

View global_view(Scope& scope, memref::GlobalOp global) {
  Body& body = scope.body;
  if (global.isExternal())
    throw InputError("a global needs an initial value; or make it an argument");
  const ir::Type type = scalar_type(row_major_type(global.getType()).getElementType(), global);
  const Storage storage{type, global.getType().getShape().vec()};
  View view = whole_view(body, body.add_buffer(storage));
  if (global.isUninitialized()) return view;
  const auto values = llvm::dyn_cast<mlir::DenseElementsAttr>(*global.getInitialValue());
  if (!values) throw InputError("a constant must be written as dense or dense_resource");
  if (values.size() > kMaxConstantSize)
    throw InputError("a constant can have 2^28 elements at most");
  body.buffers[view.buffer].role = ir::Buffer::Role::Constant;
  body.buffers[view.buffer].contents = element_bytes(values, type);
  if (values.isSplat()) view.splat = scope.literal(values.getSplatValue<mlir::Attribute>(), type);
  if (global.getConstant()) return view;
  const View variable = whole_view(body, body.add_buffer(storage));
  copy(body, view, variable);
  return variable;
}

OrRefusal<View> cast(Scope& scope, memref::CastOp op) {
  const View view = scope.view(op.getSource());
  const auto type = llvm::dyn_cast<mlir::MemRefType>(op.getType());
  if (!type) throw InputError("unranked memrefs are not supported");
  for (const auto [i, size] : llvm::enumerate(type.getShape())) {
    const std::optional<std::int64_t> actual = scope.body.graph.constant(view.shape[i]);
    if (!mlir::ShapedType::isDynamic(size) && actual != size) {
      return refuse("dimension {} must have size {}", i, size);
    }
  }
  return view;
}

/// The value of a vector's element, where the last store that may reach it certainly does.
std::optional<Scalar> stored_element(Body& body, const View& vector, std::int64_t position) {
  if (vector.packing) return std::nullopt;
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
  return std::nullopt;
}

OrRefusal<View> reshaped(Body& body, const View& source, const Subscripts& sizes) {
  return try_constant_shape(body, source.shape)
      .and_then([&](const ir::Shape&) { return try_constant_shape(body, sizes); })
      .map([&](const ir::Shape& shape) { return reshape(body, source, shape); });
}

OrRefusal<View> reshaped(Scope& scope, memref::ReshapeOp op) {
  Subscripts sizes;
  for (const auto [i, fixed] : llvm::enumerate(row_major_type(op.getType()).getShape())) {
    const std::optional<Scalar> size =
        mlir::ShapedType::isDynamic(fixed)
            ? stored_element(scope.body, scope.view(op.getShape()), i)
            : scope.body.graph.integer(fixed);
    if (!size) return refuse("a new shape must be static, or be stored size by size outside loops");
    sizes.push_back(*size);
  }
  return reshaped(scope.body, scope.view(op.getSource()), sizes);
}

OrRefusal<View> window(Scope& scope, memref::SubViewOp op) {
  const Subscripts offsets = mixed(scope, op.getMixedOffsets());
  const llvm::SmallBitVector bits = op.getDroppedDims();
  std::vector<bool> dropped;
  for (unsigned i = 0; i < bits.size(); ++i) {
    dropped.push_back(bits[i]);
    // Only then can the reference check it.
    if (!scope.body.graph[offsets[i]].affine && (op.isDynamicSize(i) || op.isDynamicStride(i))) {
      return refuse("where a view's offset comes from data, its size and stride must be static");
    }
  }
  return try_subview(scope.body, scope.view(op.getSource()), offsets,
                     mixed(scope, op.getMixedSizes()), mixed(scope, op.getMixedStrides()), dropped);
}

/// Nothing for an operation that makes no memref.
std::optional<OrRefusal<View>> make_view(Scope& scope, mlir::Operation* op) {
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
    return try_constant_shape(body, source.shape).map([&](const ir::Shape& shape) {
      return reshape(body, source, collapsed(shape, collapse));
    });
  }
  if (auto expand = llvm::dyn_cast<memref::ExpandShapeOp>(op)) {
    return reshaped(body, scope.view(expand.getSrc()),
                    sizes_of(scope, expand.getResultType(), expand.getOutputShape()));
  }
  if (auto strided = llvm::dyn_cast<memref::ReinterpretCastOp>(op)) {
    return try_reinterpret(
        body, scope.view(strided.getSource()), mixed(scope, strided.getMixedOffsets()).front(),
        mixed(scope, strided.getMixedSizes()), mixed(scope, strided.getMixedStrides()));
  }
  if (auto change = llvm::dyn_cast<memref::ReshapeOp>(op)) {
    return reshaped(scope, change);
  }
  if (auto typed = llvm::dyn_cast<memref::ViewOp>(op)) {
    return try_retype(body, scope.view(typed.getSource()), scope.scalar(typed.getByteShift()),
                      viewed_type(typed), sizes_of(scope, typed.getType(), typed.getSizes()));
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::byte> element_bytes(mlir::DenseElementsAttr values, ir::Type type) {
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
    for (const llvm::APInt& value : values.getValues<llvm::APInt>()) {
      if (type == ir::Type::I32 && !value.isSignedIntN(32)) {
        throw InputError("index values have 32 bits, which {} does not fit", value.getSExtValue());
      }
      push(value);
    }
  }
  return bytes;
}

View Scope::view(mlir::Value value) const {
  const auto found = views.find(value);
  if (found == views.end()) throw InputError("cannot tell which buffer a memref is");
  return found->second;
}

void Scope::pass(mlir::ValueRange from, mlir::ValueRange to) {
  std::vector<std::pair<mlir::Value, View>> new_views;
  std::vector<std::pair<mlir::Value, Scalar>> new_scalars;
  for (const auto [source, target] : llvm::zip(from, to)) {
    if (is_buffer(source)) {
      new_views.emplace_back(target, view(source));
    } else {
      new_scalars.emplace_back(target, scalar(source));
    }
  }
  for (const auto& [target, own] : new_views) views[target] = own;
  for (const auto& [target, own] : new_scalars) scalars[target] = own;
}

mlir::MemRefType row_major_type(mlir::Type type) {
  const auto memref = llvm::dyn_cast<mlir::MemRefType>(type);
  if (memref && memref.getLayout().isIdentity()) return memref;
  if (memref && llvm::isa<mlir::StridedLayoutAttr>(memref.getLayout()) &&
      memref::CastOp::areCastCompatible(
          mlir::Type(mlir::MemRefType(mlir::MemRefType::Builder(memref).setLayout({}))), type)) {
    return memref;
  }
  throw InputError("{} is not supported; use a ranked, row-major memref", to_text(type));
}

OrRefusal<bool> import_memory(Scope& scope, mlir::Operation* op) {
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
    if (position < 0 || position >= std::ssize(shape)) return refuse("there is no such dimension");
    scope.scalars[dim] = shape[*position];
  } else if (auto global = llvm::dyn_cast<memref::GlobalOp>(op)) {
    scope.globals[op] = global_view(scope, global);
  } else if (const std::optional<OrRefusal<View>> view = make_view(scope, op)) {
    if (!*view) return pass_on(*view);
    scope.views[op->getResult(0)] = **view;
  } else {
    return llvm::isa<memref::DeallocOp, memref::AssumeAlignmentOp, memref::PrefetchOp>(op);
  }
  return true;
}

}  // namespace synapse::frontend
