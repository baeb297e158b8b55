#pragma once

#include <mlir/IR/BuiltinOps.h>
#include <mlir/IR/BuiltinTypes.h>
#include <mlir/IR/MLIRContext.h>
#include <mlir/IR/OwningOpRef.h>

#include <string>
#include <string_view>

#include "compiler/frontend/mlir/source.h"
#include "compiler/ir/type.h"
#include "support/error.h"

// Private to this folder, like every header here that includes one of MLIR's.
namespace synapse::frontend {

/// A verified module, with its own context. MLIR's diagnostics become exceptions.
class Module {
 public:
  explicit Module(const Source& source);
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module();

  mlir::ModuleOp op() { return *op_; }
  mlir::MLIRContext* context() { return &context_; }

  /// These work on any operation of this context, and throw UserError with MLIR's diagnostic.
  void verify(mlir::Operation* op);
  void run_passes(mlir::ModuleOp module, const std::string& pipeline);
  /// Parses generated top-level operations, and appends them unverified.
  void append(mlir::ModuleOp module, const std::string& text);

  /// Throws the first diagnostic since the last check, if `result` is a failure.
  void check(mlir::LogicalResult result);

  /// MLIR's parser, verifiers and passes crash on some malformed input, which must not end Python.
  /// A crash in `work`, a full stack included, becomes a UserError.
  void guarded(llvm::function_ref<void()> work);

 private:
  std::string path_;
  mlir::MLIRContext context_;
  std::string first_error_;
  mlir::OwningOpRef<mlir::ModuleOp> op_;
  bool is_guarded_ = false;
  bool has_crashed_ = false;
};

/// On an argument: made-up elements lie from 0 to below this.
constexpr llvm::StringLiteral kLimitAttribute = "synapse.below";
/// On an argument: the elements that it has unless others are given.
constexpr llvm::StringLiteral kInitialAttribute = "synapse.initial";
/// On an argument or a result: its integers have no sign, whatever its type says.
constexpr llvm::StringLiteral kUnsignedAttribute = "synapse.unsigned";
/// On a scalar argument: the value that the function was made for.
constexpr llvm::StringLiteral kFixedAttribute = "synapse.fixed";

/// `file:line`, or nothing where the location has none.
std::string position(mlir::Location location);

/// Throws UserError, with the position of `op` or of the nearest operation around it.
[[noreturn]] void fail_at(mlir::Operation* op, const std::string& message);

template <typename... Args>
[[noreturn]] void fail(mlir::Operation* op, fmt::format_string<Args...> format, Args&&... args) {
  fail_at(op, fmt::format(format, std::forward<Args>(args)...));
}

inline std::string_view name_of(mlir::Operation* op) { return op->getName().getStringRef(); }

inline bool is_buffer(mlir::Value value) {
  return llvm::isa<mlir::BaseMemRefType>(value.getType());
}

std::string to_text(mlir::Type type);
std::string to_text(mlir::Attribute attribute);
std::string to_text(mlir::Operation* op, bool locations = false);

/// `index` is i32. Fails at `user` for a type that kernels do not have.
ir::Type scalar_type(mlir::Type type, mlir::Operation* user);
mlir::Type mlir_type(ir::Type type, mlir::MLIRContext* context);

/// Whether a static shape has between 1 and 2^30 elements.
bool has_usable_size(mlir::ShapedType type);

/// From little-endian elements of at least a byte each. Null where the size is not the type's.
mlir::DenseElementsAttr dense_elements(mlir::ShapedType type, llvm::ArrayRef<char> bytes);

}  // namespace synapse::frontend
