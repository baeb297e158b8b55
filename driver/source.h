#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "arch/architecture.h"
#include "compiler/frontend/c/read.h"
#include "compiler/frontend/mlir/import.h"
#include "driver/tensor.h"

namespace synapse::driver {

/// A kernel as its user wrote it. A `.syn` file keeps this, so that it can be checked.
struct SourceText {
  enum class Kind : std::uint8_t { Gemm, Mlir, Layer };
  Kind kind = Kind::Gemm;
  std::string text;      ///< `gemm:MxNxK`, an MLIR module, or the JSON of a network's layer.
  std::string path;      ///< For messages.
  std::string function;  ///< Empty picks the module's only one.
  /// The user's arguments, which fix dynamic sizes. Only scalars need their bytes.
  std::map<int, Tensor> given;
  std::uint64_t seed = 0;  ///< For weights that were elided.
  bool f64_as_f32 = false;
  frontend::NativeRun run_natively;  ///< Where the text was made from C, and not stored since.

  void give(int argument, const Tensor& tensor);
};

/// What the pipeline compiles. Every kind of kernel takes the form of a function.
struct Source {
  frontend::Function function;
  std::optional<SourceText> text;
  std::optional<isl::schedule> schedule;  ///< A user's, for the array to follow.
  /// The rest of a user's schedule: the scratchpad blocks of its tilings, by loop, and the kernel
  /// that its `compute_at` has made, whose order is then the schedule.
  std::map<std::string, std::int64_t> blocks;
  std::optional<ir::Kernel> fused;
};

/// An argument or a result.
struct Parameter {
  std::string name;
  ir::Type type = ir::Type::I32;
  ir::Shape shape;
  bool is_result = false;
  bool written = false;
  bool is_unsigned = false;
};

bool is_gemm_spec(const std::string& kernel);
ir::Kernel parse_gemm(const std::string& spec);

/// Takes `gemm:MxNxK[:TYPE]`, or reads the file of that name.
SourceText read_source(const std::string& kernel);

/// Makes MLIR of `text` where it is C, C++, LLVM IR or the `llvm` dialect.
SourceText translated(SourceText text, const frontend::BuildOptions& build);

/// TileArray programs are left for the compiler to map.
Source import_source(SourceText text, const arch::Architecture& arch);

/// The kernel has no unbound parameter.
Source source_of(ir::Kernel kernel);
Source source_of(mapper::Mapped mapped);

/// The arguments, then the results.
std::vector<Parameter> parameters(const Source& source);

}  // namespace synapse::driver
