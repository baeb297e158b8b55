#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "compiler/frontend/tensor/operations.h"
#include "compiler/ir/isl/affine.h"
#include "support/error.h"

// Convolutions and pools.
namespace synapse::tensor {
namespace {

std::vector<Slide> slides_of(const Window& window) {
  std::vector<Slide> slides;
  for (int at : {0, 1}) {
    slides.push_back(
        {window.stride[at], window.dilation[at], window.padding[at], window.padding[at]});
  }
  return slides;
}

bool pads(const std::vector<Slide>& slides) {
  return std::ranges::any_of(slides, [](const Slide& own) { return own.before || own.after; });
}

Tensor pool(ir::OpKind kind, const Tensor& images, Window::Pair size, const Window& window,
            std::string name) {
  const Tensor all = windows(images, {poly::constant(size[0]), poly::constant(size[1])},
                             slides_of(window), identity(kind, images->type));
  return reduce_last(kind, all, 2, std::move(name),
                     images->rank() == 4 ? std::vector<std::string>{"n", "c", "y", "x", "r", "s"}
                                         : std::vector<std::string>{});
}

/// The loops of one product, in the order in which they are added.
struct ProductLoops {
  Shape shape;
  std::vector<std::string> names;

  Subscript add(std::string name, const Size& size) {
    names.push_back(std::move(name));
    shape.push_back(size);
    return {{{static_cast<int>(shape.size()) - 1, 1}}};
  }

  /// The letters name the last of the sizes.
  std::vector<Subscript> add(std::string_view letters, std::span<const Size> sizes) {
    std::vector<Subscript> added;
    for (const Size& size : sizes)
      added.push_back(add({letters[letters.size() - sizes.size() + added.size()]}, size));
    return added;
  }
};

void check_convolution(const Tensor& images, const Tensor& weights, int rank, std::int64_t groups) {
  if (rank < 1 || rank > 3) throw UserError("a convolution has 1 to 3 dimensions, not {}", rank);
  if (groups >= 1 && images->rank() == rank + 2 && weights->rank() == rank + 2 &&
      images->type == weights->type &&
      same_size(images->shape[1], weights->shape[1].scale(groups)) &&
      (groups == 1 || poly::constant_value(weights->shape[0]).value_or(1) % groups == 0))
    return;
  const char* kPlaces[] = {"W", "H, W", "D, H, W"};
  const char* kTaps[] = {"S", "R, S", "Q, R, S"};
  throw UserError(
      "conv{}d takes images [N, C, {}] and weights [F, C{}, {}] of one type, not {} and {}", rank,
      kPlaces[rank - 1], groups == 1 ? "" : fmt::format(" / {}", groups), kTaps[rank - 1],
      describe(images), describe(weights));
}

}  // namespace

Tensor windows(const Tensor& images, const Shape& size, const std::vector<Slide>& slides,
               const Tensor& fill) {
  const int count = static_cast<int>(slides.size());
  const int first = images->rank() - count;
  if (first < 0)
    throw UserError("{} has no height and width to slide a window over", describe(images));
  std::vector<std::pair<std::int64_t, std::int64_t>> widths(first);
  for (const Slide& slide : slides) widths.emplace_back(slide.before, slide.after);
  const Tensor padded = pads(slides) ? pad(images, widths, fill) : images;
  Shape shape(images->shape.begin(), images->shape.begin() + first);
  std::vector<Subscript> subscripts = broadcast_subscripts(images, first, first);
  for (int at = 0; at < count; ++at) {
    const auto [stride, dilation, before, after] = slides[at];
    if (stride < 1 || dilation < 1 || poly::constant_value(size.at(at)).value_or(1) < 1)
      throw UserError("a window's size, stride and dilation must be at least 1");
    const Size reach = size[at].add_constant(-1).scale(dilation).add_constant(1);
    const Size slack = padded->shape[first + at].sub(reach);
    if (poly::constant_value(slack).value_or(0) < 0)
      throw UserError("a window of {} does not fit in {}", to_string(reach), describe(padded));
    shape.push_back(slack.scale_down(stride).floor().add_constant(1));
    subscripts.push_back({{{first + at, stride}, {first + count + at, dilation}}});
  }
  shape.insert(shape.end(), size.begin(), size.end());
  return view(padded, shape, subscripts);
}

Tensor convolve(const Tensor& images, const Tensor& weights, const std::vector<Slide>& slides,
                std::int64_t groups, bool channels_last) {
  const int rank = static_cast<int>(slides.size());
  check_convolution(images, weights, rank, groups);
  const Shape& w = weights->shape;
  // Padding that needs a select would keep the product from the dataflows.
  const bool needs_copy =
      pads(slides) && images->kind != TensorNode::Kind::Pad && !is_buffer(images);
  const Tensor all = windows(needs_copy ? store(images, "operand") : computed_once(images),
                             {w.begin() + 2, w.end()}, slides, scalar(0L, images->type));
  const Size filters = w[0].scale_down(groups);

  ProductLoops loops;
  const Subscript image = loops.add("n", all->shape[0]);
  std::vector<Subscript> places;
  const auto add_places = [&] {
    places = loops.add("zyx", std::span(all->shape).subspan(2, rank));
  };
  if (channels_last) add_places();
  const Subscript group = groups > 1 ? loops.add("g", poly::constant(groups)) : Subscript{};
  Subscript filter = loops.add("f", filters);
  if (!channels_last) add_places();
  Subscript channel = channels_last ? Subscript{} : loops.add("c", w[1]);
  const std::vector<Subscript> taps = loops.add("qrs", std::span(w).subspan(2));
  if (channels_last) channel = loops.add("c", w[1]);

  const auto in_group = [&](Subscript own, const Size& size) {
    if (groups == 1) return own;
    const std::optional<std::int64_t> members = poly::constant_value(size);
    if (!members)
      throw UserError("groups need a fixed number of channels, not {}", to_string(size));
    own.terms.emplace_back(group.terms[0].first, *members);
    return own;
  };
  std::vector<Subscript> left{image, in_group(channel, w[1])};
  std::vector<Subscript> right{in_group(filter, filters), channel};
  left.insert(left.end(), places.begin(), places.end());
  left.insert(left.end(), taps.begin(), taps.end());
  right.insert(right.end(), taps.begin(), taps.end());
  const Tensor products =
      elementwise(ir::OpKind::Mul,
                  {view(all, loops.shape, left), view(computed_once(weights), loops.shape, right)});
  Tensor sums =
      reduce_last(ir::OpKind::Add, products, rank + 1, fmt::format("conv{}d", rank), loops.names);

  const int channels = channels_last ? rank + 1 : 1;
  if (groups > 1) {
    std::vector<std::optional<Size>> merged(sums->shape.begin(), sums->shape.end());
    merged.erase(merged.begin() + channels);
    merged[channels] = w[0];
    sums = reshape(sums, merged);
  }
  std::vector<int> axes(rank + 2);
  std::iota(axes.begin(), axes.end(), 0);
  std::rotate(axes.begin() + 1, axes.begin() + channels, axes.begin() + channels + 1);
  return permute(sums, axes);
}

Tensor conv2d(const Tensor& images, const Tensor& weights, const Window& window) {
  return convolve(images, weights, slides_of(window));
}

Tensor max_pool2d(const Tensor& images, Window::Pair size, const Window& window) {
  return pool(ir::OpKind::Max, images, size, window, "max_pool2d");
}

Tensor avg_pool2d(const Tensor& images, Window::Pair size, const Window& window) {
  if (!is_float(images->type))
    throw UserError("avg_pool2d needs floats, not {}: convert it with astype()", describe(images));
  return elementwise(ir::OpKind::Div, {pool(ir::OpKind::Add, images, size, window, "avg_pool2d"),
                                       scalar(size[0] * size[1], images->type)});
}

}  // namespace synapse::tensor
