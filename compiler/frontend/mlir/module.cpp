#include "compiler/frontend/mlir/module.h"

#include <llvm/Support/CrashRecoveryContext.h>
#include <llvm/Support/SaveAndRestore.h>
#include <mlir-c/RegisterEverything.h>
#include <mlir/CAPI/IR.h>
#include <mlir/Dialect/Linalg/IR/Linalg.h>
#include <mlir/IR/Diagnostics.h>
#include <mlir/IR/TypeUtilities.h>
#include <mlir/IR/Verifier.h>
#include <mlir/Parser/Parser.h>
#include <mlir/Pass/PassManager.h>
#include <mlir/Pass/PassRegistry.h>

#include <csignal>
#include <exception>
#include <memory>

#include "compiler/frontend/mlir/dialect/neura.h"
#include "compiler/frontend/mlir/dialect/taskflow.h"
#include "compiler/frontend/mlir/input/depth.h"
#include "compiler/frontend/mlir/scalar/lower.h"

namespace synapse::frontend {
namespace {

/// MLIR 19 gives `batch_reduce_matmul` a body that converts only one of its factors, and that
/// then fails to verify. A matmul's body is what the operation means.
void mend_batch_reductions(mlir::ModuleOp module) {
  module.walk([](mlir::linalg::BatchReduceMatmulOp op) {
    if (op->getNumRegions() != 1 || op->getRegion(0).empty()) return;
    mlir::Block& body = op->getRegion(0).front();
    const auto types = body.getArgumentTypes();
    const auto is_number = [](mlir::Type type) { return type.isIntOrFloat(); };
    if (types.size() != 3 || types[0] == types[2] || !llvm::all_of(types, is_number)) return;
    body.clear();
    mlir::ImplicitLocOpBuilder builder(op.getLoc(), op.getContext());
    builder.setInsertionPointToEnd(&body);
    mlir::linalg::MatmulOp::regionBuilder(builder, body, {});
  });
}

/// Later versions of TOSA let a product omit its shift, and name a convolution's accumulator.
void mend_later_tosa(mlir::ModuleOp module) {
  module.walk([](mlir::Operation* op) {
    if (!name_of(op).starts_with("tosa.") || op->getNumResults() != 1) return;
    if (name_of(op) == "tosa.mul" && !op->getAttr("shift"))
      op->setAttr("shift", mlir::Builder(op).getI8IntegerAttr(0));
    const mlir::Type element = mlir::getElementTypeOrSelf(op->getResult(0));
    if (op->getDiscardableAttr("acc_type") == mlir::TypeAttr::get(element))
      op->removeDiscardableAttr("acc_type");
  });
}

const mlir::DialectRegistry& registry() {
  static const mlir::DialectRegistry all = [] {
    mlir::DialectRegistry dialects;
    mlirRegisterAllDialects(wrap(&dialects));
    mlirRegisterAllPasses();
    return dialects;
  }();
  return all;
}

/// While it lives, LLVM recovers from crashes, and has a stack on which to handle a full one.
class CrashHandlers {
 public:
  CrashHandlers() {
    const stack_t own{.ss_sp = stack_.get(), .ss_flags = 0, .ss_size = kStackSize};
    sigaltstack(&own, &outer_);
    llvm::CrashRecoveryContext::Enable();
    struct sigaction action{};
    sigaction(SIGSEGV, nullptr, &action);
    action.sa_flags |= SA_ONSTACK;
    sigaction(SIGSEGV, &action, nullptr);
  }
  CrashHandlers(const CrashHandlers&) = delete;
  CrashHandlers& operator=(const CrashHandlers&) = delete;
  ~CrashHandlers() {
    llvm::CrashRecoveryContext::Disable();
    sigaltstack(&outer_, nullptr);
  }

 private:
  static constexpr std::size_t kStackSize = 1 << 16;

  std::unique_ptr<char[]> stack_ = std::make_unique_for_overwrite<char[]>(kStackSize);
  stack_t outer_{};
};

template <typename Printable>
std::string printed(const Printable& value) {
  std::string text;
  llvm::raw_string_ostream(text) << value;
  return text;
}

}  // namespace

// No threads: sweeps fork.
Module::Module(const Source& source)
    : path_(source.path), context_(registry(), mlir::MLIRContext::Threading::DISABLED) {
  context_.loadDialect<taskflow::TaskflowDialect, neura::NeuraDialect>();
  context_.printOpOnDiagnostic(false);
  context_.getDiagEngine().registerHandler([this](mlir::Diagnostic& found) {
    if (found.getSeverity() != mlir::DiagnosticSeverity::Error || !first_error_.empty()) return;
    const std::string where = position(found.getLocation());
    first_error_ = fmt::format("{}: {}", where.empty() ? path_ : where, found.str());
  });
  llvm::StringRef text = source.text;
  text.consume_front("\xEF\xBB\xBF");
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    throw UserError("{}: the text is UTF-16; save it as UTF-8", source.path);
  }
  check_text_depth(text, path_);
  guarded([&] {
    const mlir::ParserConfig config(&context_, /*verifyAfterParse=*/false);
    op_ = mlir::parseSourceString<mlir::ModuleOp>(text, config, path_);
    check(mlir::success(static_cast<bool>(op_)));
    check_chains(*op_);
    mend_batch_reductions(*op_);
    mend_later_tosa(*op_);
    lower_scalar_operations(*op_);
    // Polygeist describes its host in a form that MLIR 19 rejects, and no kernel depends on that.
    if (mlir::failed(mlir::verify(*op_, /*verifyRecursively=*/false))) {
      (*op_)->removeAttr("dlti.dl_spec");
      first_error_.clear();
    }
    verify(*op_);
  });
  if (position(op_->getLoc()).empty()) {
    (*op_)->setLoc(mlir::FileLineColLoc::get(&context_, source.path, 0, 0));
  }
}

// A crash may have left the operations half rewritten, and freeing them could crash again.
Module::~Module() {
  if (has_crashed_) (void)op_.release();
}

void Module::check(mlir::LogicalResult result) {
  const std::string error = std::exchange(first_error_, {});
  if (mlir::failed(result)) throw UserError("{}", error);
}

void Module::guarded(llvm::function_ref<void()> work) {
  if (is_guarded_) return work();
  const llvm::SaveAndRestore inside(is_guarded_, true);
  const CrashHandlers handlers;
  // LLVM is built without exceptions, so none may pass through it.
  std::exception_ptr error;
  const bool survived = llvm::CrashRecoveryContext().RunSafely([&] {
    try {
      work();
    } catch (...) {
      error = std::current_exception();
    }
  });
  if (error) std::rethrow_exception(error);
  if (survived) return;
  has_crashed_ = true;
  throw UserError(
      "{}: MLIR itself fails on this text; look for an attribute that is out of range, or a value "
      "that depends on itself",
      path_);
}

void Module::verify(mlir::Operation* op) {
  guarded([&] { check(mlir::verify(op)); });
}

void Module::run_passes(mlir::ModuleOp module, const std::string& pipeline) {
  mlir::PassManager passes(&context_, "builtin.module", mlir::PassManager::Nesting::Implicit);
  // Inlining can make an affine symbol of a value that is not at the top level, which is harmless.
  passes.enableVerifier(false);
  if (mlir::failed(mlir::parsePassPipeline(pipeline, passes))) {
    throw InternalError("bad pass pipeline {}", pipeline);
  }
  guarded([&] { check(passes.run(module)); });
}

void Module::append(mlir::ModuleOp module, const std::string& text) {
  const mlir::ParserConfig config(&context_, /*verifyAfterParse=*/false);
  if (mlir::failed(mlir::parseSourceString(text, module.getBody(), config))) {
    throw InternalError("generated MLIR does not parse: {}", std::exchange(first_error_, {}));
  }
}

std::string position(mlir::Location location) {
  const auto file = location->findInstanceOf<mlir::FileLineColLoc>();
  if (!file) return {};
  const std::string path = file.getFilename().str();
  return file.getLine() == 0 ? path : fmt::format("{}:{}", path, file.getLine());
}

void fail_at(mlir::Operation* op, const std::string& message) {
  for (; op != nullptr; op = op->getParentOp()) {
    const std::string where = position(op->getLoc());
    if (!where.empty()) throw UserError("{}: {}", where, message);
  }
  throw UserError("{}", message);
}

std::string to_text(mlir::Type type) { return printed(type); }
std::string to_text(mlir::Attribute attribute) { return printed(attribute); }

std::string to_text(mlir::Operation* op, bool locations) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  op->print(stream, mlir::OpPrintingFlags().enableDebugInfo(locations));
  return text;
}

ir::Type scalar_type(mlir::Type type, mlir::Operation* user) {
  if (type.isIndex()) return ir::Type::I32;
  if (llvm::isa<mlir::IntegerType>(type))
    type = mlir::IntegerType::get(type.getContext(), type.getIntOrFloatBitWidth());
  for (int code = 0; code < ir::kTypeCount; ++code) {
    const auto candidate = static_cast<ir::Type>(code);
    if (type == mlir_type(candidate, type.getContext())) return candidate;
  }
  fail(user, "type {} is not supported; use i1, i8, i16, i32, i64, index, bf16, f16, f32 or f64",
       to_text(type));
}

mlir::Type mlir_type(ir::Type type, mlir::MLIRContext* context) {
  if (type == ir::Type::F32) return mlir::Float32Type::get(context);
  if (type == ir::Type::BF16) return mlir::BFloat16Type::get(context);
  if (type == ir::Type::F16) return mlir::Float16Type::get(context);
  if (type == ir::Type::F64) return mlir::Float64Type::get(context);
  return mlir::IntegerType::get(context, type == ir::Type::I1 ? 1 : 8 * ir::byte_size(type));
}

bool has_usable_size(mlir::ShapedType type) {
  double count = 1;
  for (const std::int64_t size : type.getShape()) count *= static_cast<double>(size);
  return count >= 1 && count <= 0x1p30;
}

mlir::DenseElementsAttr dense_elements(mlir::ShapedType type, llvm::ArrayRef<char> bytes) {
  if (type.getElementType().isInteger(1) && std::ssize(bytes) == type.getNumElements()) {
    return mlir::DenseElementsAttr::get(type, llvm::SmallVector<bool>(bytes.begin(), bytes.end()));
  }
  bool splat = false;
  if (!mlir::DenseElementsAttr::isValidRawBuffer(type, bytes, splat)) return {};
  return mlir::DenseElementsAttr::getFromRawBuffer(type, bytes);
}

}  // namespace synapse::frontend
