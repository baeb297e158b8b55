#include "compiler/frontend/c/memory.h"

#include <fmt/format.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Operator.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "compiler/frontend/mlir/input/view.h"

namespace synapse::frontend::c {
namespace {

ir::Type bits_of(ir::Type type) { return integer_type(ir::byte_size(type)); }

}  // namespace

std::string Object::type() const {
  return fmt::format("memref<{}{}{}>", fmt::join(layout.shape, "x"),
                     layout.shape.empty() ? "" : "x", ir::name(layout.element));
}

Origins origins_of(const llvm::Value* pointer, const llvm::DataLayout& data) {
  Origins found;
  llvm::SetVector<const llvm::Value*> reached;
  reached.insert(pointer);
  for (std::size_t at = 0; at < reached.size(); ++at) {
    const llvm::Value* value = reached[at];
    if (const auto* step = llvm::dyn_cast<llvm::GEPOperator>(value)) {
      llvm::MapVector<llvm::Value*, llvm::APInt> strides;
      llvm::APInt fixed(data.getIndexSizeInBits(0), 0);
      step->collectOffset(data, fixed.getBitWidth(), strides, fixed);
      found.grain = std::gcd(found.grain, fixed.getSExtValue());
      for (const auto& [count, stride] : strides)
        found.grain = std::gcd(found.grain, stride.getSExtValue());
      reached.insert(step->getPointerOperand());
    } else if (llvm::isa<llvm::PHINode, llvm::SelectInst, llvm::FreezeInst>(value)) {
      for (const llvm::Value* operand : llvm::cast<llvm::User>(value)->operands()) {
        if (operand->getType()->isPointerTy()) reached.insert(operand);
      }
    } else if (!llvm::isa<llvm::UndefValue>(value)) {
      found.bases.insert(llvm::isa<llvm::ConstantPointerNull>(value) ? nullptr : value);
    }
  }
  found.grain = std::max<std::int64_t>(found.grain, 1);
  return found;
}

int Memory::add(Object object) {
  objects_.push_back(std::move(object));
  return static_cast<int>(objects_.size()) - 1;
}

Pointer Memory::start_of(int object) { return {{object}, text_.constant(object)}; }

Named Memory::sum(const std::vector<Step>& steps, std::int64_t grain) {
  // Steps that are no multiples of the grain are added up in bytes, which only a power of two
  // needs.
  const bool is_whole = std::ranges::all_of(
      steps, [&](const Step& step) { return !step.count || step.bytes % grain == 0; });
  if (!is_whole)
    return text_.apply("shrsi", sum(steps, 1),
                       text_.constant(std::countr_zero<std::uint64_t>(grain)));
  std::int64_t fixed = 0;
  Named total = text_.constant(0);
  for (const Step& step : steps) {
    if (step.count)
      total = text_.apply("addi", total,
                          text_.apply("muli", *step.count, text_.constant(step.bytes / grain)));
    if (!step.count) fixed += step.bytes;
  }
  return text_.apply("addi", total, text_.constant(llvm::divideFloorSigned(fixed, grain)));
}

Named Memory::offset(const Pointer& pointer, std::int64_t grain) {
  return sum(pointer.steps, grain);
}

ir::Type Memory::element_under(const Pointer& pointer) const {
  std::optional<ir::Type> least;
  for (const int object : pointer.objects) {
    if (object >= 0 &&
        (!least || ir::byte_size(objects_[object].layout.element) < ir::byte_size(*least)))
      least = objects_[object].layout.element;
  }
  return least.value_or(ir::Type::I8);
}

std::string Memory::identity(const Pointer& pointer) {
  std::string text = pointer.object.name;
  for (const Step& step : pointer.steps)
    text += fmt::format(" {}*{}", step.count.value_or(Named{}).name, step.bytes);
  return text;
}

/// Nothing unless C's types keep each step within one dimension.
std::optional<Names> Memory::subscripts(const Layout& layout, const std::vector<Step>& steps) {
  std::vector<std::vector<Step>> by_dimension(layout.shape.size());
  std::int64_t start = 0;
  bool has_moved = false;
  for (const Step& step : steps) {
    if (!step.count && !has_moved) {
      start += step.bytes;
      continue;
    }
    has_moved = true;
    std::size_t dim = 0;
    while (dim + 1 < layout.shape.size() && step.bytes % layout.pitch(dim) != 0) ++dim;
    const bool stays = dim == 0 || (step.within > 0 && step.within <= layout.pitch(dim - 1));
    if (layout.shape.empty() || !stays) return std::nullopt;
    by_dimension[dim].push_back(step);
  }
  Names found;
  for (std::size_t dim = 0; dim < layout.shape.size(); ++dim) {
    const std::int64_t own =
        dim + 1 < layout.shape.size() ? start / layout.pitch(dim) * layout.pitch(dim) : start;
    by_dimension[dim].push_back({.bytes = own});
    start -= own;
    found.push_back(sum(by_dimension[dim], layout.pitch(dim)));
  }
  return start >= 0 && start < ir::byte_size(layout.element) ? std::optional(found) : std::nullopt;
}

/// As `memref.load` names it.
std::string Memory::element(const Object& object, const std::vector<Step>& steps) {
  const Layout& layout = object.layout;
  std::vector<std::string> indices;
  if (const std::optional<Names> own = subscripts(layout, steps)) {
    for (const Named& subscript : *own) indices.push_back(text_.as_index(subscript));
    return fmt::format("{}[{}] : {}", object.memref, fmt::join(indices, ", "), object.type());
  }
  const std::int64_t count = ir::element_count(layout.shape);
  const std::string flat = Object{"", {layout.element, {count}}}.type();
  const Named view = text_.pure(
      fmt::format("memref.reinterpret_cast {} to offset: [0], sizes: [{}], strides: [1] : {} to {}",
                  object.memref, count, object.type(), flat),
      layout.element);
  return fmt::format("{}[{}] : {}", view.name,
                     text_.as_index(sum(steps, ir::byte_size(layout.element))), flat);
}

/// The bit at which something smaller starts in its element.
Named Memory::shift_in_element(const Object& object, const std::vector<Step>& steps) {
  const int size = ir::byte_size(object.layout.element);
  std::vector<Step> odd = steps;
  std::erase_if(odd, [&](const Step& step) { return step.bytes % size == 0; });
  const Named byte = text_.apply("andi", sum(odd, 1), text_.constant(size - 1));
  return text_.resize(text_.apply("muli", byte, text_.constant(8)), bits_of(object.layout.element),
                      false);
}

Named Memory::read(const Object& object, std::vector<Step> steps, ir::Type type) {
  const ir::Type stored = object.layout.element;
  const int size = ir::byte_size(stored);
  const auto part = [&] {
    const std::string place = element(object, steps);
    Named value = text_.fresh(stored);
    text_.line(fmt::format("{} = memref.load {}", value.name, place));
    return value;
  };
  if (type == stored) return part();
  Named bits = text_.convert("bitcast", part(), bits_of(stored));
  if (ir::byte_size(type) < size)
    bits = text_.apply("shrui", bits, shift_in_element(object, steps));
  bits = text_.resize(bits, bits_of(type), false);
  for (int at = size; at < ir::byte_size(type); at += size) {
    steps.push_back({.bytes = size, .within = ir::byte_size(type)});
    const Named next =
        text_.resize(text_.convert("bitcast", part(), bits_of(stored)), bits.type, false);
    bits = text_.apply("ori", bits, text_.apply("shli", next, text_.constant(8L * at, bits.type)));
  }
  return text_.convert(type == ir::Type::I1 ? "trunci" : "bitcast", bits, type);
}

void Memory::write(const Object& object, std::vector<Step> steps, const Named& value) {
  const ir::Type stored = object.layout.element;
  const int size = ir::byte_size(stored);
  const auto part = [&](const Named& bits) {
    const Named own = text_.convert("bitcast", bits, stored);
    text_.line(fmt::format("memref.store {}, {}", own.name, element(object, steps)));
  };
  if (value.type == stored) return part(value);
  const Named bits =
      text_.convert(value.type == ir::Type::I1 ? "extui" : "bitcast", value, bits_of(value.type));
  const ir::Type word = bits_of(stored);
  if (const int own = ir::byte_size(value.type); own < size) {
    const Named shift = shift_in_element(object, steps);
    const Named mask =
        text_.apply("shli", text_.constant((std::int64_t{1} << 8 * own) - 1, word), shift);
    const Named old = text_.convert("bitcast", read(object, steps, stored), word);
    const Named kept =
        text_.apply("andi", old, text_.apply("xori", mask, text_.constant(-1, word)));
    return part(
        text_.apply("ori", kept, text_.apply("shli", text_.resize(bits, word, false), shift)));
  }
  for (int at = 0; at < ir::byte_size(value.type); at += size) {
    part(text_.resize(text_.apply("shrsi", bits, text_.constant(8L * at, bits.type)), word, false));
    steps.push_back({.bytes = size, .within = ir::byte_size(value.type)});
  }
}

Named Memory::points_to(const Pointer& pointer, int object) {
  return pointer.objects.size() == 1 ? text_.truth(true)
                                     : text_.compare("eq", pointer.object, text_.constant(object));
}

Named Memory::load(const Pointer& pointer, ir::Type type) {
  std::optional<Named> value;
  for (const int object : pointer.objects) {
    if (object < 0) continue;
    const Named here = points_to(pointer, object);
    const Named own =
        text_.guarded(here, [&] { return Names{read(objects_[object], pointer.steps, type)}; })[0];
    value = value ? text_.select(here, own, *value) : own;
  }
  return value.value_or(text_.constant(0, type));
}

void Memory::store(const Pointer& pointer, const Named& value) {
  for (const int object : pointer.objects) {
    if (object < 0) continue;
    text_.guarded(points_to(pointer, object), [&] {
      write(objects_[object], pointer.steps, value);
      return Names{};
    });
  }
}

}  // namespace synapse::frontend::c
