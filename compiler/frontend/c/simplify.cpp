#include "compiler/frontend/c/simplify.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/CodeGen/IntrinsicLowering.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <set>

#include "compiler/frontend/c/program.h"

namespace synapse::frontend::c {
namespace {

constexpr unsigned kMostInstructions = 200'000;
constexpr unsigned kDeepestCall = 32;
constexpr const char* kTidy =
    "lower-expect,lower-constant-intrinsics,sroa,instsimplify,sccp,simplifycfg,instsimplify";

void find_globals(llvm::Value* value, std::set<llvm::Value*>& seen) {
  if (!llvm::isa<llvm::Constant>(value) || !seen.insert(value).second) return;
  auto* function = llvm::dyn_cast<llvm::Function>(value);
  if (function == nullptr) {
    for (llvm::Value* part : llvm::cast<llvm::User>(value)->operands()) find_globals(part, seen);
    return;
  }
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    for (llvm::Value* operand : instruction.operands()) find_globals(operand, seen);
  }
}

/// A call may have another type than its function, where that was declared without parameters.
llvm::Function* defined_callee(llvm::Instruction& instruction) {
  auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  auto* callee =
      call != nullptr ? llvm::dyn_cast<llvm::Function>(call->getCalledOperand()) : nullptr;
  return callee != nullptr && !callee->isDeclaration() ? callee : nullptr;
}

/// `callers` are the functions whose calls lead here.
void inline_calls(llvm::Function& function, std::vector<llvm::Function*> callers) {
  callers.push_back(&function);
  std::vector<llvm::CallBase*> calls;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (defined_callee(instruction) != nullptr)
      calls.push_back(llvm::cast<llvm::CallBase>(&instruction));
  }
  for (llvm::CallBase* call : calls) {
    llvm::Function* callee = defined_callee(*call);
    if (llvm::is_contained(callers, callee))
      fail(*call, "{} calls itself, and a kernel cannot recurse; write it as a loop",
           source_name(*callee));
    if (callers.size() > kDeepestCall) fail(*call, "calls nest more than {} deep", kDeepestCall);
    inline_calls(*callee, callers);
    if (function.getInstructionCount() + callee->getInstructionCount() > kMostInstructions)
      fail(*call, "inlining calls makes more than {} operations; use loops", kMostInstructions);
    const auto types =
        llvm::map_range(call->args(), [](llvm::Value* value) { return value->getType(); });
    if (call->getType() == callee->getReturnType() &&
        llvm::equal(types, callee->getFunctionType()->params()))
      call->mutateFunctionType(callee->getFunctionType());
    llvm::InlineFunctionInfo unused;
    if (callee->isVarArg() || !llvm::InlineFunction(*call, unused).isSuccess())
      fail(*call, "the call of {} does not match its parameters, or takes any number of them",
           source_name(*callee));
  }
}

/// The native run keeps the assertions, and reports one that fails.
bool only_informs(const llvm::CallInst& call) {
  if (const auto* intrinsic = llvm::dyn_cast<llvm::IntrinsicInst>(&call))
    return (intrinsic->isAssumeLikeIntrinsic() && call.use_empty()) ||
           intrinsic->getIntrinsicID() == llvm::Intrinsic::stackrestore;
  return llvm::is_contained({"__assert_fail", "_ZSt21__glibcxx_assert_failPKciS0_S0_"},
                            call.getCalledOperand()->getName());
}

void lower_calls(llvm::Function& function) {
  llvm::IntrinsicLowering lowering(function.getDataLayout());
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    if (call == nullptr) continue;
    using namespace llvm::Intrinsic;
    if (only_informs(*call)) {
      call->eraseFromParent();
    } else if (llvm::is_contained({bswap, ctpop, ctlz, cttz}, call->getIntrinsicID()) &&
               call->getType()->isIntegerTy()) {
      lowering.LowerIntrinsicCall(call);
    }
  }
}

/// LLVM would make two loops of one with a `continue`.
void join_latches(llvm::Function& function) {
  const llvm::DominatorTree dominators(function);
  const llvm::LoopInfo loops(dominators);
  std::vector<std::pair<llvm::BasicBlock*, llvm::SmallVector<llvm::BasicBlock*>>> found;
  for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
    found.push_back({loop->getHeader(), {}});
    loop->getLoopLatches(found.back().second);
  }
  for (const auto& [header, latches] : found) {
    if (latches.size() > 1) llvm::SplitBlockPredecessors(header, latches, ".latch");
  }
}

}  // namespace

std::vector<llvm::GlobalVariable*> variables_of(llvm::Function& function) {
  std::set<llvm::Value*> seen;
  find_globals(&function, seen);
  std::vector<llvm::GlobalVariable*> found;
  for (llvm::GlobalVariable& global : function.getParent()->globals()) {
    if (seen.contains(&global) && !global.isConstant()) found.push_back(&global);
  }
  return found;
}

void start_from_zero(llvm::Module& module) {
  for (llvm::Function& function : module) {
    for (llvm::Instruction& instruction :
         llvm::make_early_inc_range(llvm::instructions(function))) {
      auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
      if (instruction.isLifetimeStartOrEnd()) {
        instruction.eraseFromParent();
      } else if (variable != nullptr && !variable->isArrayAllocation() &&
                 variable->getAllocatedType()->isSingleValueType()) {
        llvm::IRBuilder<>(variable->getNextNode())
            .CreateStore(llvm::Constant::getNullValue(variable->getAllocatedType()), variable);
      }
    }
  }
}

void simplify(llvm::Function& function, const std::map<int, std::int64_t>& integers) {
  llvm::Module& module = *function.getParent();
  for (const auto& [at, value] : integers)
    function.getArg(at)->replaceAllUsesWith(
        llvm::ConstantInt::get(function.getArg(at)->getType(), value, true));
  std::set<llvm::Value*> reached;
  find_globals(&function, reached);
  for (llvm::Function& other : module) {
    other.removeFnAttr(llvm::Attribute::OptimizeNone);
    if (!reached.contains(&other)) other.deleteBody();
  }
  // A call through a pointer may have become a plain one.
  for (unsigned round = 0; round == 0 || llvm::any_of(llvm::instructions(function), defined_callee);
       ++round) {
    if (round > kDeepestCall)
      fail(function.front().front(), "calls through pointers nest more than {} deep", kDeepestCall);
    run_passes(module, fmt::format("function({})", kTidy));
    inline_calls(function, {});
    run_passes(module, fmt::format("function(split-vectors,{})", kTidy));
  }
  lower_calls(function);
  run_passes(module, "function(split-vectors,sroa,instsimplify,simplifycfg)");
  lower_calls(function);
  run_passes(module, "function(dce,adce,lower-switch,mergereturn,fix-irreducible)");
  join_latches(function);
  run_passes(module, "function(loop-simplify,lcssa)");
}

}  // namespace synapse::frontend::c
