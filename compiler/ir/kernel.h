#pragma once

#include <isl/cpp.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "compiler/ir/type.h"

// The one kernel IR: statements over ISL domains, each a DAG of operations and one write.
namespace synapse::ir {

struct Buffer {
  enum class Role : std::uint8_t { Argument, Result, Temporary, Constant };

  std::string name;  ///< A C identifier, unique in the kernel, and its tuple name in ISL.
  Type type = Type::I32;
  std::vector<isl::aff> shape;  ///< Functions of the kernel's parameters. Empty for a scalar.
  Role role = Role::Argument;
  std::vector<std::byte> contents;  ///< Of a constant.
  bool is_unsigned = false;         ///< How its user reads the bits. Only operations have a sign.
};

/// The type of the operands picks integer or float arithmetic. Integers wrap, and are signed unless
/// the name says otherwise. Comparisons give i1; with a NaN only `Ne` and `Unordered` hold.
// clang-format off
enum class OpKind : std::uint8_t {
  Constant, Index, Read,
  Add, Sub, Mul, Div, Rem, Udiv, Urem, Neg, Abs, Min, Max, Umin, Umax, MinNum, MaxNum,
  And, Or, Xor, Shl, Lshr, Ashr, Eq, Ne, Lt, Le, Ult, Ule, Unordered,
  Select,  ///< Condition, then the value if true, then the value if false.
  Cast, UnsignedCast, Bitcast,
  Scale,  ///< The tiles' operation of that name. Only the compiler writes it, for the array.
  Exp, Log, Sqrt, Tanh, Erf, Sin, Cos, Pow, Floor, Ceil,
  Exp2, Expm1, Log2, Log10, Log1p, Cbrt, Tan, Asin, Acos, Atan, Sinh, Cosh, Asinh, Acosh, Atanh, Atan2,
};
// clang-format on

/// One subscript: affine in the statement's indices, or the value of an earlier operation.
struct Subscript {
  std::optional<isl::pw_aff> affine;
  int op = -1;
};

struct Access {
  int buffer = 0;  ///< A position in `Kernel::buffers`.
  std::vector<Subscript> subscripts;
};

struct Op {
  OpKind kind = OpKind::Constant;
  Type type = Type::I32;             ///< Of the result.
  std::vector<int> operands;         ///< Earlier operations of the statement.
  std::int64_t integer = 0;          ///< An integer `Constant`.
  double real = 0;                   ///< A float `Constant`.
  std::optional<isl::pw_aff> index;  ///< An `Index`: a function of the statement's indices.
  /// A `Read`. Outside its buffer it gives 0, so padding and guarded reads need no branch.
  Access access;
  /// Half of a `math.fma`, whose bits are the same everywhere: no backend may fuse it.
  bool is_strict = false;
};

/// For each point of the domain: evaluate the operations, then write `value` to `target`.
struct Statement {
  std::string name;  ///< The domain's tuple name.
  isl::set domain;
  std::vector<Op> ops;
  Access target;
  int value = 0;
  std::optional<int> condition;  ///< An i1 operation; where it is false, nothing is written.
  std::string source;            ///< Where the user wrote it, as `file:line`; may be empty.
  /// It writes an i1 scalar, as the last statement of its innermost loop. Once that is false, the
  /// loop's other iterations change nothing that is read, so they may be skipped.
  bool ends_loop = false;
  bool is_scratch = false;   ///< Nothing reads its element where its condition has failed.
  bool is_transfer = false;  ///< A gather or a scatter that the compiler has left to the DMA.
};

/// An **open** loop, which only its data ends, has this many iterations in its domain.
inline constexpr std::int64_t kOpenTrips = std::int64_t{1} << 30;

struct Kernel {
  std::string name;
  std::vector<std::string> parameters;  ///< Symbolic sizes. The array needs them all bound.
  std::vector<Buffer> buffers;          ///< Arguments in order, results in order, then the others.
  std::vector<Statement> statements;
  isl::schedule order;  ///< The source's order, which defines the result.
};

}  // namespace synapse::ir
