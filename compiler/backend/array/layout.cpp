#include "compiler/backend/array/layout.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>
#include <optional>
#include <set>

#include "compiler/backend/array/conflicts.h"

namespace synapse::codegen {
namespace {

constexpr double kImpossible = std::numeric_limits<double>::infinity();
/// A stall always costs its cycle, whereas a slow transfer is often hidden.
constexpr double kDmaWeight = 0.3;
constexpr std::int64_t kMostPadding = 32;

/// Row-major, except that `innermost` comes last and is padded to `pitch`.
Layout arrange(const ir::Shape& size, int innermost, std::int64_t pitch) {
  Layout layout{.pitches = std::vector<std::int64_t>(size.size(), 1), .words = pitch};
  for (int dim = static_cast<int>(size.size()) - 1; dim >= 0; --dim) {
    if (dim == innermost) continue;
    layout.pitches[dim] = layout.words;
    layout.words *= size[dim];
  }
  return layout;
}

Layout dense(const ir::Shape& size) {
  return arrange(size, static_cast<int>(size.size()) - 1, size.empty() ? 1 : size.back());
}

/// The dense layout comes first, and small paddings before large ones.
std::vector<Layout> arrangements(const Buffer& buffer, std::int64_t banks) {
  std::vector<Layout> result = {dense(buffer.size)};
  const auto wide = std::ranges::count_if(buffer.size, [](std::int64_t size) { return size > 1; });
  if (buffer.indexed || wide < 2) return result;
  for (int dim = static_cast<int>(buffer.size.size()) - 1; dim >= 0; --dim) {
    if (buffer.size[dim] == 1) continue;
    std::set<std::int64_t> pitches;
    for (std::int64_t multiple = 1; multiple <= banks; multiple *= 2) {
      for (int extra = 0; extra < 4; ++extra)
        pitches.insert(ceil_div(buffer.size[dim], multiple) * multiple + extra);
    }
    // Unrolled loops and stencils read several rows at once, each a little ahead of the next.
    for (std::int64_t extra = 4; extra < std::min(banks, kMostPadding); ++extra)
      pitches.insert(buffer.size[dim] + extra);
    for (std::int64_t pitch : pitches) result.push_back(arrange(buffer.size, dim, pitch));
  }
  return result;
}

/// Row-major with every remainder of the last two pitches, for streams in several planes at once.
std::vector<Layout> with_padded_planes(const Buffer& buffer, std::int64_t banks) {
  constexpr std::int64_t kMostBanks = 32;
  const std::size_t rank = buffer.size.size();
  std::vector<Layout> result;
  if (buffer.indexed || rank < 3 || banks > kMostBanks || std::ssize(buffer.streams) <= banks / 4)
    return result;
  for (std::int64_t choice = 0; choice < banks * banks; ++choice) {
    Layout& layout =
        result.emplace_back(Layout{.pitches = std::vector<std::int64_t>(rank), .words = 1});
    std::int64_t padding = choice;
    for (std::size_t dim = rank; dim-- > 0; padding /= banks) {
      layout.pitches[dim] = layout.words;
      layout.words = layout.words * buffer.size[dim] + padding % banks;
    }
  }
  return result;
}

Layout interleave(Layout layout) {
  layout.interleaved = true;
  for (std::int64_t& pitch : layout.pitches) pitch *= 2;
  return layout;
}

double beat_words(const Buffer& buffer, const Layout& layout, const arch::Architecture& arch) {
  std::int64_t step = 1;
  for (std::size_t dim = 0; dim < buffer.size.size(); ++dim) {
    if (buffer.tensor.shape[dim] > 1) step = layout.pitches[dim];
  }
  const std::int64_t banks = std::int64_t{1} << layout.banks.log2_size;
  return static_cast<double>(
      std::min<std::int64_t>(arch.dma_lanes(), banks / std::gcd(step, banks)));
}

/// The cycles by which the banks slow the buffer's transfers below main memory's rate.
double dma_delay(const Buffer& buffer, const Layout& layout, const arch::Architecture& arch) {
  const double width = beat_words(buffer, layout, arch);
  const tilearray::Tensor& tensor = buffer.tensor;
  const double moves = tensor.bundling && !has_whole_words(tensor) ? tensor.bundling->parts : 1;
  const double bytes = byte_size(buffer.element);
  const double per_word = std::max(0.0, moves / width - bytes / arch.main_memory().bytes_per_cycle);
  return per_word * buffer.traffic();
}

/// Whether the DMA moves one copy through the ports with which the array uses the other.
bool shares_ports(const Blocks& blocks, const Buffer& buffer, const arch::Architecture& arch) {
  using tilearray::Node;
  return arch.pipeline().scratchpad && std::ranges::any_of(buffer.streams, [&](StreamRef ref) {
           const Node& node = blocks.node(ref);
           const bool writes = node.kind == Node::Kind::Store;
           const bool reads = !writes || node.update != Node::Update::Overwrite;
           return (reads && buffer.stored) || (writes && buffer.loaded);
         });
}

struct Choice {
  Layout layout;
  double cost = kImpossible;
};

/// The best layout for each size of bank group, by its log2.
std::vector<Choice> choices(const Blocks& blocks, const Buffer& buffer, bool doubled,
                            const arch::Architecture& arch) {
  const ConflictSample sample(blocks, buffer);
  const bool is_doubled = doubled && buffer.streams_in_blocks();
  const bool is_shared = is_doubled && shares_ports(blocks, buffer, arch);
  std::vector<Choice> result;
  for (int log2 = 0; 1 << log2 <= arch.banks(); ++log2) {
    Choice& best = result.emplace_back();
    std::vector<Layout> layouts = arrangements(buffer, 1 << log2);
    // An index counts in words, so it cannot skip the other copy.
    if (is_shared && !buffer.indexed && log2 > 0) {
      std::ranges::transform(arrangements(buffer, 1 << (log2 - 1)), std::back_inserter(layouts),
                             interleave);
    }
    const auto weigh = [&](Layout layout) {
      layout.banks = {.log2_size = log2, .element = buffer.element};
      layout.doubled = is_doubled;
      if (layout.words * (layout.doubled ? 2 : 1) > std::int64_t{arch.bank_rows()}
                                                        << layout.banks.row_shift())
        return;
      double cost = kDmaWeight * dma_delay(buffer, layout, arch);
      // At worst, each beat stalls the array.
      if (is_shared && !layout.interleaved)
        cost += buffer.traffic() / beat_words(buffer, layout, arch);
      if (cost < best.cost) cost += sample.stalls(layout, best.cost - cost);
      if (cost < best.cost) best = {layout, cost};
    };
    std::ranges::for_each(layouts, weigh);
    if (best.cost > 0 && !is_shared)
      std::ranges::for_each(with_padded_planes(buffer, 1 << log2), weigh);
    if (best.cost == 0) break;
  }
  return result;
}

/// The layouts of the first buffers.
struct Partial {
  double cost = kImpossible;
  std::vector<Layout> layouts;
};

/// Shares the banks out at the least total cost: a knapsack over the buffers.
Partial in_separate_banks(const Blocks& blocks, std::span<const Buffer> buffers, bool doubled,
                          const arch::Architecture& arch) {
  std::vector<Partial> by_banks_used(arch.banks() + 1);
  by_banks_used[0].cost = 0;
  for (const Buffer& buffer : buffers) {
    std::vector<Partial> next(by_banks_used.size());
    for (Choice& choice : choices(blocks, buffer, doubled, arch)) {
      const int size = 1 << choice.layout.banks.log2_size;
      for (int used = 0; used + size <= arch.banks(); ++used) {
        const double cost = by_banks_used[used].cost + choice.cost;
        if (cost >= next[used + size].cost) continue;
        choice.layout.banks.first = used;
        next[used + size] = {cost, by_banks_used[used].layouts};
        next[used + size].layouts.push_back(choice.layout);
      }
    }
    by_banks_used = std::move(next);
  }
  return std::ranges::min(by_banks_used, {}, &Partial::cost);
}

/// About how often in a step the two buffers would want the same port, were they in the same banks.
double meetings(const Blocks& blocks, const Buffer& a, const Buffer& b) {
  constexpr double kWindowShare = 0.2;
  const auto share = [&](StreamRef ref) {
    return blocks.node(ref).stream.window == tilearray::Stream::Window::All ? 1 : kWindowShare;
  };
  double sum = 0;
  for (StreamRef first : a.streams) {
    for (StreamRef second : b.streams)
      sum += first.launch == second.launch ? share(first) * share(second) : 0;
  }
  return sum;
}

std::vector<std::size_t> largest_first(std::span<const Buffer> buffers) {
  std::vector<std::size_t> order(buffers.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::size_t at) { return ir::element_count(buffers[at].size); });
  return order;
}

std::int64_t rows_to_end(const Layout& layout) {
  return ceil_div(layout.base + layout.words * (layout.doubled ? 2 : 1),
                  std::int64_t{1} << layout.banks.row_shift());
}

/// A place in the rows that the buffers so far leave free, beside those that it meets least.
std::optional<Layout> as_guest(const Blocks& blocks, std::span<const Buffer> buffers,
                               const std::vector<Layout>& placed, bool doubled,
                               const arch::Architecture& arch) {
  const Buffer& guest = buffers[placed.size()];
  const std::vector<Choice> own = choices(blocks, guest, doubled, arch);
  std::optional<Layout> best;
  double fewest = kImpossible;
  for (const Layout& host : placed) {
    const Choice& choice = own[std::min<std::size_t>(host.banks.log2_size, own.size() - 1)];
    Layout layout = choice.layout;
    layout.banks.first = host.banks.first;
    double met = 0;
    for (std::size_t other = 0; other < placed.size(); ++other) {
      if (placed[other].banks.first != host.banks.first) continue;
      met += meetings(blocks, guest, buffers[other]);
      layout.base = std::max(layout.base, rows_to_end(placed[other]) << layout.banks.row_shift());
    }
    if (choice.cost == kImpossible || rows_to_end(layout) > arch.bank_rows() || met >= fewest)
      continue;
    fewest = met;
    best = layout;
  }
  return best;
}

/// About the stalls that two buffers would cause each other in one group of that many banks.
double stalls_together(const Blocks& blocks, const Buffer& a, const Buffer& b, int banks) {
  double stalls = 0;
  for (int at = 0; at < std::ssize(blocks.launches); ++at) {
    const LaunchShape& launch = blocks.launches[at];
    const int ii = launch.mapped->mapping.ii;
    for (const bool writes : {false, true}) {
      const auto uses_port = [&](StreamRef ref) {
        const tilearray::Node& node = blocks.node(ref);
        const bool stores = node.kind == tilearray::Node::Kind::Store;
        return ref.launch == at &&
               (stores == writes || node.update != tilearray::Node::Update::Overwrite);
      };
      const auto pairs = static_cast<double>(std::ranges::count_if(a.streams, uses_port) *
                                             std::ranges::count_if(b.streams, uses_port));
      stalls += static_cast<double>(launch.most_iterations() * ii) *
                std::min(1.0, pairs / (ii * ii * banks));
    }
  }
  return std::accumulate(blocks.counts.begin(), blocks.counts.end(), stalls, std::multiplies());
}

/// Fused nests have more buffers than the banks can keep apart, but each launch uses only a few.
/// So the banks form equal groups, and buffers that seldom meet lie one behind the other.
Partial in_shared_groups(const Blocks& blocks, std::span<const Buffer> buffers, bool doubled,
                         const arch::Architecture& arch) {
  constexpr int kMostGroups = 8;
  std::vector<std::vector<Choice>> own;
  for (const Buffer& buffer : buffers) own.push_back(choices(blocks, buffer, doubled, arch));
  const std::vector<std::size_t> order = largest_first(buffers);
  Partial best;
  for (int groups = 1; groups <= std::min(kMostGroups, arch.banks()); groups *= 2) {
    const int size = arch.banks() / groups;
    const int log2 = std::countr_zero(static_cast<unsigned>(size));
    Partial all{0, std::vector<Layout>(buffers.size())};
    std::vector<std::vector<std::size_t>> members(groups);
    for (std::size_t at : order) {
      Choice placed;
      for (int group = 0; group < groups; ++group) {
        Choice choice = own[at][std::min<std::size_t>(log2, own[at].size() - 1)];
        // What has no conflict in a few banks has none in more.
        choice.layout.banks.log2_size = log2;
        choice.layout.banks.first = group * size;
        for (std::size_t other : members[group]) {
          choice.cost += stalls_together(blocks, buffers[at], buffers[other], size);
          choice.layout.base = rows_to_end(all.layouts[other]) << choice.layout.banks.row_shift();
        }
        if (choice.cost < placed.cost && rows_to_end(choice.layout) <= arch.bank_rows())
          placed = choice;
      }
      all.cost += placed.cost;
      if (all.cost >= best.cost) break;
      all.layouts[at] = placed.layout;
      members[placed.layout.banks.first / size].push_back(at);
    }
    if (all.cost < best.cost) best = std::move(all);
  }
  return best;
}

/// The largest buffers get banks of their own, and as few as possible of the others move in with
/// them.
std::optional<std::vector<Layout>> in_bank_groups(const Blocks& blocks,
                                                  std::span<const Buffer> buffers, bool doubled,
                                                  const arch::Architecture& arch) {
  constexpr std::size_t kMostGuests = 3;
  Partial whole = in_separate_banks(blocks, buffers, doubled, arch);
  if (whole.cost > 0 && blocks.launches.size() > 1)
    whole = std::ranges::min(whole, in_shared_groups(blocks, buffers, doubled, arch), {},
                             &Partial::cost);
  if (whole.cost < kImpossible) return whole.layouts;
  const std::vector<std::size_t> order = largest_first(buffers);
  std::vector<Buffer> sorted;
  sorted.reserve(order.size());
  for (std::size_t at : order) sorted.push_back(buffers[at]);
  for (std::size_t guests = 1; guests <= kMostGuests && guests + 1 < sorted.size(); ++guests) {
    auto [cost, placed] =
        in_separate_banks(blocks, std::span(sorted).first(sorted.size() - guests), doubled, arch);
    if (cost == kImpossible) continue;
    while (placed.size() < sorted.size()) {
      const std::optional<Layout> guest = as_guest(blocks, sorted, placed, doubled, arch);
      if (!guest) return std::nullopt;
      placed.push_back(*guest);
    }
    std::vector<Layout> layouts(order.size());
    for (std::size_t at = 0; at < order.size(); ++at) layouts[order[at]] = placed[at];
    return layouts;
  }
  return std::nullopt;
}

/// One after the other over all banks. Returns the words that they take.
std::int64_t stack(std::span<const Buffer> buffers, bool doubled, const arch::Architecture& arch,
                   std::vector<Layout>& layouts) {
  layouts.clear();
  std::int64_t used = 0;
  for (const Buffer& buffer : buffers) {
    Layout& layout = layouts.emplace_back(dense(buffer.size));
    layout.banks.log2_size = std::countr_zero(static_cast<unsigned>(arch.banks()));
    layout.doubled = doubled && buffer.streams_in_blocks();
    layout.banks.element = buffer.element;
    // Narrow elements fill whole rows before they fill any word.
    const std::int64_t parts = parts_in_word(buffer.element);
    const std::int64_t grain = parts == 1 ? 1 : arch.banks();
    used = ceil_div(used, grain) * grain;
    layout.base = used * parts;
    used += ceil_div(layout.words * (layout.doubled ? 2 : 1), grain * parts) * grain;
  }
  return used;
}

}  // namespace

OrRefusal<std::vector<Layout>> try_lay_out(const Blocks& blocks, std::span<const Buffer> buffers,
                                           const arch::Architecture& arch) {
  const std::int64_t capacity = std::int64_t{arch.banks()} * arch.bank_rows();
  std::vector<Layout> stacked;
  std::int64_t needed = 0;
  for (bool doubled : {true, false}) {
    needed = stack(buffers, doubled, arch, stacked);
    if (needed <= capacity) return in_bank_groups(blocks, buffers, doubled, arch).value_or(stacked);
  }
  const Buffer& largest = *std::ranges::max_element(
      buffers, {}, [](const Buffer& buffer) { return ir::element_count(buffer.size); });
  return refuse(
      "the scratchpad is too small for {}: a block takes {} words, {} of them for {}{}, and it has "
      "{}. "
      "Set scratchpad.capacity_kib to {} or more",
      blocks.launches[0].program().name, needed,
      ceil_div(ir::element_count(largest.size), parts_in_word(largest.element)),
      largest.tensor.name, largest.indexed ? " (all that a computed index may reach)" : "",
      capacity, ceil_div(ceil_div(needed, arch.banks()) * arch.banks(), 256));
}

}  // namespace synapse::codegen
