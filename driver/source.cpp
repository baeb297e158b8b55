#include "driver/source.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "compiler/ir/gemm.h"
#include "compiler/ir/isl/context.h"
#include "compiler/ir/query.h"
#include "compiler/ir/reference.h"
#include "compiler/ir/serialize.h"
#include "compiler/tilearray/interpreter.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace synapse::driver {
namespace {

using Role = ir::Buffer::Role;

/// Addresses are 32-bit counts of words, and the sequencer's arithmetic is signed.
constexpr double kMaxGemmWords = 0x1p31;

void add_written(const ir::Kernel& kernel, std::set<std::string>& names) {
  for (const ir::Statement& statement : kernel.statements) {
    names.insert(kernel.buffers[statement.target.buffer].name);
  }
}

void add_written(const mapper::Mapped& mapped, std::set<std::string>& names) {
  for (const tilearray::Node& node : mapped.program.nodes) {
    if (node.kind == tilearray::Node::Kind::Store) {
      names.insert(mapped.program.tensors[node.stream.tensor].name);
    }
  }
}

}  // namespace

void SourceText::give(int argument, const Tensor& tensor) {
  const bool is_scalar = ir::element_count(tensor.shape) == 1;
  given[argument] = is_scalar ? tensor : Tensor{tensor.type, tensor.shape};
}

bool is_gemm_spec(const std::string& kernel) {
  const std::vector<std::string> parts = split(kernel, ":");
  return parts.size() > 1 && normalized(parts[0]) == "gemm";
}

ir::Kernel parse_gemm(const std::string& spec) {
  const std::vector<std::string> parts = split(spec, ":");
  const auto sizes = parts.size() > 1 ? parse_sizes(parts[1]) : std::nullopt;
  if (!sizes || sizes->size() != 3 || parts.size() > 3) {
    throw UserError("{}: expected gemm:MxNxK or gemm:MxNxK:f32, with sizes of at least 1", spec);
  }
  using enum ir::Type;
  constexpr std::array kTypes = {I32, F32, I8, I16, BF16, F16};
  const std::string name = parts.size() == 3 ? normalized(parts[2]) : "i32";
  const auto* type = std::ranges::find(kTypes, name, [](ir::Type each) { return ir::name(each); });
  if (type == kTypes.end())
    throw UserError("{}: the type must be i32, f32, i8, i16, bf16 or f16", spec);
  const double m = (*sizes)[0], n = (*sizes)[1], k = (*sizes)[2];
  if (m * k + k * n + m * n >= kMaxGemmWords) {
    throw UserError("{}: A, B and C together must have fewer than 2^31 elements", spec);
  }
  return ir::make_gemm((*sizes)[0], (*sizes)[1], (*sizes)[2], *type);
}

SourceText read_source(const std::string& kernel) {
  if (is_gemm_spec(kernel)) return {SourceText::Kind::Gemm, kernel, kernel};
  std::error_code ignored;
  if (!kernel.ends_with(".mlir") && !std::filesystem::exists(kernel, ignored)) {
    throw UserError(
        "'{}' is no file; a kernel is gemm:MxNxK, FILE.c, FILE.mlir, FILE.onnx or FILE.syn",
        kernel);
  }
  return {SourceText::Kind::Mlir, read_file(kernel), kernel};
}

SourceText translated(SourceText text, const frontend::BuildOptions& build) {
  const bool is_native = frontend::is_native_source(text.path);
  const auto llvm_ir =
      is_native ? std::optional(std::string()) : frontend::as_llvm_ir({text.text, text.path});
  if (!llvm_ir) {
    if (build == frontend::BuildOptions{}) return text;
    throw UserError(
        "-I, -D, --source and --from-main are for C, C++ and LLVM files, and not for {}",
        text.path);
  }
  std::map<int, ir::TensorView> given;
  for (auto& [argument, tensor] : text.given) given[argument] = tensor.view();
  frontend::Translation made =
      frontend::translate(text.path, text.function, build, given, *llvm_ir);
  text.text = std::move(made.mlir);
  text.run_natively = std::move(made.run_natively);
  text.function.clear();
  return text;
}

Source import_source(SourceText text, const arch::Architecture& arch) {
  Source source;
  if (text.kind == SourceText::Kind::Gemm) {
    source = source_of(parse_gemm(text.text));
  } else if (text.kind == SourceText::Kind::Layer) {
    source = source_of(ir::kernel_from_json(nlohmann::json::parse(text.text)));
  } else {
    frontend::ImportOptions import{
        .function = text.function, .seed = text.seed, .f64_as_f32 = text.f64_as_f32};
    for (auto& [argument, tensor] : text.given) import.given[argument] = tensor.view();
    source.function = frontend::import_unmapped({text.text, text.path}, arch, import);
  }
  source.text = std::move(text);
  return source;
}

Source source_of(ir::Kernel kernel) {
  frontend::Function function{.name = kernel.name, .buffers = kernel.buffers};
  for (int buffer = 0; buffer < std::ssize(kernel.buffers); ++buffer) {
    if (kernel.buffers[buffer].role == Role::Result) function.results.push_back(buffer);
  }
  function.reference = [kernel](auto tensors, const auto& poll) {
    ir::evaluate(kernel, tensors, {.poll = poll});
  };
  function.parts.emplace_back(std::move(kernel));
  return {std::move(function)};
}

Source source_of(mapper::Mapped mapped) {
  frontend::Function function{.name = mapped.program.name};
  for (const tilearray::Tensor& tensor : mapped.program.tensors) {
    ir::Buffer buffer{.name = tensor.name, .type = tensor.type, .is_unsigned = tensor.is_unsigned};
    for (std::int64_t size : tensor.shape) {
      buffer.shape.emplace_back(poly::context(), fmt::format("{{ [({})] }}", size));
    }
    function.buffers.push_back(std::move(buffer));
  }
  function.reference = [program = mapped.program](auto tensors, const auto& poll) {
    tilearray::interpret(program, tensors, poll);
  };
  function.parts.emplace_back(std::move(mapped));
  return {std::move(function)};
}

std::vector<Parameter> parameters(const Source& source) {
  std::set<std::string> written;
  for (const frontend::Part& part : source.function.parts) {
    std::visit([&](const auto& program) { add_written(program, written); }, part);
  }
  std::vector<Parameter> found;
  for (const ir::Buffer& buffer : source.function.buffers) {
    if (buffer.role != Role::Argument && buffer.role != Role::Result) break;
    found.push_back({buffer.name, buffer.type, ir::static_shape(buffer),
                     buffer.role == Role::Result, written.contains(buffer.name),
                     buffer.is_unsigned});
  }
  return found;
}

}  // namespace synapse::driver
