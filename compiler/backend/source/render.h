#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/schedule/schedule.h"

// A scheduled kernel as source code. docs/cpu-and-gpu.md describes how the code is called.
namespace synapse::render {

enum class Language : std::uint8_t { C, Cuda, Metal };

/// `c`, `cuda` or `metal`. Throws UserError for another name.
Language parse_language(std::string_view name);

/// The threads of a GPU work-group. Any number of groups gives the same result.
inline constexpr int kGroupThreads = 256;

/// It takes these buffers of the kernel, and then every size.
struct Function {
  std::string name;
  std::vector<int> buffers;
};

struct Rendered {
  std::string source;
  std::vector<std::string> sizes;  ///< The kernel's parameters, then the symbolic tile sizes.
  /// To be called in order. C has one; on a GPU the caller also brings zeroed temporaries.
  std::vector<Function> functions;
};

/// The kernel's parameters, then the symbolic tile sizes.
std::vector<std::string> size_names(const ir::Kernel& kernel, const poly::Schedule& schedule);

/// Throws UserError where the language lacks a type or an operation.
Rendered render(const ir::Kernel& kernel, const poly::Schedule& schedule, Language language);

/// For a kernel that no one has scheduled: its own order, with its plain reductions in blocks.
poly::Schedule default_schedule(const ir::Kernel& kernel);

}  // namespace synapse::render
