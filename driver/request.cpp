#include "driver/request.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <utility>

#include "arch/drawing.h"
#include "arch/identity.h"
#include "compiler/ir/isl/work_limit.h"
#include "compiler/ir/query.h"
#include "compiler/mapper/mapping_file.h"
#include "driver/container.h"
#include "rtl/design.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace synapse::driver {
namespace {

arch::Architecture target(const Request& request, const arch::Description& own) {
  const arch::Description asked = request.architecture ? request.architecture(own) : own;
  return arch::Architecture(request.rtl ? rtl::as_in_folder(asked, *request.rtl) : asked);
}

/// Calls `work` with the request's options, which take their mappings from its file if it has one.
/// Returns that file's warnings, where `work` tells that it has mapped every program.
std::vector<std::string> with_options(const Request& request, const Compiled& read,
                                      const std::function<bool(compiler::CompileOptions)>& work) {
  compiler::CompileOptions options = request.options;
  const std::optional<SourceText>& text = read.source.text;
  options.is_brief |= text && text->kind == SourceText::Kind::Layer && !options.exhaustive;
  std::optional<mapper::MappingFile> file;
  if (request.mapping)
    options.remap = file.emplace(mapper::read_mapping_file(*request.mapping, read.arch)).remap;
  return work(std::move(options)) && file ? file->finish() : std::vector<std::string>{};
}

void within_work_limit(const Request& request, const std::function<void()>& work) {
  if (request.options.exhaustive) return work();
  poly::with_work_limit(work);
}

bool any_kernel(const Source& source, const std::function<bool(const ir::Kernel&)>& holds) {
  return std::ranges::any_of(source.function.parts, [&](const frontend::Part& part) {
    const auto* kernel = std::get_if<ir::Kernel>(&part);
    return kernel != nullptr && holds(*kernel);
  });
}

bool uses_f64(const Source& source) {
  return any_kernel(source, [](const ir::Kernel& kernel) {
    return std::ranges::any_of(kernel.statements, ir::uses_f64);
  });
}

Compiled open_container(const std::string& path, const Request& request) {
  Compiled stored = parse_container(read_file(path), path);
  SourceText text = *stored.source.text;
  const bool narrows = request.f64_as_f32 && !std::exchange(text.f64_as_f32, true);
  if (!request.for_array)
    return narrows ? Compiled{import_source(text, stored.arch), stored.arch} : stored;
  const arch::Architecture asked = target(request, stored.arch.description());
  if (request.recompile) return {import_source(text, asked), asked};
  const arch::Architecture arch(arch::as_stored(asked.description(), stored.arch.description()));
  if (narrows && uses_f64(stored.source)) {
    throw UserError("{} is already compiled; give --f64-as-f32 to `synapse compile`", path);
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

bool names_container(const Request& request) {
  const auto* name = std::get_if<std::string>(&request.kernel);
  return name != nullptr && is_container(*name);
}

/// The source as a machine without exits would run it, if one can.
Source without_exits(Source source, const arch::Architecture& arch) {
  if (!any_kernel(source, ir::has_exits)) return source;
  arch::Description plain = arch.description();
  plain.exits = false;
  try {
    source = import_source(*source.text, arch::Architecture(std::move(plain)));
  } catch (const UserError&) {
    return source;  // The engine gives the better reason.
  }
  source.function.warnings.emplace_back(
      "the timing engine runs a loop that data bounds over its whole dimension; the other engines "
      "take fewer cycles");
  return source;
}

/// The source and its architecture. Only a `.syn` file that is used as it is brings an executable.
Compiled read_kernel(const Request& request, const Inputs& inputs) {
  const auto* name = std::get_if<std::string>(&request.kernel);
  if (names_container(request)) return open_container(*name, request);
  if (const auto* source = std::get_if<Source>(&request.kernel)) {
    if (request.f64_as_f32 && uses_f64(*source)) {
      throw UserError("only MLIR text can be narrowed; give {} as text, or write it in f32",
                      source->function.name);
    }
    return {*source, target(request, {})};
  }
  SourceText text = name != nullptr ? read_source(*name) : std::get<SourceText>(request.kernel);
  const arch::Architecture arch = target(request, {});
  text.function = request.function;
  text.seed = request.seed;
  text.f64_as_f32 |= request.f64_as_f32;
  for (const auto& [argument, input] : inputs) text.give(argument, input.array.tensor);
  Source source = import_source(translated(std::move(text), request.build), arch);
  return {request.for_timing ? without_exits(std::move(source), arch) : std::move(source), arch};
}

Compiled read_and_compile(const Request& request, const Inputs& inputs,
                          const std::function<void()>& poll) {
  Compiled compiled = read_kernel(request, inputs);
  if (!request.for_array || (names_container(request) && !request.recompile)) return compiled;
  const arch::Architecture arch = compiled.arch;
  std::vector<std::string> warnings = with_options(request, compiled, [&](auto options) {
    compiled = compile(std::move(compiled.source), arch, std::move(options), poll);
    return true;
  });
  std::ranges::move(warnings, std::back_inserter(compiled.source.function.warnings));
  return compiled;
}

}  // namespace

bool is_container(const std::string& kernel) { return normalized(kernel).ends_with(".syn"); }

bool is_network(const std::string& kernel) {
  if (!is_container(kernel)) return normalized(kernel).ends_with(".onnx");
  std::string start(4, ' ');
  std::error_code ignored;
  if (std::filesystem::is_regular_file(kernel, ignored))
    std::ifstream(kernel).read(start.data(), std::ssize(start));
  return start == "PK\3\4";  // A ZIP archive.
}

Compiled prepare(Request request, const Inputs& inputs, const std::function<void()>& poll) {
  if (request.mapping && !request.for_array) {
    throw UserError("a mapping is for the array; C, CUDA and Metal code has no use for {}",
                    *request.mapping);
  }
  std::optional<Compiled> compiled;
  within_work_limit(request, [&] { compiled = read_and_compile(request, inputs, poll); });
  return std::move(*compiled);
}

Inspection inspect(Request request, const Inputs& inputs, std::optional<compiler::Stage> stage,
                   const std::function<void()>& poll) {
  request.recompile = true;
  Inspection seen;
  within_work_limit(request, [&] {
    const Compiled read = read_kernel(request, inputs);
    std::vector<std::string> warnings = with_options(request, read, [&](auto options) {
      seen = stage ? print_after(*stage, read.source, read.arch, std::move(options), poll)
                   : explain(read.source, read.arch, std::move(options), poll);
      return !seen.refusal && stage.value_or(compiler::Stage::Map) == compiler::Stage::Map;
    });
    seen.warnings = read.source.function.warnings;
    std::ranges::move(warnings, std::back_inserter(seen.warnings));
  });
  return seen;
}

}  // namespace synapse::driver
