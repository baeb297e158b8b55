#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "compiler/ir/type.h"

// Arithmetic on many instances of one operation at a time.
namespace synapse::ir {
enum class OpKind : std::uint8_t;
}

namespace synapse::ir::interpreter {

inline constexpr int kLanes = 512;

/// An operation's values, in the member that its type picks. Integers of up to 32 bits are held
/// sign-extended, so a true i1 is -1.
union Lanes {
  std::int32_t i32[kLanes];
  std::int64_t i64[kLanes];
  float f32[kLanes];
  double f64[kLanes];
};

/// How far each value may lie from that of another correct evaluation.
using Errors = std::array<double, kLanes>;

struct Step {
  OpKind kind;
  Type type;
  Type operand_type;  ///< Of the last operand.
  std::array<const Lanes*, 3> operands{};
  Lanes* result = nullptr;
  std::array<const Errors*, 3> operand_errors{};
  Errors* errors = nullptr;
};

void apply(const Step& step, int count);
/// After `apply`.
void propagate_errors(const Step& step, int count);

/// Whether `fold` takes the operation.
bool folds(OpKind kind);
/// Combines the first lane of the operand `total` with each lane of the other operand in turn, and
/// leaves that in the result's first lane. It keeps errors if the step has them.
void fold(const Step& step, int total, int count);
void propagate_fold_errors(const Step& step, int total, int count);

std::int64_t integer_at(const Lanes& lanes, Type type, int lane);
/// Wraps each value to the type.
void set_integers(Lanes& lanes, Type type, const std::int64_t* values, int count);
void fill_real(Lanes& lanes, Type type, double value);

/// Where a run's elements lie in a buffer: at `first` + lane * `stride`, or else at `offsets`, of
/// which a negative one is nowhere.
struct Places {
  std::int64_t first = 0;
  std::int64_t stride = 0;
  const std::int64_t* offsets = nullptr;

  std::int64_t operator[](int lane) const {
    return offsets != nullptr ? offsets[lane] : first + lane * stride;
  }
};

void load(Lanes& lanes, Type type, const std::byte* data, const Places& places, int count);
void store(const Lanes& lanes, Type type, std::byte* data, const Places& places, int count);

}  // namespace synapse::ir::interpreter
