#include "driver/request.h"

#include <algorithm>
#include <iterator>

#include "arch/drawing.h"
#include "compiler/ir/isl/work_limit.h"
#include "compiler/mapper/mapping_file.h"
#include "driver/container.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace synapse::driver {
namespace {

arch::Architecture target(const Request& request, const arch::Description& own) {
  return arch::Architecture(request.architecture ? request.architecture(own) : own);
}

/// The report was drafted with the mappings that the outside ones then replaced.
void update_summaries(codegen::Executable& executable) {
  auto mapped = executable.mapped.begin();
  for (codegen::KernelSummary& kernel : executable.kernels) {
    if (!kernel.on_array) continue;
    kernel.ii = mapped->mapping.ii;
    kernel.limit = mapped->mapping.bounds.limit;
    ++mapped;
  }
}

Compiled compile_as_asked(Source source, const arch::Architecture& arch, const Request& request,
                          const std::function<void()>& poll) {
  frontend::map_parts(source.function, arch, request.options.mapper);
  if (!request.mapping) return compile(std::move(source), arch, request.options, poll);
  const mapper::MappingFile file = mapper::read_mapping_file(*request.mapping, arch);
  mappings::CompileOptions options = request.options;
  options.remap = file.remap;
  Compiled compiled = compile(std::move(source), arch, std::move(options), poll);
  std::ranges::move(file.finish(), std::back_inserter(compiled.source.function.warnings));
  update_summaries(compiled.executable);
  return compiled;
}

Compiled open_container(const std::string& path, const Request& request,
                        const std::function<void()>& poll) {
  Compiled stored = parse_container(read_file(path), path);
  if (!request.for_array) return stored;
  const arch::Architecture arch = target(request, stored.arch.description());
  if (request.recompile) {
    return compile_as_asked(load(*stored.source.text, arch, request.options.mapper), arch, request,
                            poll);
  }
  if (request.mapping) {
    throw UserError("{} is already compiled; give the mapping to `synapse compile`", path);
  }
  if (!same_hardware(arch, stored.arch)) {
    throw UserError(
        "{0} was compiled for another architecture ({1}) than this one ({2}); only main_memory "
        "may differ. To migrate it, run `synapse compile {0} -o NEW.syn` with these options",
        path, arch::headline(stored.arch), arch::headline(arch));
  }
  stored.arch = arch;
  return stored;
}

Compiled read_and_compile(Request request, const Inputs& inputs,
                          const std::function<void()>& poll) {
  if (const auto* name = std::get_if<std::string>(&request.kernel)) {
    if (is_container(*name)) return open_container(*name, request, poll);
    request.kernel = read_source(*name);
  }
  const arch::Architecture arch = target(request, {});
  if (auto* text = std::get_if<SourceText>(&request.kernel)) {
    text->function = request.function;
    text->seed = request.seed;
    for (const auto& [argument, input] : inputs) text->give(argument, input.array.tensor);
    request.kernel = load(std::move(*text), arch, request.options.mapper);
  }
  if (!request.for_array) return {std::get<Source>(std::move(request.kernel)), arch};
  return compile_as_asked(std::get<Source>(std::move(request.kernel)), arch, request, poll);
}

}  // namespace

bool is_container(const std::string& kernel) { return normalized(kernel).ends_with(".syn"); }

Compiled prepare(Request request, const Inputs& inputs, const std::function<void()>& poll) {
  if (request.mapping && !request.for_array) {
    throw UserError("a mapping is for the array; C, CUDA and Metal code has no use for {}",
                    *request.mapping);
  }
  if (request.options.exhaustive) return read_and_compile(std::move(request), inputs, poll);
  std::optional<Compiled> compiled;
  poly::with_work_limit([&] { compiled = read_and_compile(std::move(request), inputs, poll); });
  return std::move(*compiled);
}

}  // namespace synapse::driver
