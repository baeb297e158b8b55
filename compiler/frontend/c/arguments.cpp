#include "compiler/frontend/c/arguments.h"

#include <fmt/format.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <cstring>

#include "compiler/frontend/c/memory.h"
#include "compiler/frontend/c/program.h"

namespace synapse::frontend::c {
namespace {

constexpr double kMostElements = 0x1p30;

/// What a function does with the memory behind one pointer.
struct Use {
  std::optional<ir::Type> element;  ///< The widest that it accesses.
  bool is_written = false;
  bool is_read = false;
  std::optional<std::int64_t> reach = 0;  ///< In bytes, if every offset is a constant.
};

Use use_of(const llvm::Function& function, const llvm::Value* base) {
  const llvm::DataLayout& data = function.getDataLayout();
  Use use;
  const auto note = [&](const llvm::Value* pointer, bool writes, std::optional<std::int64_t> size) {
    if (!origins_of(pointer, data).bases.contains(base)) return false;
    (writes ? use.is_written : use.is_read) = true;
    llvm::APInt offset(data.getIndexSizeInBits(0), 0);
    if (pointer->stripAndAccumulateConstantOffsets(data, offset, true) != base || !size)
      use.reach.reset();
    if (use.reach) use.reach = std::max(*use.reach, offset.getSExtValue() + *size);
    return true;
  };
  for (const llvm::Instruction& instruction : llvm::instructions(function)) {
    if (const auto* bytes = llvm::dyn_cast<llvm::MemIntrinsic>(&instruction)) {
      const auto* length = llvm::dyn_cast<llvm::ConstantInt>(bytes->getLength());
      const auto size = length != nullptr ? std::optional(length->getSExtValue()) : std::nullopt;
      note(bytes->getRawDest(), true, size);
      if (const auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(bytes))
        note(copy->getRawSource(), false, size);
    }
    const llvm::Value* pointer = llvm::getLoadStorePointerOperand(&instruction);
    if (pointer == nullptr) continue;
    const std::optional<ir::Type> type = scalar_type(instruction.getAccessType());
    if (note(pointer, instruction.mayWriteToMemory(),
             data.getTypeStoreSize(instruction.getAccessType())) &&
        type)
      use.element = std::max(use.element.value_or(*type), *type);
  }
  return use;
}

std::int64_t given_integer(const ir::TensorView& view, const llvm::Argument& parameter,
                           const Declared& declared) {
  const unsigned width = parameter.getType()->getIntegerBitWidth();
  if (view.data == nullptr || ir::element_count(view.shape) != 1 || ir::is_float(view.type))
    throw UserError("argument {} ({}) is one integer; give it as with --in {}=VALUE",
                    parameter.getArgNo(), declared.name, parameter.getArgNo());
  std::uint64_t bits = 0;
  std::memcpy(&bits, view.data, ir::byte_size(view.type));
  const std::int64_t value = llvm::SignExtend64(bits, 8 * ir::byte_size(view.type));
  if (!llvm::isIntN(width, value) && !llvm::isUIntN(width, value))
    throw UserError("argument {} ({}) is {}, which its {} bits cannot hold", parameter.getArgNo(),
                    declared.name, value, width);
  return value;
}

class Settler {
 public:
  Settler(const llvm::Function& function, const Signature& signature,
          const std::map<int, ir::TensorView>& given, const std::vector<Recorded>& recorded)
      : function_(function),
        signature_(signature),
        given_(given),
        recorded_(recorded),
        integers_(known_integers(function, signature, given, recorded)) {}

  Argument parameter(int at) const {
    const Declared& declared = signature_.parameters[at];
    const llvm::Argument* value = function_.getArg(at);
    Argument made{value, declared.name, declared.is_pointer};
    if (!declared.is_pointer) {
      made.layout = {
          *scalar_type(value->getType()),
          {},
          declared.layout && declared.layout->is_unsigned && !value->getType()->isIntegerTy(1)};
      return made;
    }
    const Use use = use_of(function_, value);
    made.layout = declared.layout.value_or(
        Layout{use.element.value_or(given_.contains(at) ? given_.at(at).type : ir::Type::I8),
               {Layout::kUnknown}});
    for (const auto& [dim, size] : declared.variable_sizes)
      made.layout.shape[dim] = size(integers_);
    if (!made.layout.shape.empty()) set_extent(at, made.layout, use);
    double count = 1;
    for (const std::int64_t size : made.layout.shape)
      count *= size < 1 ? kMostElements + 1 : static_cast<double>(size);
    if (count > kMostElements)
      throw UserError("{}: {} must have from 1 to 2^30 elements, and its sizes are {}",
                      signature_.place, made.name, fmt::join(made.layout.shape, " by "));
    return made;
  }

  /// Takes what was recorded, where nothing is given.
  void fill(int at, Argument& argument) const {
    if (recorded_.empty() || given_.contains(at)) return;
    argument.initial = recorded_[at].bytes;
    argument.initial.resize(argument.layout.bytes());
  }

  void check_overlaps(const std::vector<Argument>& arguments) const {
    for (std::size_t a = 0; a < recorded_.size(); ++a) {
      for (std::size_t b = 0; b < recorded_.size(); ++b) {
        if (a == b || !arguments[a].is_memory || !arguments[b].is_memory ||
            recorded_[b].address == 0 ||
            recorded_[b].address - recorded_[a].address >=
                static_cast<std::uint64_t>(arguments[a].layout.bytes()))
          continue;
        const Use first = use_of(function_, arguments[a].value);
        const Use second = use_of(function_, arguments[b].value);
        if ((first.is_written && (second.is_read || second.is_written)) ||
            (first.is_read && second.is_written))
          throw UserError(
              "{}: main passes {} and {} in the same memory, and the kernel writes one; arguments "
              "cannot overlap",
              signature_.place, arguments[a].name, arguments[b].name);
      }
    }
  }

 private:
  /// Where several arguments lie in one object, each ends at the next.
  std::int64_t recorded_bytes(int at) const {
    std::uint64_t size = recorded_[at].bytes.size();
    for (const Recorded& other : recorded_) {
      if (other.address > recorded_[at].address)
        size = std::min(size, other.address - recorded_[at].address);
    }
    return static_cast<std::int64_t>(size);
  }

  void set_extent(int at, Layout& layout, const Use& use) const {
    if (layout.is_known()) return;
    const std::int64_t pitch = std::max<std::int64_t>(layout.pitch(0), 1);
    if (const auto view = given_.find(at); view != given_.end()) {
      const ir::Shape& shape = view->second.shape;
      const bool ends_alike =
          shape.size() + 1 >= layout.shape.size() &&
          std::equal(layout.shape.rbegin(), layout.shape.rend() - 1, shape.rbegin());
      layout.shape[0] = std::max<std::int64_t>(
          1, ir::element_count(shape) * ir::byte_size(layout.element) / pitch);
      if (ends_alike) layout.shape = shape;
    } else if (!recorded_.empty() && recorded_bytes(at) >= pitch) {
      layout.shape[0] = recorded_bytes(at) / pitch;
    } else if (use.reach || signature_.parameters[at].points_to_struct) {
      layout.shape[0] =
          std::max<std::int64_t>(1, llvm::divideCeilSigned(use.reach.value_or(0), pitch));
    } else {
      throw UserError(
          "{}: the declaration of {} does not say how many elements it has; give them with --in "
          "{}=FILE.npy, or use --from-main",
          signature_.place, signature_.parameters[at].name, at);
    }
  }

  const llvm::Function& function_;
  const Signature& signature_;
  const std::map<int, ir::TensorView>& given_;
  const std::vector<Recorded>& recorded_;
  std::map<int, std::int64_t> integers_;
};

}  // namespace

std::map<int, std::int64_t> known_integers(const llvm::Function& function,
                                           const Signature& signature,
                                           const std::map<int, ir::TensorView>& given,
                                           const std::vector<Recorded>& recorded) {
  std::map<int, std::int64_t> values;
  for (const llvm::Argument& parameter : function.args()) {
    const auto at = static_cast<int>(parameter.getArgNo());
    if (!parameter.getType()->isIntegerTy()) continue;
    if (given.contains(at)) {
      values[at] = given_integer(given.at(at), parameter, signature.parameters[at]);
    } else if (!recorded.empty()) {
      std::vector<std::byte> bytes = recorded[at].bytes;
      values[at] = given_integer({*scalar_type(parameter.getType()), {}, bytes.data()}, parameter,
                                 signature.parameters[at]);
    }
  }
  return values;
}

std::optional<std::vector<std::byte>> initial_bytes(const llvm::GlobalVariable& global,
                                                    const Layout& layout) {
  if (global.isDeclaration()) return std::nullopt;
  std::vector<std::byte> bytes(layout.bytes());
  auto* initializer = const_cast<llvm::Constant*>(global.getInitializer());
  const int size = ir::byte_size(layout.element);
  llvm::Type* element = llvm::IntegerType::get(global.getContext(), 8 * size);
  for (std::size_t at = 0; at < bytes.size() && !initializer->isNullValue(); at += size) {
    const llvm::Constant* value = llvm::ConstantFoldLoadFromConst(
        initializer, element, llvm::APInt(64, at), global.getDataLayout());
    if (llvm::isa_and_present<llvm::UndefValue>(value)) continue;
    if (!llvm::isa_and_present<llvm::ConstantInt>(value)) return std::nullopt;
    std::memcpy(&bytes[at], value->getUniqueInteger().getRawData(), size);
  }
  return bytes;
}

std::vector<Argument> settle_arguments(const llvm::Function& function, const Signature& signature,
                                       const std::vector<llvm::GlobalVariable*>& variables,
                                       const std::map<int, ir::TensorView>& given,
                                       const std::vector<Recorded>& recorded) {
  const Settler settler(function, signature, given, recorded);
  std::vector<Argument> arguments;
  arguments.reserve(function.arg_size() + variables.size());
  for (int at = 0; at < std::ssize(signature.parameters); ++at)
    arguments.push_back(settler.parameter(at));
  for (const llvm::GlobalVariable* variable : variables) {
    Argument& made = arguments.emplace_back(
        Argument{variable, source_name(*variable), true,
                 *layout_of(variable->getValueType(), function.getDataLayout())});
    if (!given.contains(static_cast<int>(arguments.size()) - 1))
      made.initial = initial_bytes(*variable, made.layout).value_or(made.initial);
  }
  for (int at = 0; at < std::ssize(arguments); ++at) settler.fill(at, arguments[at]);
  settler.check_overlaps(arguments);
  return arguments;
}

}  // namespace synapse::frontend::c
