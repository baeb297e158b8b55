#include "compiler/frontend/mlir/reference/defined_forms.h"

#include <fmt/format.h>

#include <cmath>
#include <vector>

#include "compiler/frontend/mlir/reference/narrow_floats.h"

namespace synapse::frontend {
namespace {

using namespace fmt::literals;

constexpr std::string_view kDivide = R"(
  %zero = arith.constant 0 : {T}
  %one = arith.constant 1 : {T}
  %ones = arith.constant -1 : {T}
  %by_zero = arith.cmpi eq, %a1, %zero : {T}
  %by_ones = arith.cmpi eq, %a1, %ones : {T}
  %signed = arith.constant {signed}
  %negates = arith.andi %by_ones, %signed : i1
  %special = arith.ori %by_zero, %negates : i1
  %divisor = arith.select %special, %one, %a1 : {T}
  %plain = {op} %a0, %divisor : {T}
  %negated = arith.subi %zero, %plain : {T}
  %defined = arith.select %negates, %negated, %plain : {T}
  {result} = arith.select %by_zero, {by_zero}, %defined : {T})";

// Follows a division of %a0 by %a1, whose result is %quotient.
constexpr std::string_view kRound = R"(
  %product = arith.muli %quotient, %a1 : {T}
  %inexact = arith.cmpi ne, %product, %a0 : {T}
  %signs = arith.xori %a0, %a1 : {T}
  %rounds = arith.cmpi {when}, %signs, %zero : {T}
  %moves = arith.andi %inexact, %rounds : i1
  %moved = arith.addi %quotient, {by} : {T}
  %r = arith.select %moves, %moved, %quotient : {T})";

constexpr std::string_view kShift = R"(
  %mask = arith.constant {mask} : i64
  %value = {extend} %a0 : {T} to i128
  %count = arith.extsi %a1 : {T} to i128
  %wide_mask = arith.extui %mask : i64 to i128
  %amount = arith.andi %count, %wide_mask : i128
  %shifted = {op} %value, %amount : i128
  %r = arith.trunci %shifted : i128 to {T})";

// A conversion saturates in a word of 32 or 64 bits, and a narrower result then wraps.
constexpr std::string_view kSaturate = R"(
  %word = llvm.call_intrinsic "llvm.{op}.sat"(%a0) : ({F}) -> {W}
  %wide = arith.extui %word : {W} to i128
  %r = arith.trunci %wide : i128 to {T})";

constexpr std::string_view kPickNumber = R"(
  %picked = {op} %a0, %a1 : {T}
  %nan0 = arith.cmpf uno, %a0, %a0 : {T}
  %nan1 = arith.cmpf uno, %a1, %a1 : {T}
  %unless1 = arith.select %nan1, %a0, %picked : {T}
  %r = arith.select %nan0, %a1, %unless1 : {T})";

constexpr std::string_view kMultiplyAdd = R"(
  %product = arith.mulf %a0, %a1 : {T}
  %r = arith.addf %product, %a2 : {T})";

constexpr std::string_view kCanonicalNan = R"(
  %is_nan = arith.cmpf uno, %a0, %a0 : {T}
  %nan = arith.constant {bits} : {T}
  %r = arith.select %is_nan, %nan, %a0 : {T})";

std::string division(std::string_view name, const std::string& type, std::string_view result) {
  return fmt::format(kDivide, "T"_a = type, "op"_a = name, "signed"_a = name.ends_with("si"),
                     "by_zero"_a = name.starts_with("arith.div") ? "%ones" : "%a0",
                     "result"_a = result);
}

std::string host_name(std::string_view operation, std::string_view type) {
  return fmt::format("synapse_{}_{}", operation, type);
}

template <typename T>
void add_host_functions(std::string_view type, std::vector<HostFunction>& all) {
  // In its own precision, the C library misses the roots of some exact cubes.
  const auto cube_root = [](T x) { return static_cast<T>(std::cbrt(static_cast<long double>(x))); };
  // clang-format off
  const std::pair<std::string_view, T (*)(T)> unary[] = {
      {"math.exp", std::exp}, {"math.exp2", std::exp2}, {"math.expm1", std::expm1},
      {"math.log", std::log}, {"math.log2", std::log2}, {"math.log10", std::log10},
      {"math.log1p", std::log1p}, {"math.cbrt", cube_root}, {"math.erf", std::erf},
      {"math.sin", std::sin}, {"math.cos", std::cos}, {"math.tan", std::tan},
      {"math.asin", std::asin}, {"math.acos", std::acos}, {"math.atan", std::atan},
      {"math.sinh", std::sinh}, {"math.cosh", std::cosh}, {"math.tanh", std::tanh},
      {"math.asinh", std::asinh}, {"math.acosh", std::acosh}, {"math.atanh", std::atanh}};
  // clang-format on
  for (const auto& [name, function] : unary) {
    all.push_back({host_name(name, type), fmt::format("({0}) -> {0}", type),
                   reinterpret_cast<void*>(function)});
  }
  T (*const angle)(T, T) = std::atan2;
  all.push_back({host_name("math.atan2", type), fmt::format("({0}, {0}) -> {0}", type),
                 reinterpret_cast<void*>(angle)});
}

}  // namespace

std::string defined_form(mlir::Operation* op) {
  const std::string_view name = name_of(op);
  if (op->getNumResults() != 1 || op->getNumOperands() == 0) return {};
  const mlir::Type type = op->getResult(0).getType();
  const std::string text = to_text(type);
  if (name == "arith.divsi" || name == "arith.divui" || name == "arith.remsi" ||
      name == "arith.remui") {
    return division(name, text, "%r");
  }
  if (name == "arith.floordivsi" || name == "arith.ceildivsi" || name == "arith.ceildivui") {
    const bool down = name == "arith.floordivsi";
    const bool is_signed = name.ends_with("si");
    return division(is_signed ? "arith.divsi" : "arith.divui", text, "%quotient") +
           fmt::format(kRound, "T"_a = text, "by"_a = down ? "%ones" : "%one",
                       "when"_a = down ? "slt" : (is_signed ? "sge" : "uge"));
  }
  if (name == "arith.shli" || name == "arith.shrsi" || name == "arith.shrui") {
    return fmt::format(kShift, "T"_a = text, "op"_a = name, "mask"_a = type.isInteger(64) ? 63 : 31,
                       "extend"_a = name == "arith.shrsi" ? "arith.extsi" : "arith.extui");
  }
  if (name == "arith.fptosi" || name == "arith.fptoui") {
    return fmt::format(kSaturate, "T"_a = text, "op"_a = name.substr(name.find('.') + 1),
                       "W"_a = type.isInteger(64) ? "i64" : "i32",
                       "F"_a = to_text(op->getOperand(0).getType()));
  }
  if (name == "arith.minnumf" || name == "arith.maxnumf") {
    return fmt::format(kPickNumber, "T"_a = text,
                       "op"_a = name == "arith.minnumf" ? "arith.minimumf" : "arith.maximumf");
  }
  const std::string wanted = host_name(name, text);
  for (const HostFunction& function : host_functions()) {
    if (function.name != wanted) continue;
    return fmt::format("%r = func.call @{}({}) : {}", function.name,
                       op->getNumOperands() == 1 ? "%a0" : "%a0, %a1", function.type);
  }
  return name == "math.fma" ? fmt::format(kMultiplyAdd, "T"_a = text) : std::string();
}

bool makes_nan(mlir::Operation* op) {
  constexpr std::string_view kKeepTheSign[] = {"arith.negf", "math.absf",  "math.copysign",
                                               "math.trunc", "math.round", "math.roundeven"};
  const std::string_view name = name_of(op);
  return (name.starts_with("arith.") || name.starts_with("math.")) && op->getNumOperands() > 0 &&
         llvm::isa<mlir::FloatType>(op->getOperand(0).getType()) &&
         llvm::isa<mlir::FloatType>(op->getResult(0).getType()) &&
         !llvm::is_contained(kKeepTheSign, name);
}

std::string canonical_nan(mlir::Type type) {
  return fmt::format(kCanonicalNan, "T"_a = to_text(type),
                     "bits"_a = type.isF32() ? "0x7FC00000" : "0x7FF8000000000000");
}

std::span<const HostFunction> host_functions() {
  static const std::vector<HostFunction> functions = [] {
    std::vector<HostFunction> all = narrow_float_functions();
    add_host_functions<float>("f32", all);
    add_host_functions<double>("f64", all);
    return all;
  }();
  return functions;
}

}  // namespace synapse::frontend
