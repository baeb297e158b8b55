#include "compiler/frontend/mlir/input/function.h"

#include <fmt/format.h>
#include <mlir/IR/SymbolTable.h>
#include <mlir/Interfaces/FunctionInterfaces.h>

#include <cstring>

#include "compiler/frontend/mlir/input/control.h"
#include "compiler/frontend/mlir/input/limits.h"
#include "compiler/frontend/mlir/input/scalars.h"
#include "compiler/frontend/mlir/input/uses.h"
#include "compiler/frontend/mlir/kernel/reader.h"

namespace synapse::frontend {
namespace {

using Role = ir::Buffer::Role;

ir::Shape argument_shape(mlir::MemRefType type, int position, const ir::TensorView* given) {
  if (type.hasStaticShape()) return type.getShape().vec();
  if (given == nullptr) {
    throw InputError(
        "argument {0} is {1}; give an array that sets its size, as with --in {0}=FILE.npy",
        position, to_text(type));
  }
  const auto fits = [](std::int64_t declared, std::int64_t size) {
    return mlir::ShapedType::isDynamic(declared) || declared == size;
  };
  if (!std::ranges::equal(type.getShape(), given->shape, fits)) {
    throw InputError("argument {} is {}, but the array given has shape ({})", position,
                     to_text(type), fmt::join(given->shape, ", "));
  }
  return given->shape;
}

bool is_integer(const ir::TensorView* given) {
  return given != nullptr && given->data != nullptr && ir::element_count(given->shape) == 1 &&
         !ir::is_float(given->type);
}

std::int64_t scalar_value(mlir::BlockArgument argument, const ir::TensorView* given) {
  if (!is_integer(given)) {
    throw InputError(
        "argument {0} sets a loop bound or a size; give one integer, as with --in "
        "{0}=VALUE",
        argument.getArgNumber());
  }
  std::uint64_t bits = 0;
  std::memcpy(&bits, given->data, ir::byte_size(given->type));
  const std::int64_t value = llvm::SignExtend64(bits, 8 * ir::byte_size(given->type));
  const mlir::Type type = argument.getType();
  const unsigned width = type.isIndex() ? 32 : type.getIntOrFloatBitWidth();
  if (llvm::isIntN(width, value) || (width == 1 && value == 1)) return value;
  // Integers have no sign in MLIR, so an unsigned value of their width keeps its bits.
  if (!type.isIndex() && llvm::isUIntN(width, value)) return llvm::SignExtend64(value, width);
  throw InputError("argument {} is {}, which its {} bits cannot hold", argument.getArgNumber(),
                   value, width);
}

class FunctionImporter {
 public:
  FunctionImporter(mlir::Operation* function, const arch::Architecture& arch)
      : function_(function), arch_(arch) {}

  ImportedCode run(const std::map<int, ir::TensorView>& given) {
    mlir::Block& block = function_->getRegion(0).front();
    for (const mlir::BlockArgument value : block.getArguments()) {
      const auto found = given.find(static_cast<int>(value.getArgNumber()));
      at_line_of(body_, function_,
                 [&] { argument(value, found == given.end() ? nullptr : &found->second); });
    }
    for (mlir::Operation& global : *function_->getBlock()) {
      if (&global == function_ || mlir::SymbolTable::symbolKnownUseEmpty(&global, function_)) {
        continue;
      }
      at_line_of(body_, &global, [&] { required(import_memory(scope_, &global)); });
    }
    import_block(
        scope_, block, [&](mlir::Operation* op) { return other(op); }, arch_.description().exits);
    for (const mlir::Value value : block.getTerminator()->getOperands()) {
      at_line_of(body_, block.getTerminator(), [&] { code_.results.push_back(result(value)); });
    }
    code_.index_limits.merge(index_limits(body_));
    code_.ascending = ascending_arguments(body_);
    place_scalars(body_);
    code_.statements =
        make_statements(body_, mlir::SymbolTable::getSymbolName(function_).str(), code_.results);
    adopt_buffer_names();
    return std::move(code_);
  }

 private:
  void argument(mlir::BlockArgument value, const ir::TensorView* given) {
    const int position = static_cast<int>(value.getArgNumber());
    const auto limit =
        llvm::cast<mlir::FunctionOpInterface>(function_).getArgAttrOfType<mlir::IntegerAttr>(
            position, kLimitAttribute);
    if (limit && limit.getValue().isStrictlyPositive()) {
      code_.index_limits[position] = limit.getValue().getLimitedValue(INT32_MAX);
    }
    auto signature = llvm::cast<mlir::FunctionOpInterface>(function_);
    if (const auto initial =
            signature.getArgAttrOfType<mlir::DenseElementsAttr>(position, kInitialAttribute))
      code_.initial[position] =
          element_bytes(initial, scalar_type(initial.getElementType(), function_));
    if (const auto fixed = signature.getArgAttrOfType<mlir::IntegerAttr>(position, kFixedAttribute))
      code_.fixed_scalars[position] = fixed.getValue().getSExtValue();
    if (is_buffer(value)) {
      const mlir::MemRefType type = row_major_type(value.getType());
      body_.add_buffer({scalar_type(type.getElementType(), function_),
                        argument_shape(type, position, given), Role::Argument});
      scope_.views[value] = whole_view(body_, position);
      return;
    }
    const ir::Type type = scalar_type(value.getType(), function_);
    body_.add_buffer({type, {}, Role::Argument});
    if (ir::is_float(type) ||
        !(sets_extent(value) ||
          (is_integer(given) && (sets_subscript(value) || starts_loop(value))))) {
      scope_.scalars[value] = body_.load({position});
      return;
    }
    code_.fixed_scalars[position] = scalar_value(value, given);
    scope_.scalars[value] = body_.graph.integer(code_.fixed_scalars[position], type);
  }

  int result(mlir::Value value) {
    if (!is_buffer(value)) {
      const int buffer =
          body_.add_buffer({scalar_type(value.getType(), function_), {}, Role::Result});
      body_.store({buffer}, scope_.scalar(value));
      return buffer;
    }
    const View view = scope_.view(value);
    Storage& storage = body_.buffers[view.buffer];
    const ir::Shape shape = constant_shape(body_, view.shape);
    if (view.is_whole && shape == storage.shape && storage.role != Role::Constant) {
      if (storage.role == Role::Temporary) storage.role = Role::Result;
      return view.buffer;
    }
    const int buffer = body_.add_buffer({element_type(body_, view), shape, Role::Result});
    copy(body_, view, whole_view(body_, buffer));
    return buffer;
  }

  bool other(mlir::Operation* op) {
    if (name_of(op) == "neura.kernel") {
      kernel(op);
      return true;
    }
    if (name_of(op) != "cf.assert") return false;
    const std::optional<isl::set>& holds = body_.graph[scope_.scalar(op->getOperand(0))].holds;
    if (holds && !body_.is_conditional() && !body_.graph.domain.is_subset(*holds)) {
      throw InputError("the assertion {} fails", to_text(op->getAttr("msg")));
    }
    return true;
  }

  /// A program takes whole buffers. Where it sees something else, a copy goes in and comes back.
  void kernel(mlir::Operation* op) {
    if (op->getParentOp() != function_) {
      throw InputError("a neura.kernel cannot be inside a loop or a condition");
    }
    KernelGraph graph = link(read_kernel(op, arch_));
    const std::vector<bool> written = written_tensors(graph.program);
    std::vector<int> buffers;
    std::vector<std::pair<View, View>> copies_back;
    for (std::size_t tensor = 0; tensor < written.size(); ++tensor) {
      const std::vector<int>& inputs = graph.inputs[tensor];
      const View first = scope_.view(op->getOperand(inputs.front()));
      if (inputs.size() == 1 && first.is_whole) {
        buffers.push_back(first.buffer);
      } else {
        const tilearray::Tensor& staged = graph.program.tensors[tensor];
        buffers.push_back(body_.add_buffer({staged.type, {ir::element_count(staged.shape)}}));
        for (const auto& [outer, inner] : stage(op, inputs, buffers.back())) {
          copy(body_, outer, inner);
          if (written[tensor]) copies_back.emplace_back(inner, outer);
        }
      }
      if (written[tensor] && body_.buffers[buffers.back()].role == Role::Constant) {
        throw InputError("a constant cannot be written");
      }
    }
    for (const auto [tensor, buffer] : llvm::enumerate(buffers)) {
      if (written[tensor] && llvm::count(buffers, buffer) > 1) {
        throw InputError("the kernel writes a buffer that two of its inputs name; pass it once");
      }
    }
    body_.run_program(buffers);
    for (const auto& [inner, outer] : copies_back) copy(body_, inner, outer);
    code_.graphs.push_back(std::move(graph));
    graph_buffers_.push_back(buffers);
  }

  /// Pairs each input with its place in `buffer`, where they lie end to end.
  std::vector<std::pair<View, View>> stage(mlir::Operation* op, const std::vector<int>& inputs,
                                           int buffer) {
    Graph& graph = body_.graph;
    std::vector<std::pair<View, View>> pairs;
    std::int64_t offset = 0;
    for (const int input : inputs) {
      const View outer = scope_.view(op->getOperand(input));
      const ir::Shape shape = constant_shape(body_, outer.shape);
      const View piece =
          subview(body_, whole_view(body_, buffer), {graph.integer(offset)},
                  {graph.integer(ir::element_count(shape))}, {graph.integer(1)}, {false});
      pairs.emplace_back(outer, reshape(body_, piece, shape));
      offset += ir::element_count(shape);
    }
    return pairs;
  }

  void adopt_buffer_names() {
    const Statements& made = code_.statements;
    for (int& buffer : code_.results) buffer = made.positions[buffer];
    for (const auto [graph, buffers] : llvm::zip(code_.graphs, graph_buffers_)) {
      for (const int buffer : buffers) {
        graph.buffers.push_back(made.buffers[made.positions[buffer]].name);
      }
    }
  }

  mlir::Operation* function_;
  const arch::Architecture& arch_;
  Scope scope_;
  Body& body_ = scope_.body;
  ImportedCode code_;
  std::vector<std::vector<int>> graph_buffers_;
};

}  // namespace

ImportedCode import_code(mlir::Operation* function, const std::map<int, ir::TensorView>& given,
                         const arch::Architecture& arch) {
  return FunctionImporter(function, arch).run(given);
}

}  // namespace synapse::frontend
