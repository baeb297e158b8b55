#include "driver/arguments.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <random>

#include "compiler/ir/narrow_float.h"
#include "support/error.h"

namespace synapse::driver {
namespace {

constexpr double kMaxDataBytes = 0x1p31;

/// How many values an integer type has.
long double range_of(ir::Type type) { return std::ldexp(1.0L, 8 * byte_size(type)); }

bool holds(const Parameter& parameter, long double value) {
  const ir::Type type = parameter.type;
  if (type == ir::Type::I1) return value == 0 || value == 1;
  if (parameter.is_unsigned)
    return value >= 0 && value < range_of(type) && value == std::floor(value);
  if (is_narrow_float(type))
    return std::isnan(value) || ir::round_to(type, static_cast<float>(value)) == value;
  return with_element_type(type, [&](auto zero) {
    using Limits = std::numeric_limits<decltype(zero)>;
    if (!std::isfinite(value)) return !Limits::is_integer;
    return value >= Limits::lowest() && value <= Limits::max() &&
           static_cast<decltype(zero)>(value) == value;
  });
}

std::string how_to_convert(const Parameter& parameter) {
  if (parameter.type == ir::Type::BF16) return "array.astype(ml_dtypes.bfloat16)";
  return fmt::format("array.astype(np.{}{})", parameter.is_unsigned ? "u" : "",
                     numpy_name(parameter.type));
}

/// With `narrows`, an f64 is rounded as the kernel's own were.
Tensor convert(Input input, const Parameter& parameter, const std::string& label, bool narrows) {
  Tensor& given = input.array.tensor;
  if (parameter.shape.empty() && ir::element_count(given.shape) == 1) given.shape.clear();
  if (given.shape != parameter.shape) {
    const bool transposed = ir::Shape(given.shape.rbegin(), given.shape.rend()) == parameter.shape;
    throw UserError("{} is {}, but {} is {}{}", input.origin, describe(given.type, given.shape),
                    label, describe(parameter.type, parameter.shape),
                    transposed ? "; is it transposed?" : "");
  }
  // Most integers have no sign in MLIR, so an unsigned array of the same width keeps its bits.
  if (given.type == parameter.type && (input.array.is_unsigned || !parameter.is_unsigned))
    return std::move(given);

  Tensor converted = zeros(parameter.type, parameter.shape);
  const ir::TensorView from = given.view();
  const ir::TensorView to = converted.view();
  const bool rounds = (narrows && from.type == ir::Type::F64 && to.type == ir::Type::F32) ||
                      (input.is_literal && is_float(to.type));
  for (std::int64_t at = 0, count = ir::element_count(to.shape); at < count; ++at) {
    const long double value = element(from, at, input.array.is_unsigned);
    if (!rounds && !holds(parameter, value)) {
      throw UserError(
          "{}: element {} is {}, which {} cannot hold exactly, as it is {}{}; to round or wrap, "
          "convert with {}",
          input.origin, subscripts(to.shape, at), static_cast<double>(value), label,
          parameter.is_unsigned ? "u" : "", ir::name(to.type), how_to_convert(parameter));
    }
    const bool has_top_bit = parameter.is_unsigned && value >= range_of(to.type) / 2;
    set_element(to, at, has_top_bit ? value - range_of(to.type) : value);
  }
  return converted;
}

/// Floats keep away from zero, so that no term of a sum is too small to be missed.
template <typename Element>
Element random_element(std::uint64_t bits, std::uint64_t limit) {
  if constexpr (std::is_floating_point_v<Element>) {
    const double magnitude = 0.5 + static_cast<double>(bits >> 11) * 0x1p-53;
    return static_cast<Element>((bits & 1) != 0 ? -magnitude : magnitude);
  } else {
    return static_cast<Element>(limit == 0 ? bits : bits % limit);
  }
}

/// Integers are below `limit`, or over their whole range where that is 0.
void fill_randomly(Tensor& tensor, std::uint64_t seed, int argument, std::uint64_t limit) {
  std::seed_seq seeds{seed, seed >> 32, static_cast<std::uint64_t>(argument)};
  std::mt19937_64 random(seeds);
  if (is_narrow_float(tensor.type)) {
    const ir::TensorView view = tensor.view();
    for (std::int64_t at = 0, count = ir::element_count(view.shape); at < count; ++at)
      set_element(view, at, random_element<float>(random(), 0));
    return;
  }
  if (tensor.type == ir::Type::I1) limit = 2;
  with_element_type(tensor.type, [&](auto value) {
    using Element = decltype(value);
    if constexpr (std::is_integral_v<Element>) {
      limit = std::min(limit, std::uint64_t{std::numeric_limits<Element>::max()} + 1);
    }
    for (std::size_t at = 0; at < tensor.bytes.size(); at += sizeof value) {
      value = random_element<Element>(random(), limit);
      std::memcpy(&tensor.bytes[at], &value, sizeof value);
    }
  });
}

Tensor make_up(const Source& source, const Parameter& parameter, int argument, std::uint64_t seed) {
  Tensor tensor = zeros(parameter.type, parameter.shape);
  if (parameter.is_result) return tensor;
  const auto& limits = source.function.index_limits;
  fill_randomly(tensor, seed, argument, limits.contains(argument) ? limits.at(argument) : 0);
  if (source.function.ascending.contains(argument)) {
    with_element_type(tensor.type, [&]<typename Element>(Element) {
      std::ranges::sort(std::span(reinterpret_cast<Element*>(tensor.bytes.data()),
                                  tensor.bytes.size() / sizeof(Element)));
    });
  }
  if (source.function.initial.contains(argument))
    tensor.bytes = source.function.initial.at(argument);
  const auto& fixed = source.function.fixed_scalars;
  if (fixed.contains(argument)) set_element(tensor.view(), 0, fixed.at(argument));
  return tensor;
}

void check_size(const std::vector<Parameter>& all) {
  double bytes = 0;
  for (const Parameter& parameter : all) {
    bytes += static_cast<double>(ir::element_count(parameter.shape)) * byte_size(parameter.type);
  }
  if (bytes > kMaxDataBytes) {
    throw UserError(
        "the arguments take {:.1f} GiB, and the limit for a run with data is {} GiB; the timing "
        "engine needs none",
        bytes / 0x1p30, kMaxDataBytes / 0x1p30);
  }
}

}  // namespace

Tensor as_given(const Input& input) {
  const Tensor& tensor = input.array.tensor;
  if (ir::element_count(tensor.shape) != 1) return {tensor.type, tensor.shape};
  Tensor scalar = tensor;
  if (!input.array.is_unsigned || scalar.type == ir::Type::I64) return scalar;
  Tensor wide = zeros(ir::Type::I64, scalar.shape);
  set_element(wide.view(), 0, element(scalar.view(), 0, true));
  return wide;
}

std::vector<Tensor> make_tensors(const Source& source, std::uint64_t seed, Inputs inputs) {
  const std::vector<Parameter> all = parameters(source);
  check_size(all);
  const auto count = std::ranges::count(all, false, &Parameter::is_result);
  for (const auto& [argument, input] : inputs) {
    if (argument >= count) {
      throw UserError("{}: there is no argument {}; {} has {}, counted from 0", input.origin,
                      argument, source.function.name, count);
    }
  }
  const bool narrows = source.text && source.text->f64_as_f32;
  std::vector<Tensor> tensors;
  for (int at = 0; at < std::ssize(all); ++at) {
    const std::string label = fmt::format("argument {} ({})", at, all[at].name);
    tensors.push_back(inputs.contains(at) ? convert(std::move(inputs[at]), all[at], label, narrows)
                                          : make_up(source, all[at], at, seed));
  }
  for (const auto& [argument, value] : source.function.fixed_scalars) {
    if (element(tensors[argument].view(), 0) != value &&
        element(tensors[argument].view(), 0, all[argument].is_unsigned) != value) {
      throw UserError("argument {} was compiled in as {}; compile again for another value",
                      argument, value);
    }
  }
  return tensors;
}

}  // namespace synapse::driver
