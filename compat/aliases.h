#pragma once

#include <cstdint>
#include <functional>
#include <optional>

// The names of release 0.1.0 that have since changed. Every public header brings this one in, so it
// declares each successor and includes none.

namespace synapse::arch {
struct Image;
}  // namespace synapse::arch

namespace synapse::ir::interpreter {
using Node = struct ControlNode;
}  // namespace synapse::ir::interpreter

namespace synapse::poly {
using Node = struct TreeNode;
}  // namespace synapse::poly

namespace synapse::tensor {
using Lowered = struct TensorKernel;
using Node = struct TensorNode;
}  // namespace synapse::tensor

namespace synapse::loops {
using Lowered = struct LoweredNest;
}  // namespace synapse::loops

namespace synapse::frontend {
using Document = class EditableModule;
using Refusal = class InputError;
using Sketch = struct StatedProgram;
}  // namespace synapse::frontend

namespace synapse::compiler {
struct NestProgram;
}  // namespace synapse::compiler

namespace synapse::mappings {
using Judge = std::function<std::optional<std::uint64_t>(const arch::Image&)>;
using Lowered = compiler::NestProgram;
}  // namespace synapse::mappings

namespace synapse::sim::model {
using Chassis = struct AcceleratorContext;
using Drift = class PeriodExtrapolator;
using Node = struct CircuitNode;
using Survey = struct LaunchAccesses;
using Surveyor = class AccessAnalyzer;
}  // namespace synapse::sim::model
