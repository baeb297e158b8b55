#pragma once

#include <functional>
#include <optional>
#include <string>

#include "compiler/pipeline.h"
#include "driver/source.h"

// Hands the compiler the dataflow library and the timing engine. `compile` is in pipeline.h.
namespace synapse::driver {

/// The text of one stage. Throws UserError where that stage or an earlier one refuses.
std::string print_after(compiler::Stage stage, const Source& source, const arch::Architecture& arch,
                        compiler::CompileOptions options, const std::function<void()>& poll = {});

struct Explanation {
  std::string
      text;  ///< For each nest: the candidates that were weighed, and what limits the winner.
  std::optional<Refusal> refusal;  ///< Where nothing was found.
};

Explanation explain(const Source& source, const arch::Architecture& arch,
                    compiler::CompileOptions options, const std::function<void()>& poll = {});

/// The program that the compiler chooses for a kernel, where that is one program and no more.
std::optional<mapper::Mapped> fastest_program(const ir::Kernel& kernel,
                                              const arch::Architecture& arch);

}  // namespace synapse::driver
