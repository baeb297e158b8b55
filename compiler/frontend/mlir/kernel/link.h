#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "compiler/frontend/mlir/stated_program.h"

namespace synapse::frontend {

/// A kernel that is ready to run: it has only the tensors that it uses.
struct KernelGraph {
  tilearray::Program program;
  std::optional<mapper::Mapping> mapping;
  /// By tensor: the kernel's inputs that lie in it, end to end. Only raw addresses join several.
  std::vector<std::vector<int>> inputs;
  std::vector<std::int64_t> input_sizes;
  /// By tensor: the function's buffer. The program keeps the user's names, for messages.
  std::vector<std::string> buffers;

  bool joins_inputs() const { return !inputs.empty() && inputs.front().size() > 1; }
};

KernelGraph link(const StatedProgram& sketch);

/// Interprets the program over the elements of the kernel's inputs. `poll` may be empty, or throw.
void run_on_host(const KernelGraph& graph, const std::vector<std::byte*>& inputs,
                 const std::function<void()>& poll);

}  // namespace synapse::frontend
