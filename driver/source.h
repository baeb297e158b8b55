#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "arch/architecture.h"
#include "compiler/ir/kernel.h"
#include "compiler/mapper/mapper.h"

namespace synapse::driver {

/// A kernel as its user wrote it. A `.syn` file keeps this, so that it can be checked.
struct SourceText {
  enum class Kind : std::uint8_t { Gemm, Mlir };
  Kind kind = Kind::Gemm;
  std::string text;      ///< `gemm:MxNxK`, or an MLIR module.
  std::string path;      ///< For messages.
  std::string function;  ///< Empty picks the module's only one.
  /// The shapes of the arguments that the user brings, which fix their dynamic dimensions.
  std::vector<std::optional<ir::Shape>> shapes;
};

/// Evaluates the source in place, over its arguments and then its results.
using Reference = std::function<void(std::span<const ir::TensorView>)>;

/// What the pipeline compiles.
struct Source {
  std::variant<ir::Kernel, mapper::Mapped> program;  ///< A kernel has no unbound parameter.
  Reference reference;                               ///< Left out, the program is its own.
  std::optional<SourceText> text;
  std::vector<std::string> warnings;
};

/// Reads `gemm:MxNxK[:TYPE]`, or the MLIR file of that name.
SourceText read_source(const std::string& kernel);

Source load(const SourceText& text, const arch::Architecture& arch);

}  // namespace synapse::driver
