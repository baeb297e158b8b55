#include "compiler/backend/array/generate.h"

#include <algorithm>
#include <cmath>

#include "compiler/backend/array/listed.h"
#include "compiler/backend/array/region.h"
#include "compiler/ir/isl/context.h"
#include "support/error.h"

namespace synapse::codegen {
namespace {

/// Unused words before and after each tensor, in which a stray store shows.
constexpr std::int64_t kGap = 8;
/// Addresses stay positive in the sequencer's signed registers, with room for the images.
constexpr std::int64_t kMaxDataWords = (std::int64_t{1} << 31) - (1 << 26);

Value is_sampled(Assembler& out, const Value& index, std::int64_t stride) {
  if (stride == 1) return 1;
  const Value start = out.apply(arch::CommandKind::Div, index, stride) * stride;
  return out.apply(arch::CommandKind::Equal, index - start, stride / 2);
}

bool ends(std::span<const Step> steps, const std::string& index) {
  return std::ranges::any_of(steps, [&](const Step& step) {
    const auto* region = std::get_if<Region>(&step.content);
    return region != nullptr ? std::ranges::count(region->launches, index, &Launch::ended) > 0
                             : ends(std::get<Repeat>(step.content).body, index);
  });
}

OrRefusal<void> emit_steps(ImageWriter& writer, std::span<const Step> steps,
                           const isl::set& context, const Indices& indices) {
  OrRefusal<void> emitted;
  for (const Step& step : steps) {
    if (const auto* region = std::get_if<Region>(&step.content)) {
      emitted = region->is_listed ? try_emit_listed(writer, region->launches[0], context, indices)
                                  : try_emit_region(writer, *region, context, indices);
    } else {
      const auto& repeat = std::get<Repeat>(step.content);
      const isl::set values = repeat.values.intersect(context);
      if (values.is_empty()) continue;
      Assembler& out = writer.assembler();
      if (ends(repeat.body, repeat.index)) writer.exits()[repeat.index] = out.variable(1);
      scan(out, values, context, {&repeat.index, 1}, indices, writer.exits(),
           [&](const Indices& inner) {
             out.when(is_sampled(out, inner.at(repeat.index), repeat.stride),
                      [&] { emitted = emit_steps(writer, repeat.body, values, inner); });
           });
      writer.exits().erase(repeat.index);
    }
    if (!emitted) break;
  }
  return emitted;
}

}  // namespace

arch::Address allocate(std::span<Allocation> allocations) {
  std::int64_t next = kGap;
  for (Allocation& allocation : allocations) {
    double words = allocation.element_bytes() / 4.0;
    for (std::int64_t size : allocation.shape) words *= static_cast<double>(size);
    words = std::ceil(words);
    // The DMA counts such a buffer's addresses in elements, and has 32 bits for them.
    if (const int size = allocation.element_bytes();
        static_cast<double>(next) + words > 0x1p30 * size) {
      throw UserError(
          "{} has elements of {} bytes, so it must end within the first {} GiB of main memory",
          allocation.name, size, 4 * size);
    }
    if (static_cast<double>(next) + words > kMaxDataWords) {
      throw UserError("with {}, the kernel's data exceeds the {} words that main memory can hold",
                      allocation.name, kMaxDataWords);
    }
    allocation.address = static_cast<arch::Address>(next);
    next += static_cast<std::int64_t>(words) + kGap;
  }
  return static_cast<arch::Address>(next);
}

OrRefusal<Generated> try_generate(std::span<const Step> steps,
                                  std::span<const Allocation> allocations, arch::Address address,
                                  const arch::Architecture& arch) {
  ImageWriter writer(arch, allocations, address);
  return emit_steps(writer, steps, isl::set::universe(isl::space::unit(poly::context())), {})
      .and_then([&] { return writer.try_finish(); })
      .map([&](arch::Image image) {
        return Generated{std::move(image), writer.traffic(), writer.launch_commands()};
      });
}

}  // namespace synapse::codegen
