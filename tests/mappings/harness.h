#pragma once

#include <cstdint>
#include <string>

#include "compiler/ir/kernel.h"
#include "compiler/pipeline.h"
#include "sim/engine.h"

namespace synapse::mappings {

using compiler::CompileOptions;
using compiler::Dataflow;

struct Outcome {
  codegen::Executable executable;
  sim::Counters counters;
  std::string mismatch;  ///< Empty where all of main memory is as the reference leaves it.
};

/// Compiles with the timing engine as the cycle counter.
codegen::Executable compile_timed(const ir::Kernel& kernel, const arch::Architecture& arch,
                                  CompileOptions options = {});
std::uint64_t cycles(const codegen::Executable& executable, const arch::Architecture& arch);

/// Runs a kernel of i32 buffers on the model, over random words.
Outcome run(const ir::Kernel& kernel, const arch::Architecture& arch,
            const CompileOptions& options = {});

}  // namespace synapse::mappings
