#include "compiler/frontend/c/program.h"

#include <llvm/CodeGen/ExpandReductions.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/Verifier.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Transforms/Scalar/Scalarizer.h>

#include <filesystem>

#include "support/files.h"
#include "support/process.h"
#include "support/temporary_folder.h"
#include "support/text.h"

namespace synapse::frontend {
namespace {

std::string extension_of(const std::string& path) {
  return normalized(std::filesystem::path(path).extension().string());
}

bool is_cpp_file(const std::string& path) {
  return llvm::is_contained({".cpp", ".cc", ".cxx"}, extension_of(path));
}

}  // namespace

bool is_native_source(const std::string& path) {
  return extension_of(path) == ".c" || is_cpp_file(path) || c::is_llvm_file(path);
}

namespace c {
namespace {

std::unique_ptr<llvm::Module> parse_ir(llvm::LLVMContext& context, llvm::StringRef text,
                                       const std::string& path) {
  text.consume_front("\xEF\xBB\xBF");
  llvm::SMDiagnostic error;
  std::unique_ptr<llvm::Module> module = llvm::parseIR({text, path}, error, context);
  if (!module) throw UserError("{}:{}: {}", path, error.getLineNo(), error.getMessage().str());
  std::string fault;
  llvm::raw_string_ostream faults(fault);
  if (llvm::verifyModule(*module, &faults)) throw UserError("{}: {}", path, fault);
  return module;
}

std::unique_ptr<llvm::Module> load_file(llvm::LLVMContext& context, const std::string& path,
                                        const BuildOptions& options, bool everything) {
  const std::string text = read_file(path);
  if (is_llvm_file(path)) return parse_ir(context, text, path);
  const TemporaryFolder folder;
  const std::filesystem::path output = folder.path() / "program.bc";
  std::vector<std::string> command{kClang,
                                   "-c",
                                   "-emit-llvm",
                                   "-o",
                                   output,
                                   "-gline-tables-only",
                                   "-O1",
                                   "-Xclang",
                                   "-disable-llvm-passes",
                                   "-fPIC",
                                   "-fwrapv",
                                   "-ffp-contract=off",
                                   "-fno-math-errno",
                                   "-fno-strict-aliasing",
                                   "-fno-finite-loops",
                                   "-fdebug-compilation-dir=."};
  if (everything) command.emplace_back("-femit-all-decls");
  llvm::append_range(command, language_flags(path, options));
  command.push_back(path.starts_with('-') || path.starts_with('@') ? "./" + path : path);
  const ProcessResult result = run_process(command, ".");
  if (!result.succeeded) throw UserError("{} does not compile:\n{}", path, result.output);
  return parse_ir(context, read_file(output), path);
}

}  // namespace

bool is_llvm_file(const std::string& path) { return extension_of(path) == ".ll"; }

std::vector<std::string> language_flags(const std::string& path, const BuildOptions& options) {
  // GCC only warns of what Clang has lately made errors, and old kernels rely on it.
  std::vector<std::string> flags{"-w",
                                 "-Wno-implicit-function-declaration",
                                 "-Wno-implicit-int",
                                 "-Wno-int-conversion",
                                 "-Wno-register",
                                 "-Wno-return-mismatch",
                                 "-Wno-incompatible-function-pointer-types",
                                 is_cpp_file(path) ? "-xc++" : "-xc"};
  if (is_cpp_file(path)) flags.emplace_back("-std=gnu++20");
  for (const std::string& folder : options.include_folders)
    flags.push_back("-I" + (folder.empty() ? "." : folder));
  for (const std::string& define : options.defines) {
    if (define.empty()) throw UserError("-D needs NAME or NAME=VALUE");
    flags.push_back("-D" + define);
  }
  return flags;
}

std::unique_ptr<llvm::Module> load_program(llvm::LLVMContext& context, const std::string& path,
                                           const BuildOptions& options, bool everything,
                                           const std::string& llvm_ir) {
  // Without a handler, LLVM ends the process at an error.
  std::string fault;
  context.setDiagnosticHandlerCallBack(
      [](const llvm::DiagnosticInfo* found, void* text) {
        if (text == nullptr || found->getSeverity() != llvm::DS_Error) return;
        llvm::raw_string_ostream stream(*static_cast<std::string*>(text));
        llvm::DiagnosticPrinterRawOStream printer(stream);
        found->print(printer);
      },
      &fault);
  std::unique_ptr<llvm::Module> program = llvm_ir.empty()
                                              ? load_file(context, path, options, everything)
                                              : parse_ir(context, llvm_ir, path);
  program->setSourceFileName(path);
  for (const std::string& source : options.sources) {
    if (!is_native_source(source))
      throw UserError("--source {}: expected a C, C++ or LLVM file", source);
    if (llvm::Linker::linkModules(*program, load_file(context, source, options, false)))
      throw UserError("{} does not link with {}: {}", source, path, fault);
  }
  context.setDiagnosticHandlerCallBack([](const llvm::DiagnosticInfo*, void*) {});
  return program;
}

void run_passes(llvm::Module& module, const std::string& pipeline) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager calls;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder;
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(calls);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, calls, modules);
  builder.registerPipelineParsingCallback([](llvm::StringRef name, llvm::FunctionPassManager& inner,
                                             llvm::ArrayRef<llvm::PassBuilder::PipelineElement>) {
    if (name != "split-vectors") return false;
    inner.addPass(llvm::ScalarizerPass({.ScalarizeLoadStore = true}));
    inner.addPass(llvm::ExpandReductionsPass());
    return true;
  });
  llvm::ModulePassManager passes;
  if (llvm::Error error = builder.parsePassPipeline(passes, pipeline))
    throw InternalError("{}", llvm::toString(std::move(error)));
  passes.run(module, modules);
}

std::pair<std::string, unsigned> place_of(const llvm::Instruction& instruction) {
  const llvm::DILocation* place = instruction.getDebugLoc();
  while (place != nullptr && place->getInlinedAt() != nullptr &&
         place->getFilename().starts_with("/usr/"))
    place = place->getInlinedAt();
  if (place == nullptr) return {instruction.getModule()->getSourceFileName(), 0};
  return {place->getFilename().str(), place->getLine()};
}

void fail_at(const llvm::Instruction& instruction, const std::string& message) {
  const auto [file, line] = place_of(instruction);
  throw UserError("{}{}: {}", file, line == 0 ? "" : fmt::format(":{}", line), message);
}

std::string source_name(const llvm::Value& value) {
  const std::string whole = llvm::demangle(value.getName());
  return whole.substr(0, whole.find('('));
}

}  // namespace c
}  // namespace synapse::frontend
