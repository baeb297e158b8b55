#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "compiler/ir/query.h"
#include "compiler/schedule/schedule.h"

// Runs rendered code.
namespace synapse::runtime {

enum class Device : std::uint8_t { Cpu, Cuda };

/// A kernel compiled once, for every value of its sizes and its symbolic tile sizes.
class Program {
 public:
  /// Throws UserError where the C compiler, or the GPU and its libraries, are missing.
  Program(const ir::Kernel& kernel, const poly::Schedule& schedule, Device device);

  /// Runs in place over the arguments and then the results, which may not overlap one that is
  /// written. An indirect access outside its buffer reads 0, and writes nothing.
  void run(std::span<const ir::TensorView> tensors, const ir::Bindings& sizes = {}) const;

 private:
  ir::Kernel kernel_;
  std::vector<std::string> sizes_;
  std::vector<std::string> tile_sizes_;
  std::function<void(std::span<const ir::TensorView>, const std::vector<std::int64_t>&)> call_;
};

}  // namespace synapse::runtime
