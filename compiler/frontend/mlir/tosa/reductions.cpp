#include <numbers>

#include "compiler/frontend/mlir/tosa/window.h"

// Reductions along an axis, and Fourier transforms.
namespace synapse::frontend::tosa {
namespace {

/// `start` gets any term of the elements' type.
Rule reduction(std::string_view name, Elements elements, Term (*start)(Term),
               Term (*combine)(Term, Term)) {
  const auto lower = [=](Operator& op) -> Tensors {
    const Tensor input = op.input(0);
    if (input.rank() == 0) return {input};
    const std::size_t axis = op.axis();
    Terms shape = input.shape;
    shape[axis] = op.index(1);
    std::vector<mlir::AffineExpr> place = loop_variables(op.builder(), input.rank());
    place[axis] = op.builder().getAffineConstantExpr(0);
    return accumulate(
        {filled(shape, start(op.number(input.element(), 0)))}, input.shape, place,
        [&](const Terms& at, const Terms& old) { return Terms{combine(old[0], input[at])}; });
  };
  return {name, elements, {"axis"}, lower};
}

Tensors lower_argmax(Operator& op) {
  const Tensor input = op.input(0);
  const mlir::Type type = op.result_element();
  if (kind_of(type) != kIntegers) op.refuse("the result must be of integers");
  if (input.rank() == 0) return {filled({}, op.number(type, 0))};
  const std::size_t axis = op.axis();
  if (type.getIntOrFloatBitWidth() < 32) {
    op.require(op.number(type, 0).highest().to_index() >= input.shape[axis] - 1,
               "the result's type must hold every position along the axis");
  }
  Terms shape = input.shape;
  std::vector<mlir::AffineExpr> place = loop_variables(op.builder(), input.rank());
  shape.erase(shape.begin() + static_cast<std::ptrdiff_t>(axis));
  place.erase(place.begin() + static_cast<std::ptrdiff_t>(axis));
  const Tensors start = {filled(shape, op.number(type, 0)),
                         filled(shape, op.number(input.element(), 0).lowest())};
  const auto next = [&](const Terms& at, const Terms& best) {
    const Term value = input[at];
    const Term is_better = value > best[1];
    return Terms{is_better.select(at[axis].to(type), best[0]), is_better.select(value, best[1])};
  };
  return {accumulate(start, input.shape, place, next).front()};
}

/// By the definition, with a term for each pair of an input and an output. With one operand the
/// input is real, and the half of the output that mirrors the other is left out.
Tensors lower_fourier(Operator& op) {
  const bool is_real = op.operation()->getNumOperands() == 1;
  const Tensor real = op.input(0, 3);
  const Tensor imaginary = op.input(is_real ? 0 : 1, 3);
  op.require_type(imaginary.element(), real.element(), "the imaginary part");
  for (const auto [a, b] : llvm::zip(real.shape, imaginary.shape)) {
    op.require(a.equals(b), "the real and imaginary parts must have one shape");
  }
  const Term height = real.shape[1];
  const Term width = real.shape[2];
  const Terms shape = {real.shape[0], height, is_real ? width / 2 + 1 : width};
  const double turn = (!is_real && op.flag("inverse") ? -2 : 2) * std::numbers::pi;
  const Term zero = op.number(real.element(), 0);
  const auto next = [&](const Terms& at, const Terms& old) {
    // Dropping whole turns first keeps the angle's precision.
    const auto turns = [&](Term a, Term b, Term size) {
      return (a * b % size).to(zero.type()) / size.to(zero.type());
    };
    const Term angle = (turns(at[1], at[3], height) + turns(at[2], at[4], width)) * turn;
    const Term cosine = angle.apply("math.cos");
    const Term sine = angle.apply("math.sin");
    const Term x = real[{at[0], at[3], at[4]}];
    if (is_real) return Terms{old[0] + x * cosine, old[1] - x * sine};
    const Term y = imaginary[{at[0], at[3], at[4]}];
    return Terms{old[0] + (x * cosine + y * sine), old[1] + (y * cosine - x * sine)};
  };
  return accumulate({filled(shape, zero), filled(shape, zero)}, joined({shape, {height, width}}),
                    loop_variables(op.builder(), 3), next);
}

}  // namespace

std::vector<Rule> reduction_rules() {
  const auto zero = [](Term x) { return x.like(0); };
  const auto one = [](Term x) { return x.like(1); };
  const auto lowest = [](Term x) { return x.lowest(); };
  const auto highest = [](Term x) { return x.highest(); };
  return {
      reduction("reduce_sum", kNumbers, zero, [](Term a, Term b) { return a + b; }),
      reduction("reduce_prod", kNumbers, one, [](Term a, Term b) { return a * b; }),
      reduction("reduce_max", kNumbers, lowest, [](Term a, Term b) { return a.max(b); }),
      reduction("reduce_min", kNumbers, highest, [](Term a, Term b) { return a.min(b); }),
      reduction("reduce_any", kBooleans, zero, [](Term a, Term b) { return a | b; }),
      reduction("reduce_all", kBooleans, one, [](Term a, Term b) { return a & b; }),
      {"argmax", kNumbers, {"axis"}, lower_argmax},
      {"fft2d", kFloats, {"inverse", "local_bound"}, lower_fourier},
      {"rfft2d", kFloats, {"local_bound"}, lower_fourier},
  };
}

}  // namespace synapse::frontend::tosa
