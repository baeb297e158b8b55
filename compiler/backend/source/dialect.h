#pragma once

#include <string_view>

#include "compiler/backend/source/render.h"

namespace synapse::render {

/// All that differs between the languages. In a parameter, {0} is the type, {1} the name and {2}
/// the position.
struct Dialect {
  std::string_view name;
  bool is_gpu = false;
  /// Names the types `i8` to `f64` and the bit casts `as_f32` and so on.
  std::string_view prelude;
  std::string_view function_head;
  std::string_view buffer_parameter;
  std::string_view size_parameter;
  /// On a GPU, one of these two declares `group`, `groups` and `lane`.
  std::string_view position_parameters;
  std::string_view position_locals;
  std::string_view constant_array;
  std::string_view shared_array;
  std::string_view barrier;
  std::string_view unroll;
  std::string_view f32_suffix;  ///< Of the maths functions.
  bool has_f64 = true;
  bool has_erf = true;
  int max_parameters = 0;  ///< 0 is no limit.
  /// A float product that is never fused with a sum. {2} is the type.
  std::string_view product = "{0} * {1}";
  /// A product and a sum, which may be fused.
  std::string_view multiply_add = "{0} * {1} + {2}";
};

const Dialect& dialect_of(Language language);

/// Defines the kernel's functions that the language lacks, or gets wrong.
std::string function_definitions(const ir::Kernel& kernel, const Dialect& dialect);

}  // namespace synapse::render
