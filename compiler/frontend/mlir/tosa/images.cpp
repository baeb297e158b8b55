#include "compiler/frontend/mlir/tosa/window.h"

// Pooling and resizing.
namespace synapse::frontend::tosa {
namespace {

Window pool_window(Operator& op, const Tensor& input) {
  const std::vector<std::int64_t> kernel = op.integers("kernel", 1);
  for (const auto [i, count] : llvm::enumerate(op.integers("pad", 0))) {
    if (count >= kernel[i / 2]) op.refuse("pad must be smaller than the kernel");
  }
  return {op, input, {op.index(kernel[0]), op.index(kernel[1])}};
}

/// `border` is the padding, which must leave a total as it is.
Tensor pool(const Window& window, Term border, Term start,
            llvm::function_ref<Term(Term total, Term element)> combine) {
  const Tensor padded = window.padded_input(border);
  const Terms shape = joined({window.places(), {padded.shape[3]}});
  const auto next = [&](const Terms& at, const Terms& old) {
    return Terms{combine(old[0], padded[window.locate(at, {at[4], at[5]}, at[3])])};
  };
  return accumulate({filled(shape, start)}, joined({shape, window.kernel()}),
                    loop_variables(start.builder(), 4), next)
      .front();
}

Tensors lower_max_pool(Operator& op) {
  const Tensor input = op.input(0, 4);
  const Term lowest = op.number(input.element(), 0).lowest();
  return {pool(pool_window(op, input), lowest, lowest, [](Term a, Term b) { return a.max(b); })};
}

/// TOSA divides integers with a reciprocal of 31 bits, which decides how a half rounds.
Term scaled_quotient(Term sum, Term count) {
  const Term bits = (count.like(32) - leading_zeros(count - 1)).to_integer(64);
  const Term reciprocal = (bits.like((1 << 30) + 1) << bits) / count.to_integer(64);
  return apply_scale(sum, reciprocal, bits + 30, /*double_round=*/false).to_integer(32);
}

Tensors lower_average_pool(Operator& op) {
  const Tensor input = op.input(0, 4);
  const mlir::Type type = input.element();
  const bool is_float = kind_of(type) == kFloats;
  const mlir::Type wide = is_float ? type : op.builder().getI32Type();
  const Term input_zero = op.zero_point(0, type);
  const Term output_zero = op.zero_point(1, type);
  const Window window = pool_window(op, input);
  const Tensor sums = pool(window, input_zero, op.number(wide, 0), [&](Term total, Term x) {
    return total + (x.to(wide) - input_zero.to(wide));
  });
  return {tabulate(op.builder(), sums.shape, [&](const Terms& at) {
    const Term count = window.covered(at).to(wide);
    if (is_float) return sums[at] / count;
    return saturate(scaled_quotient(sums[at], count) + output_zero.to(wide), type);
  })};
}

/// One dimension of a resize: output element i lies at (i * step + offset) / unit of the input.
struct Sampling {
  Term position(Term i) const { return i * step + offset; }
  Term inside(Term element) const { return element.max(0).min(size - 1); }
  Term nearest(Term i) const { return inside((position(i) * 2 + unit).floor_divide(2 * unit)); }

  Term below(Term i) const { return position(i).floor_divide(unit); }

  /// How far each output element lies beyond the input element below it: a fraction of 1 in a
  /// float type, and of `unit` in an integer one.
  Tensor fractions(Term count, mlir::Type type) const {
    return tabulate(count.builder(), {count}, [&](const Terms& at) {
      const Term beyond = (position(at[0]) - below(at[0]) * unit).to(type);
      return beyond.is_float() ? beyond / unit : beyond;
    });
  }

  Term interpolate(Term i, Term fraction, llvm::function_ref<Term(Term)> element) const {
    const Term rest = fraction.like(fraction.is_float() ? 1 : unit) - fraction;
    const Term first = element(inside(below(i))) * rest;
    return first + element(inside(below(i) + 1)) * fraction;
  }

  Term size;
  std::int64_t unit;
  std::int64_t step;
  std::int64_t offset;
};

Tensors lower_resize(Operator& op) {
  // These keep every position within the 32 bits of an index.
  constexpr std::int64_t kMaxScale = 1 << 15;
  constexpr std::int64_t kMaxPosition = 1 << 29;
  const Tensor input = op.input(0, 4);
  const std::vector<std::int64_t> scale = op.integers("scale", 1, kMaxScale);
  const std::vector<std::int64_t> offset = op.integers("offset", -kMaxPosition, kMaxPosition);
  const std::vector<std::int64_t> border = op.integers("border", -kMaxPosition, kMaxPosition);
  Terms shape = input.shape;
  std::vector<Sampling> axes;
  for (std::size_t i = 0; i < 2; ++i) {
    const Sampling& axis =
        axes.emplace_back(Sampling{input.shape[i + 1], scale[2 * i], scale[2 * i + 1], offset[i]});
    const Term last = (axis.size - 1) * axis.unit + border[i];
    op.require(last >= axis.offset, "offset and border must leave some of the output");
    op.require(op.index(kMaxPosition) >= last, "the input's size times scale must be below 2^29");
    shape[i + 1] = (last - axis.offset) / axis.step + 1;
  }
  if (op.operation()->getAttrOfType<mlir::StringAttr>("mode") == "NEAREST_NEIGHBOR") {
    return {tabulate(op.builder(), shape, [&](const Terms& at) {
      return input[{at[0], axes[0].nearest(at[1]), axes[1].nearest(at[2]), at[3]}];
    })};
  }
  const mlir::Type type = op.result_element();
  if (kind_of(type) != kind_of(input.element()) || type.getIntOrFloatBitWidth() < 32 ||
      type.getIntOrFloatBitWidth() < input.type().getElementTypeBitWidth()) {
    op.refuse("BILINEAR cannot make {} of {}; integers give i32 or i64, and floats their own type",
              to_text(type), to_text(input.element()));
  }
  const Tensor down = axes[0].fractions(shape[1], type);
  const Tensor across = axes[1].fractions(shape[2], type);
  return {tabulate(op.builder(), shape, [&](const Terms& at) {
    const Term sideways = across[{at[2]}];
    return axes[0].interpolate(at[1], down[{at[1]}], [&](Term row) {
      return axes[1].interpolate(at[2], sideways, [&](Term column) {
        return input[{at[0], row, column, at[3]}].to(type);
      });
    });
  })};
}

}  // namespace

std::vector<Rule> image_rules() {
  return {
      {"max_pool2d", kNumbers, {"kernel", "stride", "pad"}, lower_max_pool},
      {"avg_pool2d",
       kNumbers,
       {"kernel", "stride", "pad", "acc_type", "quantization_info"},
       lower_average_pool},
      {"resize", kAnyElements, {"scale", "offset", "border", "mode"}, lower_resize},
  };
}

}  // namespace synapse::frontend::tosa
