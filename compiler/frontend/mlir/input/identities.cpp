#include "compiler/frontend/mlir/input/identities.h"

#include "compiler/ir/query.h"

namespace synapse::frontend {
namespace {

/// Functions whose first operand is the float `x`.
class Identities {
  using enum ir::OpKind;

 public:
  Identities(Graph& graph, Scalar x) : graph_(graph), x_(x), type_(graph[x].type) {}

  std::optional<Scalar> apply(std::string_view name, const std::vector<Scalar>& in) {
    if (name == "math.fma") return strict(of(Add, strict(of(Mul, x_, in[1])), in[2]));
    if (name == "math.rsqrt") return of(Div, number(1), of(Sqrt, x_));
    if (name == "math.copysign") return with_sign(of(Abs, x_), in[1]);
    if (name == "math.trunc") return with_sign(of(Floor, of(Abs, x_)), x_);
    if (name == "math.round") return with_sign(round_half_up(of(Abs, x_)), x_);
    if (name == "math.roundeven") return with_sign(round_to_even(of(Abs, x_)), x_);
    if (!name.starts_with(kDialect)) return std::nullopt;
    for (int code = static_cast<int>(Exp); code < ir::kOpKindCount; ++code) {
      const auto kind = static_cast<ir::OpKind>(code);
      if (name.substr(kDialect.size()) == ir::name(kind)) return graph_.apply(kind, type_, in);
    }
    return std::nullopt;
  }

 private:
  static constexpr std::string_view kDialect = "math.";

  Scalar strict(Scalar value) {
    graph_[value].is_strict = true;
    return value;
  }
  Scalar number(double value) {
    return graph_.real(type_ == ir::Type::F32 ? static_cast<float>(value) : value, type_);
  }
  Scalar of(ir::OpKind kind, Scalar a) { return graph_.apply(kind, type_, {a}); }
  Scalar of(ir::OpKind kind, Scalar a, Scalar b) { return graph_.apply(kind, a, b); }

  /// A select keeps the reference's error bound, which logic on the bits would lose.
  Scalar with_sign(Scalar magnitude, Scalar sign) {
    const ir::Type word = type_ == ir::Type::F64 ? ir::Type::I64 : ir::Type::I32;
    const Scalar is_negative = of(Lt, graph_.cast(sign, word, Bitcast), graph_.integer(0, word));
    return graph_.select(is_negative, of(Neg, magnitude), magnitude);
  }

  Scalar round_half_up(Scalar magnitude) {
    const Scalar below = of(Floor, magnitude);
    return graph_.select(of(Lt, of(Sub, magnitude, below), number(0.5)), below,
                         of(Add, below, number(1)));
  }

  /// From `whole` on, a float has no fraction, so the sum rounds. The array can do that.
  Scalar round_to_even(Scalar magnitude) {
    const Scalar whole = number(type_ == ir::Type::F32 ? 0x1p23 : 0x1p52);
    return graph_.select(of(Lt, magnitude, whole), of(Sub, of(Add, magnitude, whole), whole),
                         magnitude);
  }

  Graph& graph_;
  Scalar x_;
  ir::Type type_;
};

}  // namespace

std::optional<Scalar> apply_identity(Graph& graph, std::string_view name,
                                     const std::vector<Scalar>& operands) {
  return Identities(graph, operands.front()).apply(name, operands);
}

}  // namespace synapse::frontend
