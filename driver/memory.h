#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compiler/backend/array/executable.h"
#include "compiler/frontend/mlir/import.h"

// The host's side of main memory.
namespace synapse::driver {

using Memory = std::vector<std::uint32_t>;

/// The tensors and the constants in their places, zeros in the other allocations, and a pattern in
/// every other word, so that a stray load or store shows.
Memory lay_out(const codegen::Executable& executable, const frontend::Function& function,
               std::span<const ir::TensorView> tensors);

/// Copies the first allocations to the tensors.
void read_back(const codegen::Executable& executable, const Memory& memory,
               std::span<const ir::TensorView> tensors);

void run_host_stage(const codegen::HostStage& stage, const codegen::Executable& executable,
                    const frontend::Function& function, Memory& memory,
                    const std::function<void()>& poll);

/// Describes the first word that the run changed, of those that no buffer of the kernel may write.
std::optional<std::string> find_stray_store(const codegen::Executable& executable,
                                            const frontend::Function& function,
                                            const Memory& memory);

/// As `word 70 (C[1, 2])`.
std::string describe_word(const codegen::Executable& executable, std::uint64_t address);

/// The address after the allocation's last word.
std::uint64_t end_of(const codegen::Allocation& allocation);

}  // namespace synapse::driver
