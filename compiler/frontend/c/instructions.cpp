#include "compiler/frontend/c/instructions.h"

#include <fmt/format.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/Support/KnownBits.h>

#include <bit>
#include <numeric>

#include "compiler/frontend/c/program.h"
#include "compiler/frontend/mlir/input/library.h"
#include "compiler/frontend/mlir/input/view.h"

namespace synapse::frontend::c {
namespace {

// clang-format off
const std::map<std::string_view, std::string_view> kArithmetic = {
    {"add", "addi"}, {"sub", "subi"}, {"mul", "muli"}, {"sdiv", "divsi"}, {"udiv", "divui"},
    {"srem", "remsi"}, {"urem", "remui"}, {"shl", "shli"}, {"lshr", "shrui"}, {"ashr", "shrsi"},
    {"and", "andi"}, {"or", "ori"}, {"xor", "xori"}, {"fadd", "addf"}, {"fsub", "subf"},
    {"fmul", "mulf"}, {"fdiv", "divf"}, {"frem", "remf"}, {"trunc", "trunci"}, {"zext", "extui"},
    {"sext", "extsi"}, {"fptrunc", "truncf"}, {"fpext", "extf"}, {"fptosi", "fptosi"},
    {"fptoui", "fptoui"}, {"sitofp", "sitofp"}, {"uitofp", "uitofp"}, {"bitcast", "bitcast"},
    {"llvm.smin", "minsi"}, {"llvm.smax", "maxsi"}, {"llvm.umin", "minui"}, {"llvm.umax", "maxui"},
    {"llvm.minnum", "minnumf"}, {"llvm.maxnum", "maxnumf"}, {"llvm.minimum", "minimumf"},
    {"llvm.maximum", "maximumf"},
};
// clang-format on

std::string_view why_not_called(std::string_view name) {
  if (llvm::is_contained({"malloc", "calloc", "realloc", "free", "aligned_alloc", "posix_memalign"},
                         name) ||
      name.starts_with("operator new") || name.starts_with("operator delete"))
    return "a kernel cannot allocate; pass the memory as an argument, or declare an array";
  for (const std::string_view part : {"printf", "scanf", "put", "getc", "gets", "open", "close",
                                      "read", "write", "flush", "stream"}) {
    if (name.find(part) != std::string_view::npos)
      return "a kernel has no input or output; move that to its caller";
  }
  return "it has no body here; add its file with --source";
}

std::string text_of(const llvm::Type* type) {
  std::string text;
  llvm::raw_string_ostream(text) << *type;
  return text;
}

}  // namespace

std::string Instructions::declarations() const {
  return fmt::format("{}\n", fmt::join(declarations_, "\n"));
}

void Instructions::add_object(const llvm::Value* base, Object object) {
  objects_[base] = memory_.add(std::move(object));
}

void Instructions::move_to(const llvm::Instruction& instruction) {
  const auto [file, line] = place_of(instruction);
  if (line != 0 || current_ == nullptr) current_ = &instruction;
  text_.move_to(file, line);
}

ir::Type Instructions::type_of(const llvm::Value* value) const {
  const std::optional<ir::Type> type = scalar_type(value->getType());
  if (type) return *type;
  if (value->getType()->isPointerTy())
    fail(*current_, "a kernel cannot keep pointers in memory; use indices into one array");
  fail(*current_, "the type {} is not supported; use integers of up to 64 bits, float or double",
       text_of(value->getType()));
}

Named Instructions::scalar(const llvm::Value* value) {
  const ir::Type type = type_of(value);
  if (const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(value))
    return text_.constant(integer->getSExtValue(), type);
  if (const auto* real = llvm::dyn_cast<llvm::ConstantFP>(value))
    return text_.constant(real->getValue().bitcastToAPInt().getSExtValue(), type);
  if (llvm::isa<llvm::UndefValue>(value)) return text_.constant(0, type);
  if (!values_.contains(value))
    fail(*current_, "a kernel cannot compute with the address of an object");
  return std::get<Named>(values_.at(value));
}

/// Offsets have 32 bits.
Named Instructions::word(const llvm::Value* index) {
  if (llvm::isa<llvm::SExtInst, llvm::ZExtInst>(index)) {
    const llvm::Value* narrow = llvm::cast<llvm::User>(index)->getOperand(0);
    return text_.resize(scalar(narrow), ir::Type::I32, llvm::isa<llvm::SExtInst>(index));
  }
  return text_.resize(scalar(index), ir::Type::I32, true);
}

int Instructions::object_of(const llvm::Value* base) {
  if (base == nullptr) return -1;
  if (objects_.contains(base)) return objects_.at(base);
  if (const auto* maker = llvm::dyn_cast<llvm::Instruction>(base);
      maker != nullptr && !llvm::isa<llvm::AllocaInst>(base)) {
    move_to(*maker);
    if (const auto* call = llvm::dyn_cast<llvm::CallInst>(maker)) called(*call);
    type_of(base);
  }
  fail(*current_, "{} holds pointers or other values that a kernel cannot keep in memory",
       base->hasName() ? source_name(*base) : "a local variable");
}

Pointer Instructions::pointer(const llvm::Value* value) {
  if (values_.contains(value)) return std::get<Pointer>(values_.at(value));
  const auto* step = llvm::dyn_cast<llvm::GEPOperator>(value);
  if (step == nullptr)
    return memory_.start_of(
        llvm::isa<llvm::ConstantPointerNull, llvm::UndefValue>(value) ? -1 : object_of(value));
  Pointer made = pointer(step->getPointerOperand());
  std::int64_t within = 0;
  for (auto at = llvm::gep_type_begin(step); at != llvm::gep_type_end(step); ++at) {
    const auto* fixed = llvm::dyn_cast<llvm::ConstantInt>(at.getOperand());
    if (at.isStruct()) {
      made.steps.push_back(
          {{},
           static_cast<std::int64_t>(
               data_.getStructLayout(at.getStructType())->getElementOffset(fixed->getZExtValue())),
           within});
    } else if (const auto stride = static_cast<std::int64_t>(at.getSequentialElementStride(data_));
               fixed != nullptr) {
      made.steps.push_back({{}, stride * fixed->getSExtValue(), within});
    } else {
      made.steps.push_back({word(at.getOperand()), stride, within});
    }
    if (made.steps.back().bytes == 0) made.steps.pop_back();
    within = static_cast<std::int64_t>(data_.getTypeAllocSize(at.getIndexedType()));
  }
  return made;
}

Names Instructions::pack(const llvm::Value* value, const llvm::Value* holder) {
  if (!value->getType()->isPointerTy()) return {scalar(value)};
  const Origins origins = origins_of(holder, data_);
  const Pointer own = pointer(value);
  Names scalars{memory_.offset(own, origins.grain)};
  if (origins.bases.size() > 1) scalars.push_back(text_.resize(own.object, ir::Type::I32, true));
  return scalars;
}

void Instructions::unpack(const llvm::Value* holder, std::span<const Named>& scalars) {
  const auto next = [&] { return std::exchange(scalars, scalars.subspan(1))[0]; };
  if (!holder->getType()->isPointerTy()) return define(holder, next());
  const Origins origins = origins_of(holder, data_);
  Pointer made{.steps = {{next(), origins.grain}}};
  for (const llvm::Value* base : origins.bases) made.objects.insert(object_of(base));
  made.object = made.objects.size() > 1
                    ? next()
                    : text_.constant(made.objects.empty() ? -1 : *made.objects.begin());
  values_[holder] = made;
}

Named Instructions::compared(const llvm::CmpInst& test) {
  if (!test.getOperand(0)->getType()->isPointerTy())
    return text_.compare(llvm::CmpInst::getPredicateName(test.getPredicate()),
                         scalar(test.getOperand(0)), scalar(test.getOperand(1)));
  const Pointer a = pointer(test.getOperand(0));
  const Pointer b = pointer(test.getOperand(1));
  const std::int64_t grain = std::gcd(origins_of(test.getOperand(0), data_).grain,
                                      origins_of(test.getOperand(1), data_).grain);
  const llvm::CmpInst::Predicate order = llvm::cast<llvm::ICmpInst>(test).getSignedPredicate();
  const Named by_offsets = text_.compare(llvm::CmpInst::getPredicateName(order),
                                         memory_.offset(a, grain), memory_.offset(b, grain));
  if (!test.isEquality() || a.object == b.object) return by_offsets;
  return text_.select(text_.compare("eq", a.object, b.object), by_offsets,
                      text_.truth(order == llvm::CmpInst::ICMP_NE));
}

std::optional<Named> Instructions::intrinsic(const llvm::CallInst& call) {
  const auto in = [&](int at) { return scalar(call.getArgOperand(at)); };
  const ir::Type type = type_of(&call);
  const auto number = [&](std::int64_t value) { return text_.constant(value, type); };
  const int bits = 8 * ir::byte_size(type);
  using namespace llvm::Intrinsic;
  switch (const ID id = call.getIntrinsicID()) {
    case llvm::Intrinsic::abs:
      return text_.pure(fmt::format("math.absi {} : {}", in(0).name, ir::name(type)), type);
    case fmuladd:
      return text_.apply("addf", text_.apply("mulf", in(0), in(1)), in(2));
    case usub_sat:
      return text_.apply("subi", text_.apply("maxui", in(0), in(1)), in(1));
    case uadd_sat:
      return text_.apply(
          "addi", text_.apply("minui", in(0), text_.apply("xori", in(1), number(-1))), in(1));
    case fshl:
    case fshr: {
      const Named shift = text_.apply("andi", in(2), number(bits - 1));
      const Named rest = text_.apply("subi", number(bits - 1), shift);
      const Named high = id == fshl
                             ? text_.apply("shli", in(0), shift)
                             : text_.apply("shli", text_.apply("shli", in(0), number(1)), rest);
      const Named low = id == fshr
                            ? text_.apply("shrui", in(1), shift)
                            : text_.apply("shrui", text_.apply("shrui", in(1), number(1)), rest);
      return text_.apply("ori", high, low);
    }
    default:
      const auto known = kArithmetic.find(getBaseName(id));
      return known == kArithmetic.end() ? std::nullopt
                                        : std::optional(text_.apply(known->second, in(0), in(1)));
  }
}

Named Instructions::called(const llvm::CallInst& call) {
  const auto* callee = llvm::dyn_cast<llvm::Function>(call.getCalledOperand());
  if (callee == nullptr)
    fail(*current_, "a kernel cannot call through a pointer that data chooses, nor use assembly");
  std::string name = callee->getName().str();
  const bool is_single = call.getType()->isFloatTy();
  if (callee->isIntrinsic() && scalar_type(call.getType())) {
    if (const std::optional<Named> value = intrinsic(call)) return *value;
    name = llvm::Intrinsic::getBaseName(callee->getIntrinsicID()).substr(5).str() +
           (is_single ? "f" : "");
  }
  const auto is_like_result = [&](const llvm::Value* value) {
    return value->getType() == call.getType();
  };
  if (!(is_single ? name.ends_with('f') : call.getType()->isDoubleTy()) ||
      !llvm::all_of(call.args(), is_like_result) ||
      !is_library_function(name.substr(0, name.size() - (is_single ? 1 : 0)))) {
    if (callee->isIntrinsic()) fail(*current_, "{} is not supported", callee->getName().str());
    fail(*current_, "the kernel calls {}, and {}", source_name(*callee),
         why_not_called(source_name(*callee)));
  }
  const ir::Type type = type_of(&call);
  std::vector<std::string> arguments;
  for (const llvm::Value* argument : call.args()) arguments.push_back(scalar(argument).name);
  const std::string signature = fmt::format(
      "({}) -> {}", fmt::join(std::vector(arguments.size(), ir::name(type)), ", "), ir::name(type));
  declarations_.insert(fmt::format("func.func private @{}{}", name, signature));
  return text_.pure(
      fmt::format("func.call @{}({}) : {}", name, fmt::join(arguments, ", "), signature), type);
}

Named Instructions::computed(const llvm::Instruction& instruction) {
  const auto in = [&](int at) { return scalar(instruction.getOperand(at)); };
  if (const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction)) return called(*call);
  if (const auto* test = llvm::dyn_cast<llvm::CmpInst>(&instruction)) return compared(*test);
  if (llvm::isa<llvm::PtrToIntInst>(instruction))
    return text_.resize(memory_.offset(pointer(instruction.getOperand(0)), 1),
                        type_of(&instruction), true);
  if (instruction.getOpcode() == llvm::Instruction::FNeg)
    return text_.pure(fmt::format("arith.negf {} : {}", in(0).name, ir::name(in(0).type)),
                      in(0).type);
  const auto known = kArithmetic.find(instruction.getOpcodeName());
  if (known == kArithmetic.end())
    fail(*current_, "LLVM's operation `{}` is not supported in a kernel",
         instruction.getOpcodeName());
  if (instruction.isCast()) return text_.convert(known->second, in(0), type_of(&instruction));
  const auto* disjoint = llvm::dyn_cast<llvm::PossiblyDisjointInst>(&instruction);
  return text_.apply(disjoint != nullptr && disjoint->isDisjoint() ? "addi" : known->second, in(0),
                     in(1));
}

/// It moves whole elements where the length is a multiple of theirs.
void Instructions::write_bytes(const llvm::MemIntrinsic& call) {
  const Pointer target = pointer(call.getRawDest());
  const auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(&call);
  const Pointer source = copy != nullptr ? pointer(copy->getRawSource()) : target;
  ir::Type type = memory_.element_under(target);
  std::uint64_t sizes =
      ir::byte_size(type) |
      std::uint64_t{1} << std::min(
          llvm::computeKnownBits(call.getLength(), data_).countMinTrailingZeros(), 3U);
  for (const Pointer* side : {&target, &source}) {
    for (const Step& step : side->steps) sizes |= step.bytes;
  }
  const int size = 1 << std::countr_zero(sizes);
  if (size < ir::byte_size(type)) type = integer_type(size);
  const auto* fixed = llvm::dyn_cast<llvm::ConstantInt>(call.getLength());
  const Named count = fixed != nullptr ? text_.constant(fixed->getSExtValue() / size)
                                       : text_.apply("shrsi", word(call.getLength()),
                                                     text_.constant(std::countr_zero(sizes)));
  const auto move = [&](const Named& at) {
    const auto moved = [&](Pointer start) {
      start.steps.push_back({at, size, fixed != nullptr ? fixed->getSExtValue() : 0});
      return start;
    };
    if (copy != nullptr) return memory_.store(moved(target), memory_.load(moved(source), type));
    constexpr std::uint64_t kEachByte = 0x0101010101010101;
    const Named byte = scalar(llvm::cast<llvm::MemSetInst>(call).getValue());
    const Named bits =
        byte.constant
            ? text_.constant(static_cast<std::int64_t>((*byte.constant & 0xff) * kEachByte),
                             integer_type(size))
            : text_.apply("muli", text_.resize(byte, integer_type(size), false),
                          text_.constant(kEachByte, integer_type(size)));
    memory_.store(moved(target), text_.convert("bitcast", bits, type));
  };
  if (!llvm::isa<llvm::MemMoveInst>(call)) return text_.count_to(count, move);
  const Named goes_down =
      text_.compare("sgt", memory_.offset(target, size), memory_.offset(source, size));
  const Named last = text_.apply("addi", count, text_.constant(-1));
  for (const bool down : {true, false}) {
    text_.guarded(down ? goes_down : text_.negation(goes_down), [&] {
      text_.count_to(count,
                     [&](const Named& at) { move(down ? text_.apply("subi", last, at) : at); });
      return Names{};
    });
  }
}

std::string Instructions::target_of(const llvm::StoreInst& store) {
  return fmt::format("{} {}", Memory::identity(pointer(store.getPointerOperand())),
                     ir::name(type_of(store.getValueOperand())));
}

void Instructions::write_store(const llvm::StoreInst& store, const Named& value,
                               const Named& runs) {
  move_to(store);
  const Pointer place = pointer(store.getPointerOperand());
  for (const llvm::Value* base : origins_of(store.getPointerOperand(), data_).bases) {
    const auto* global = llvm::dyn_cast_if_present<llvm::GlobalVariable>(base);
    if (global != nullptr && global->isConstant())
      fail(*current_, "{} is constant, and cannot be written", source_name(*global));
  }
  text_.guarded(runs, [&] {
    memory_.store(place, value);
    return Names{};
  });
}

void Instructions::write(const llvm::Instruction& instruction, const Named& runs) {
  move_to(instruction);
  if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction)) {
    write_store(*store, scalar(store->getValueOperand()), runs);
  } else if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction)) {
    const Pointer place = pointer(load->getPointerOperand());
    define(load, text_.guarded(runs, [&] { return Names{memory_.load(place, type_of(load))}; })[0]);
  } else if (const auto* bytes = llvm::dyn_cast<llvm::MemIntrinsic>(&instruction)) {
    text_.guarded(runs, [&] {
      write_bytes(*bytes);
      return Names{};
    });
  } else if (llvm::isa<llvm::SelectInst, llvm::FreezeInst>(instruction)) {
    Names chosen = pack(instruction.getOperand(instruction.getNumOperands() - 1), &instruction);
    if (const auto* choice = llvm::dyn_cast<llvm::SelectInst>(&instruction)) {
      const Names if_true = pack(choice->getTrueValue(), choice);
      for (std::size_t at = 0; at < chosen.size(); ++at)
        chosen[at] = text_.select(scalar(choice->getCondition()), if_true[at], chosen[at]);
    }
    std::span<const Named> scalars = chosen;
    unpack(&instruction, scalars);
  } else if (!llvm::isa<llvm::GetElementPtrInst, llvm::AllocaInst>(instruction)) {
    define(&instruction, computed(instruction));
  }
}

}  // namespace synapse::frontend::c
