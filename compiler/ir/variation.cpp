#include "compiler/ir/variation.h"

#include <algorithm>
#include <bit>
#include <map>
#include <memory>
#include <utility>

#include "compiler/ir/interpreter/lane_types.h"
#include "compiler/ir/interpreter/tally.h"
#include "compiler/ir/interpreter/watcher.h"
#include "compiler/ir/sums.h"

namespace synapse::ir {
namespace {

using interpreter::as;
using interpreter::Places;

constexpr int kPatterns = Variation::kCount / 2;
/// In this one everything moves the same way, as the errors of equal data do.
constexpr int kUniformPattern = 5;
/// In these first ones a function moves by all of its reach, then by three quarters, and so on.
constexpr int kSweepPatterns = 4;
/// Before this one, no sum overflows unless it must.
constexpr int kFirstOverflowPattern = 2;
/// `Reach::Worst` goes at least this many times as far as `Reach::Likely`.
constexpr int kWorstFactor = 4;

// SplitMix64's output function, whose results for neighbouring inputs are unrelated.
std::uint64_t scrambled(std::uint64_t bits) {
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

}  // namespace

/// The open sums of one buffer. Each is displaced when something else reads it, or at the end.
template <typename T>
class Variation::Sums {
 public:
  Sums(Variation& variation, const TensorView& view)
      : variation_(&variation),
        data_(reinterpret_cast<T*>(view.data)),
        tallies_(element_count(view.shape)) {}

  /// `total` is the element before the terms, each of which is multiplied by `sign`.
  void add(std::int64_t element, T total, std::span<const T> terms, T sign) {
    interpreter::Tally<T> tally = tallies_[element];
    if (tally.empty()) tally.add(total, total);
    for (const T term : terms) tally.add(sign * term, total += sign * term);
    tallies_[element] = tally;
  }

  void forget(std::int64_t element) { tallies_[element] = {}; }

  /// Returns whether the element had an open sum.
  bool close(std::int64_t element) {
    if (tallies_[element].empty()) return false;
    data_[element] = displaced(data_[element], std::exchange(tallies_[element], {}));
    return true;
  }

  void close_all() {
    for (std::int64_t element = 0; element < std::ssize(tallies_); ++element) close(element);
  }

 private:
  using Limits = std::numeric_limits<T>;

  T displaced(T value, const interpreter::Tally<T>& tally) {
    const std::uint64_t bits = variation_->random();
    const int direction = variation_->direction(bits);
    if (tally.has_nan()) return value;
    // A product that is fused stays finite.
    if (tally.infinite() != 0 && variation_->latitude_.contracted) {
      return overflowed(direction * Limits::max(), true, true, bits);
    }
    const bool above = tally.may_overflow(1);
    const bool below = tally.may_overflow(-1);
    if (above || below) {
      const auto finite = static_cast<T>(tally.exact() + direction * tally.worst_error());
      const T outcome = overflowed(tally.infinite() == 0 ? finite : 0, above, below, bits);
      return tally.infinite() + outcome;
    }
    if (tally.infinite() != 0) return value;
    double error = tally.likely_error();
    if (2 * kVariationSlack * error > tally.mean_term()) variation_->notes_.hides_terms = true;
    if (variation_->reach_ == Reach::Worst) {
      error = std::max(kWorstFactor * error, tally.worst_error());
    }
    // What is computed from the sum has roundings of its own, which two places would not sample.
    if (variation_->pattern_ != 0 && variation_->pattern_ != kUniformPattern)
      error *= 1 - std::ldexp(static_cast<double>(bits >> 32), -33);
    return static_cast<T>(value + direction * error);
  }

  /// One of the outcomes of a sum that may overflow, each in its turn.
  T overflowed(T finite, bool above, bool below, std::uint64_t bits) {
    variation_->notes_.overflowed = true;
    const int turn = variation_->pattern_ - kFirstOverflowPattern;
    if (turn < 0) return finite;
    const std::uint64_t outcome = turn < 3 ? turn : (bits >> 1) % 4;
    if (outcome == 0 && above) return Limits::infinity();
    if (outcome == 1 && below) return -Limits::infinity();
    return outcome == 2 && above && below ? Limits::quiet_NaN() : finite;
  }

  Variation* variation_;
  T* data_;
  std::vector<interpreter::Tally<T>> tallies_;
};

/// Displaces the values of type T in one statement.
template <typename T>
class Variation::Displacer {
 public:
  using Open = std::map<int, Sums<T>>;  ///< By buffer.

  /// `functions` counts the approximated functions of the kernel so far.
  Displacer(Variation& variation, const Kernel& kernel, const Statement& statement, Open& open,
            int& functions)
      : variation_(&variation), target_(find(open, statement.target.buffer)) {
    if (target_ != nullptr && variation.latitude_.frees_sum(kernel, statement)) {
      sum_ = find_running_sum(statement);
    }
    if (sum_ && statement.ops[sum_->addition].kind == OpKind::Sub) sign_ = -1;
    for (int at = 0; at < std::ssize(statement.ops); ++at) {
      const Op& op = statement.ops[at];
      const bool is_total = sum_ && reads_own_target(statement, at);
      // The sum's own displacement covers the rounding of its products.
      const bool is_term = sum_ && at == sum_->term && op.kind == OpKind::Mul;
      read_.push_back(op.kind == OpKind::Read && !is_total ? find(open, op.access.buffer)
                                                           : nullptr);
      units_.push_back(op.type == kType && !is_term ? variation.latitude_.units_off(op) : 0);
      if (units_.back() != 0 && op.kind != OpKind::Mul && leaves_exact(functions++))
        units_.back() = 0;
    }
  }

  bool watches(int op) const { return read_[op] != nullptr || units_[op] != 0; }

  void before_read(int op, const Places& places, int count) {
    for (int lane = 0; read_[op] != nullptr && lane < count; ++lane) {
      if (places[lane] >= 0 && read_[op]->close(places[lane])) variation_->notes_.compounded = true;
    }
  }

  void after_step(int op, const interpreter::Step& step, int count) {
    if (units_[op] == 0) return;
    variation_->notes_.compounded = true;
    const int units = units_[op] * (variation_->reach_ == Reach::Worst ? kWorstFactor : 1);
    if (step.kind == OpKind::Mul) {
      displace_products(step, count, units);
    } else {
      displace_functions(step, count, units);
    }
  }

  void before_write(const interpreter::Batch& batch) {
    if (target_ == nullptr) return;
    for (int lane = 0; lane < (batch.folded ? 1 : batch.instances); ++lane) {
      const std::int64_t element = batch.targets[lane];
      const auto holds = [&](const Outcome& outcome) {
        return (batch.values[outcome.op].i32[lane] != 0) == outcome.value;
      };
      if (element < 0) continue;
      if (!sum_) {
        target_->forget(element);
      } else if (std::ranges::all_of(sum_->chosen_if, holds)) {
        const std::size_t terms = batch.folded ? batch.instances : 1;
        target_->add(element, as<T>(&batch.values[sum_->total])[lane],
                     {as<T>(&batch.values[sum_->term]) + lane, terms}, sign_);
      }
    }
  }

 private:
  static constexpr Type kType = std::is_same_v<T, float> ? Type::F32 : Type::F64;

  using Bits = std::conditional_t<kType == Type::F32, std::int32_t, std::int64_t>;

  /// What follows a function may be defined only at its exact value, as a power of a negative base
  /// is. So for any two functions, one of the last variations moves the second and not the first.
  bool leaves_exact(int function) const {
    const int bit = variation_->pattern_ - kUniformPattern - 1;
    return bit >= 0 && ((function >> bit & 1) != 0) == variation_->mirrored_;
  }

  void displace_products(const interpreter::Step& step, int count, int units) {
    const T least = static_cast<T>(units) * std::numeric_limits<T>::denorm_min();
    T* values = as<T>(step.result);
    std::uint64_t bits = 0;
    for (int lane = 0; lane < count; ++lane, bits >>= 1) {
      if (lane % 64 == 0) bits = variation_->random();
      const int direction = variation_->direction(bits);
      T& value = values[lane];
      if (std::isfinite(value) && std::abs(value) > least) {
        const T moved = std::bit_cast<T>(std::bit_cast<Bits>(value) + Bits{direction} * units);
        if (std::isfinite(moved)) value = moved;
      } else if (std::isinf(value) && std::isfinite(as<T>(step.operands[0])[lane]) &&
                 std::isfinite(as<T>(step.operands[1])[lane])) {
        variation_->notes_.overflowed = true;
        if (direction > 0) value = std::copysign(std::numeric_limits<T>::max(), value);
      }
    }
  }

  /// The distances vary too: two values that always moved alike would hide what their difference
  /// or their comparison may be. A result that a zero or an infinity brings about is exact.
  void displace_functions(const interpreter::Step& step, int count, int units) {
    constexpr auto kInfinite = std::bit_cast<Bits>(std::numeric_limits<T>::infinity());
    const auto is_ordinary = [](T x) { return std::isfinite(x) && x != 0; };
    const int pattern = variation_->pattern_;
    for (int lane = 0; lane < count; ++lane) {
      const T operand = as<T>(step.operands[0])[lane];
      T& value = as<T>(step.result)[lane];
      if (std::isnan(value) || !(is_ordinary(value) || is_ordinary(operand))) continue;
      // Equal operands have equal errors, which add up in a sum far faster than random ones.
      const std::uint64_t bits = pattern % 2 == 0
                                     ? variation_->random()
                                     : scrambled(scrambled(std::bit_cast<Bits>(operand)) + pattern);
      int spared = static_cast<int>((bits >> 1) % (units - 1));
      if (pattern < kSweepPatterns) spared = pattern * units / kSweepPatterns;
      if (pattern == kUniformPattern) spared = 0;
      const Bits moved = std::bit_cast<Bits>(std::abs(value)) +
                         Bits{variation_->direction(bits)} * (units - spared);
      value = std::copysign(std::bit_cast<T>(std::clamp<Bits>(moved, 0, kInfinite)), value);
    }
  }

  static Sums<T>* find(Open& open, int buffer) {
    const auto found = open.find(buffer);
    return found == open.end() ? nullptr : &found->second;
  }

  Variation* variation_;
  Sums<T>* target_;
  std::optional<RunningSum> sum_;
  T sign_ = 1;
  std::vector<Sums<T>*> read_;  ///< By operation, like `units_`.
  std::vector<int> units_;
};

Variation::Variation(Latitude latitude, Reach reach, int number)
    : latitude_(std::move(latitude)),
      reach_(reach),
      pattern_(number % kPatterns),
      mirrored_(number >= kPatterns),
      state_(pattern_ + (reach == Reach::Worst ? kPatterns : 0)) {}

std::uint64_t Variation::random() { return scrambled(state_ += 0x9e3779b97f4a7c15); }

int Variation::direction(std::uint64_t bits) const {
  return (pattern_ == kUniformPattern || (bits & 1) != 0) == mirrored_ ? -1 : 1;
}

void Variation::evaluate(const Kernel& kernel, std::span<const TensorView> buffers,
                         const std::function<void()>& poll) {
  /// A statement may compute in both types.
  class Both : public interpreter::Watcher {
   public:
    Both(Displacer<float> narrow, Displacer<double> wide)
        : narrow_(std::move(narrow)), wide_(std::move(wide)) {}
    bool watches(int op) const override { return narrow_.watches(op) || wide_.watches(op); }
    void before_read(int op, const Places& places, int count) override {
      narrow_.before_read(op, places, count);
      wide_.before_read(op, places, count);
    }
    void after_step(int op, const interpreter::Step& step, int count) override {
      narrow_.after_step(op, step, count);
      wide_.after_step(op, step, count);
    }
    void before_write(const interpreter::Batch& batch) override {
      narrow_.before_write(batch);
      wide_.before_write(batch);
    }

   private:
    Displacer<float> narrow_;
    Displacer<double> wide_;
  };

  Displacer<float>::Open narrow;
  Displacer<double>::Open wide;
  for (const Statement& statement : kernel.statements) {
    if (!latitude_.frees_sum(kernel, statement)) continue;
    const int buffer = statement.target.buffer;
    if (buffers[buffer].type == Type::F32) narrow.try_emplace(buffer, *this, buffers[buffer]);
    if (buffers[buffer].type == Type::F64) wide.try_emplace(buffer, *this, buffers[buffer]);
  }
  std::vector<std::unique_ptr<interpreter::Watcher>> watchers;
  int functions = 0;
  for (const Statement& statement : kernel.statements) {
    watchers.push_back(
        std::make_unique<Both>(Displacer<float>(*this, kernel, statement, narrow, functions),
                               Displacer<double>(*this, kernel, statement, wide, functions)));
  }
  interpreter::evaluate_watched(kernel, buffers, watchers, poll);
  for (auto& [buffer, sums] : narrow) sums.close_all();
  for (auto& [buffer, sums] : wide) sums.close_all();
}

}  // namespace synapse::ir
