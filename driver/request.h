#pragma once

#include <cstdint>

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "arch/yaml.h"
#include "driver/arguments.h"
#include "driver/compilation.h"
#include "driver/pipeline.h"

namespace synapse::driver {

/// What the user asked to have compiled, be it on the command line or from Python.
struct Request {
  /// `gemm:MxNxK`, FILE.c, FILE.mlir or FILE.syn; or a source that needs no reading.
  std::variant<std::string, SourceText, Source> kernel;
  std::string function;
  std::uint64_t seed = 0;
  /// Given the kernel's own description, which is a `.syn` file's or else the default one.
  std::function<arch::Description(const arch::Description&)> architecture;
  compiler::CompileOptions options;
  bool recompile = false;  ///< Takes only the source of a `.syn` file.
  bool for_array = true;   ///< Without it, only the source is loaded.
  /// The file of an outside mapper, whose mappings take the place of ours.
  std::optional<std::string> mapping;
  bool f64_as_f32 = false;  ///< Narrows the kernel, which must be text, before anything else.
  std::optional<std::string> rtl;  ///< The exported folder that will run it.
  bool for_timing = false;         ///< The engine that will run it has no data to end a loop with.
  frontend::BuildOptions build;    ///< For a kernel in C.
};

bool is_container(const std::string& kernel);
/// An ONNX model, or a `.syn` file that was made of one. The Python package runs those.
bool is_network(const std::string& kernel);

/// The inputs fix dynamic sizes. Throws UserError for an image that is for other hardware.
Compiled prepare(Request request, const Inputs& inputs, const std::function<void()>& poll = {});

/// Prints the kernel after one stage of the compiler. With no stage, it explains the search.
Inspection inspect(Request request, const Inputs& inputs, std::optional<compiler::Stage> stage,
                   const std::function<void()>& poll = {});

}  // namespace synapse::driver
