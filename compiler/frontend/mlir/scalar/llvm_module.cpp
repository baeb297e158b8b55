#include <llvm/IR/Module.h>
#include <mlir-c/RegisterEverything.h>
#include <mlir/CAPI/IR.h>
#include <mlir/Target/LLVMIR/Export.h>

#include "compiler/frontend/mlir/import.h"
#include "compiler/frontend/mlir/module.h"

namespace synapse::frontend {

std::optional<std::string> as_llvm_ir(const Source& source) {
  if (source.text.find("llvm.func") == std::string::npos) return std::nullopt;
  Module module(source);
  const auto defines = [&](std::string_view kind) {
    return llvm::any_of(module.op().getOps(), [&](mlir::Operation& op) {
      return name_of(&op) == kind && !op.getRegion(0).empty();
    });
  };
  if (!defines("llvm.func") || defines("func.func")) return std::nullopt;
  mlirRegisterAllLLVMTranslations(wrap(module.context()));
  std::string text;
  module.guarded([&] {
    llvm::LLVMContext context;
    const auto translated = mlir::translateModuleToLLVMIR(module.op(), context, source.path);
    module.check(mlir::success(translated != nullptr));
    llvm::raw_string_ostream(text) << *translated;
  });
  return text;
}

}  // namespace synapse::frontend
