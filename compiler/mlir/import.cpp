#include "compiler/mlir/import.h"

#include <mlir/IR/SymbolTable.h>

#include <memory>

#include "compiler/mlir/input/function.h"
#include "compiler/mlir/input/prepare.h"
#include "compiler/mlir/kernel/writer.h"
#include "compiler/mlir/reference/jit.h"

namespace synapse::frontend {
namespace {

Part mapped_part(const KernelGraph& graph, const arch::Architecture& arch,
                 const mapper::MapOptions& options) {
  if (graph.mapping) return mapper::Mapped{graph.program, *graph.mapping};
  return mapper::map(graph.program, arch, options);
}

}  // namespace

Function import_function(const Source& source, const arch::Architecture& arch,
                         const ImportOptions& options) {
  const auto module = std::make_shared<Module>(source);
  mlir::Operation* entry = entry_function(module->op(), options.function);
  const int arguments = static_cast<int>(entry->getRegion(0).getNumArguments());
  Function function{.name = mlir::SymbolTable::getSymbolName(entry).str(),
                    .warnings = resolve_weights(module->op(), options.seed)};
  lower_to_loops(*module, entry);
  const ImportedCode code = import_code(entry, options.given, arch);
  function.buffers = code.statements.buffers;
  function.results = code.results;
  function.index_limits = code.index_limits;
  function.fixed_scalars = code.fixed_scalars;
  for (const auto [i, kernel] : llvm::enumerate(code.statements.kernels)) {
    if (!kernel.statements.empty() || code.graphs.empty()) function.parts.emplace_back(kernel);
    if (i < code.graphs.size()) {
      function.parts.push_back(mapped_part(code.graphs[i], arch, options.mapper));
    }
  }
  function.reference = [=, graphs = code.graphs, results = code.results](
                           std::span<const ir::TensorView> buffers,
                           const std::function<void()>& poll) {
    std::vector<ir::TensorView> views(buffers.begin(), buffers.begin() + arguments);
    for (const int result : results) views.push_back(buffers[result]);
    run_source(*module, entry, graphs, views, poll);
  };
  return function;
}

ir::Kernel import_kernel(const Source& source, const ImportOptions& options) {
  const Function function = import_function(source, arch::Architecture(), options);
  const auto* kernel = std::get_if<ir::Kernel>(&function.parts.front());
  if (kernel == nullptr || function.parts.size() > 1) {
    throw UserError("{}: a neura.kernel is for the array only; give the source that it came from",
                    source.path);
  }
  return *kernel;
}

std::string print_mapped(const std::string& name, std::span<const tilearray::Tensor> buffers,
                         std::span<const mapper::Mapped> programs, const arch::Architecture& arch) {
  std::vector<Sketch> sketches;
  for (const mapper::Mapped& mapped : programs) {
    sketches.push_back({.program = mapped.program, .mapping = mapped.mapping});
  }
  Module module({"", name});
  lower_to_function(module.op(), name, buffers, sketches, &arch);
  module.verify(module.op());
  return to_text(module.op());
}

}  // namespace synapse::frontend
