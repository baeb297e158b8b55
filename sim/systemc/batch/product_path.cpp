#include "sim/systemc/batch/product_path.h"

#include <algorithm>
#include <optional>

#include "sim/systemc/array/stream_spans.h"
#include "sim/systemc/batch/kernels.h"
#include "sim/systemc/batch/matrix.h"

namespace synapse::sim::model {
namespace {

constexpr std::uint64_t kLongestPeriod = 1 << 16;

/// The streams of one matrix, which differ only in their first addresses.
struct Side {
  int leader = 0;
  Footprint footprint;
  int log2_step = 0;        ///< Between the addresses that it uses. The next two count those.
  std::int32_t stride = 0;  ///< From one iteration to the next.
  /// From one stream to the next in a line of them, and from one line to the next.
  std::array<std::int32_t, 2> spacings{};
  const Excerpt* excerpt = nullptr;
  std::optional<SpanCursor> cursor;
  std::vector<StreamSpan> spans;  ///< The leader's, in the present period.

  std::uint32_t* at(const StreamSpan& span) const { return excerpt->at(span.stripe.address); }
  /// Whether one span has the period's first iterations.
  bool covers(std::uint32_t iterations) const {
    return !spans.empty() && spans[0].first == 0 && spans[0].stripe.count >= iterations;
  }
};

class ProductRun {
 public:
  ProductRun(ProductPlan& plan, const ArrayProgram& program, const Launch& launch,
             const LaunchAccesses& accesses)
      : plan_(plan),
        form_(plan.form),
        streams_(program.streams),
        launch_(launch),
        accesses_(accesses) {}

  bool starts_alike(const ConfigurationMemory& configuration) {
    const auto value = [&](const CircuitNode& node) {
      return constant_value(node, configuration, launch_.cleared);
    };
    initial_ = value(form_.initials[0]);
    return std::ranges::count(form_.initials, initial_, value) == std::ssize(form_.initials);
  }

  bool fits(const BankLayout& layout) {
    const LoopNest nest(launch_);
    std::uint64_t period = 1;
    for (int level = 0; level + 1 < form_.threshold; ++level)
      period = capped_product(period, std::max(1, launch_.extents[level]));
    if (nest.sloped() || period < std::uint64_t{1} * form_.least_period || period > kLongestPeriod)
      return false;
    period_ = period;
    inner_ = nest.inner_level();
    const auto whole = [](int stream) { return ProductForm::Sample{stream}; };
    const std::size_t terms = form_.right.size() / form_.stores.size();
    if (!measure(left_, form_.left, whole, form_.left.size(), layout) ||
        !measure(right_, form_.right, std::identity(), terms, layout) ||
        !measure(result_, form_.stores, whole, form_.stores.size(), layout) ||
        result_.footprint.group.element != arch::Element::Word || !adds_as_tiles_do())
      return false;
    is_along_columns_ =
        form_.stores.size() > 1 && result_.spacings[0] == 1 && right_.spacings[1] == 1;
    return is_along_columns_ || (form_.holds_factor ? result_.stride == 1
                                                    : std::abs(result_.stride) == 1 &&
                                                          left_.spacings[0] == result_.stride);
  }

  bool run(Scratchpad& scratchpad, RunContext& context) {
    const LevelValues bounds = counter_bounds(launch_);
    const std::array sides = {&left_, &right_, &result_};
    for (std::size_t at = 0; at < sides.size(); ++at) {
      Side& side = *sides[at];
      plan_.excerpts[at].fill(scratchpad, side.footprint, side.log2_step);
      side.excerpt = &plan_.excerpts[at];
      const Stream& leader = streams_[side.leader];
      side.cursor.emplace(leader, launch_, bounds, -leader.descriptor.stage).join_rows();
    }
    for (std::uint64_t done = 0; done < accesses_.cost.iterations; done += period_) {
      for (Side* side : sides) {
        side->spans.clear();
        side->cursor->take(period_, [&](const StreamSpan& span) { side->spans.push_back(span); });
      }
      if (!result_.spans.empty() && !(form_.holds_factor ? stream_rows() : drain_rows()))
        return false;
      context.spend(period_ * form_.stores.size());
    }
    plan_.excerpts.back().write_back(scratchpad);
    return true;
  }

 private:
  bool adds_as_tiles_do() const {
    const Update update = streams_[result_.leader].update;
    return update == Update::Overwrite || (update == Update::AddFloat) == adds_floats(form_.opcode);
  }

  /// The members are in lines of `line`.
  template <typename Member, typename Sample>
  bool measure(Side& side, const std::vector<Member>& members, Sample sample_of, std::size_t line,
               const BankLayout& layout) const {
    side.leader = sample_of(members[0]).stream;
    side.stride = streams_[side.leader].descriptor.address.strides[inner_];
    side.footprint = accesses_.footprints[side.leader];
    const auto offset = [&](std::size_t at) {
      const auto [stream, position] = sample_of(members[at]);
      return launch_.start_value(streams_[stream].descriptor.address) + position * side.stride;
    };
    const std::uint32_t first = offset(0);
    if (line > 1) side.spacings[0] = as_signed(offset(1) - first);
    if (line < members.size()) side.spacings[1] = as_signed(offset(line) - first);
    const int kin = accesses_.traffic[side.leader].kin;
    for (std::size_t start = 0; start < members.size(); start += line) {
      std::uint32_t expected = first + start / line * side.spacings[1];
      for (std::size_t at = start; at < start + line; ++at, expected += side.spacings[0]) {
        const int stream = sample_of(members[at]).stream;
        const Footprint& own = accesses_.footprints[stream];
        if (accesses_.traffic[stream].kin != kin || offset(at) != expected || own.first > own.last)
          return false;
        side.footprint.first = std::min(side.footprint.first, own.first);
        side.footprint.last = std::max(side.footprint.last, own.last);
      }
    }
    const auto is_even = [](std::int32_t step) { return step % 2 == 0; };
    if (std::ranges::all_of(streams_[side.leader].descriptor.address.strides, is_even) &&
        std::ranges::all_of(side.spacings, is_even)) {
      side.log2_step = 1;
      for (std::int32_t* step : {&side.stride, &side.spacings[0], &side.spacings[1]}) *step /= 2;
    }
    // A stream that the launch's end cuts short would walk on past its footprint.
    return streams_[side.leader].descriptor.stage <= launch_.drain &&
           side.footprint.last_row() < layout.rows() &&
           Mirror::pays(side.footprint, accesses_.traffic[side.leader].accesses * members.size());
  }

  bool stream_rows() {
    if (!right_.covers(form_.last_position + 1)) return false;
    const Matrix<const std::uint32_t> right{
        right_.at(right_.spans[0]) + std::ptrdiff_t{form_.right[0].position} * right_.stride,
        right_.spacings[0], right_.spacings[1]};
    const Matrix<const std::uint32_t> left =
        left_.covers(period_) && (is_along_columns_ || left_.stride == 1)
            ? Matrix<const std::uint32_t>{left_.at(left_.spans[0]), left_.stride, left_.spacings[0]}
            : packed_left();
    for (const StreamSpan& span : result_.spans)
      store(span, left.from_row(span.first), right, form_.left.size());
    return true;
  }

  /// With zeros where the loads are out of range, and each term's rows side by side.
  Matrix<const std::uint32_t> packed_left() {
    const std::ptrdiff_t pitch = period_ + kMostLanes;
    plan_.packed.assign(form_.left.size() * pitch, 0);
    for (const StreamSpan& span : left_.spans) {
      copy_columns({&plan_.packed[span.first], 1, pitch},
                   {left_.at(span), left_.stride, left_.spacings[0]}, span.stripe.count,
                   form_.left.size());
    }
    return {plan_.packed.data(), 1, pitch};
  }

  bool drain_rows() {
    const std::uint32_t first = period_ - form_.left.size();
    if (!left_.covers(period_) || !right_.covers(period_) || result_.spans[0].first < first)
      return false;
    const Matrix<const std::uint32_t> left{left_.at(left_.spans[0]), left_.spacings[0],
                                           left_.stride};
    const Matrix<const std::uint32_t> right{right_.at(right_.spans[0]), right_.stride,
                                            right_.spacings[1]};
    for (const StreamSpan& span : result_.spans)
      store(span, left.from_row(span.first - first), right, period_);
    return true;
  }

  void store(const StreamSpan& span, Matrix<const std::uint32_t> left,
             Matrix<const std::uint32_t> right, std::size_t terms) const {
    Product product{.opcode = form_.opcode,
                    .initial = initial_,
                    .update = span.update,
                    .rows = static_cast<int>(span.stripe.count),
                    .columns = static_cast<int>(form_.stores.size()),
                    .terms = static_cast<int>(terms),
                    .left = left,
                    .right = right,
                    .result = {result_.at(span), result_.stride, result_.spacings[0]}};
    multiply(is_along_columns_ ? product : product.transposed());
  }

  ProductPlan& plan_;
  const ProductForm& form_;
  const std::vector<Stream>& streams_;
  const Launch& launch_;
  const LaunchAccesses& accesses_;
  std::uint32_t initial_ = 0;
  std::uint32_t period_ = 0;
  int inner_ = 0;
  bool is_along_columns_ = false;  ///< The result's neighbouring words.
  Side left_;
  Side right_;
  Side result_;
};

}  // namespace

bool run_products(ProductPlan& plan, const Launch& launch, const LaunchAccesses& accesses,
                  const BatchSurroundings& around) {
  if (plan.has_failed || !accesses.independent) return false;
  Scratchpad scratchpad = around.scratchpad;
  ProductRun run(plan, around.program, launch, accesses);
  if (!run.starts_alike(around.configuration) || !run.fits(scratchpad.layout())) return false;
  plan.has_failed = !run.run(scratchpad, around.context);
  return !plan.has_failed;
}

}  // namespace synapse::sim::model
