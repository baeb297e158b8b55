#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "compiler/backend/array/executable.h"
#include "compiler/passes/function.h"
#include "compiler/schedule/search/target.h"

// The array's compiler. It is handed the dataflow library, and in its options a cycle counter.
namespace synapse::compiler {

enum class Stage : std::uint8_t { Import, Simplify, Split, Schedule, Lower, Map };

/// As the user spells them, by stage.
const std::vector<std::string>& stage_names();

/// Refuses a function that does not fit the hardware. Throws UserError for an illegal schedule.
OrRefusal<codegen::Executable> compile(const Function& imported, const arch::Architecture& arch,
                                       const DataflowLibrary& dataflows,
                                       const CompileOptions& options = {});

/// Runs the stages up to this one, and gives its result as text.
OrRefusal<std::string> print_after(Stage stage, const Function& imported,
                                   const arch::Architecture& arch, const DataflowLibrary& dataflows,
                                   const CompileOptions& options = {});

}  // namespace synapse::compiler
