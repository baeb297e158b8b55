#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "compiler/pipeline.h"
#include "driver/pipeline.h"

// Hands the compiler the dataflow library and the timing engine. `compile` is in pipeline.h.
namespace synapse::driver {

/// `compile`, for a caller that has something else to try.
OrRefusal<Compiled> try_compile(Source source, const arch::Architecture& arch,
                                compiler::CompileOptions options = {},
                                const std::function<void()>& poll = {});

/// A look into the compiler.
struct Inspection {
  std::string text;
  std::optional<Refusal> refusal;  ///< Why the compiler got no further.
  std::vector<std::string> warnings;
};

Inspection print_after(compiler::Stage stage, const Source& source, const arch::Architecture& arch,
                       compiler::CompileOptions options, const std::function<void()>& poll = {});

/// For each nest: the candidates that were weighed, and what limits the winner.
Inspection explain(const Source& source, const arch::Architecture& arch,
                   compiler::CompileOptions options, const std::function<void()>& poll = {});

/// The program that the compiler chooses for a kernel, where that is one program and no more.
std::optional<mapper::Mapped> fastest_program(const ir::Kernel& kernel,
                                              const arch::Architecture& arch);

}  // namespace synapse::driver
