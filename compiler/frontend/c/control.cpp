#include "compiler/frontend/c/control.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

#include "compiler/frontend/c/program.h"

namespace synapse::frontend::c {
namespace {

using Block = const llvm::BasicBlock*;

struct Surroundings {
  Text& text;
  Instructions& instructions;
  const llvm::DominatorTree& dominators;
  const llvm::LoopInfo& loops;
  std::vector<Block> order;  ///< Each after those that lead to it, but for the edges back.
};

/// What a loop hands to the blocks after it.
struct Leaving {
  llvm::SmallVector<llvm::BasicBlock*> exits;
  Named exit;  ///< The position of the one that it takes.
  std::map<const llvm::PHINode*, Names> values;
};

Leaving write_loop(Surroundings& around, const llvm::Loop& loop, const Names& initial,
                   const Named& runs);

/// One pass through a loop or the function. Its **nodes** are its own blocks, and the headers of
/// the loops inside it.
class Pass {
 public:
  /// With `stays`, the header is known not to leave the loop.
  Pass(Surroundings& around, const llvm::Loop* loop, bool stays = false)
      : around_(around),
        text_(around.text),
        instructions_(around.instructions),
        loop_(loop),
        stays_(stays) {
    for (const Block block : around.order) {
      if (node_of(block) == block) nodes_.push_back(block);
    }
  }

  void write() {
    for (const Block node : nodes_) {
      const Named runs = node == nodes_[0] ? text_.truth(true) : condition_of(node);
      runs_[node] = runs;
      if (const llvm::Loop* inner = inner_loop(node)) {
        Names initial;
        for (const llvm::PHINode& phi : node->phis())
          llvm::append_range(initial, arriving(phi, dominator_of(node), node));
        instructions_.move_to(*node->getTerminator());
        left_[node] = write_loop(around_, *inner, initial, runs);
        continue;
      }
      if (node != nodes_[0]) join(node);
      write_block(node, runs);
    }
  }

  /// The phi's value when the pass ends at its block, which is the header or an exit.
  Names at_end(const llvm::PHINode& phi) { return arriving(phi, nodes_[0], nullptr); }
  Named repeats() {
    return *decide(
        nodes_[0], nullptr, [&](Block, Block to) { return text_.truth(to == nodes_[0]); },
        text_.truth(false));
  }
  Named exit_among(llvm::ArrayRef<llvm::BasicBlock*> exits) {
    const auto position = [&](Block, Block to) {
      return to == nodes_[0] ? std::nullopt
                             : std::optional(text_.constant(llvm::find(exits, to) - exits.begin()));
    };
    return decide(nodes_[0], nullptr, position).value_or(text_.constant(0));
  }

 private:
  /// What an edge that goes no further gives; nothing where any value will do.
  using Edge = std::function<std::optional<Named>(Block from, Block to)>;

  const llvm::Loop* inner_loop(Block block) const {
    const llvm::Loop* inner = around_.loops.getLoopFor(block);
    while (inner != nullptr && inner->getParentLoop() != loop_) inner = inner->getParentLoop();
    return inner;
  }

  /// Null outside the loop.
  Block node_of(Block block) const {
    if (around_.loops.getLoopFor(block) == loop_) return block;
    return inner_loop(block) != nullptr ? inner_loop(block)->getHeader() : nullptr;
  }

  Block dominator_of(Block node) const {
    return node_of(around_.dominators.getNode(node)->getIDom()->getBlock());
  }

  /// Follows the branches from a node, up to `limit` or else to the end of the pass.
  std::optional<Named> decide(Block from, Block limit, const Edge& edge,
                              const std::optional<Named>& nowhere = {}) {
    const auto end = llvm::find(nodes_, limit);
    std::map<Block, std::optional<Named>> known;
    const std::function<std::optional<Named>(Block)> onward = [&](Block node) {
      if (known.contains(node)) return known[node];
      std::optional<Named> result;
      const std::vector<std::pair<Named, Block>> ways = ways_from(node);
      for (const auto& [taken, next] : llvm::reverse(ways)) {
        const bool goes_on = std::find(nodes_.begin() + 1, end, next) != end;
        const std::optional<Named> own = goes_on ? onward(next) : edge(node, next);
        if (own) result = result ? text_.select(taken, *own, *result) : own;
      }
      return known[node] = ways.empty() ? nowhere : result;
    };
    return onward(from);
  }

  /// The first whose condition holds is taken.
  std::vector<std::pair<Named, Block>> ways_from(Block node) {
    std::vector<std::pair<Named, Block>> ways;
    if (const auto inner = left_.find(node); inner != left_.end()) {
      for (const auto [at, exit] : llvm::enumerate(inner->second.exits))
        ways.emplace_back(
            text_.compare("eq", inner->second.exit, text_.constant(static_cast<std::int64_t>(at))),
            exit);
      return ways;
    }
    const auto* branch = llvm::dyn_cast<llvm::BranchInst>(node->getTerminator());
    for (unsigned at = 0; branch != nullptr && at < branch->getNumSuccessors(); ++at) {
      if (stays_ && node_of(branch->getSuccessor(at)) == nullptr) continue;
      ways.emplace_back(branch->isConditional() ? instructions_.scalar(branch->getCondition())
                                                : text_.truth(true),
                        branch->getSuccessor(at));
    }
    return ways;
  }

  Named condition_of(Block node) {
    const Block above = dominator_of(node);
    const Named arrives = *decide(
        above, node, [&](Block, Block to) { return text_.truth(to == node); }, text_.truth(false));
    return text_.apply("andi", runs_.at(above), arrives);
  }

  Names arriving(const llvm::PHINode& phi, Block from, Block limit) {
    Names values = instructions_.pack(llvm::UndefValue::get(phi.getType()), &phi);
    for (std::size_t part = 0; part < values.size(); ++part) {
      const auto edge = [&](Block node, Block to) -> std::optional<Named> {
        if (to != phi.getParent()) return std::nullopt;
        if (left_.contains(node)) return left_[node].values.at(&phi)[part];
        const llvm::Value* value = phi.getIncomingValueForBlock(node);
        return llvm::isa<llvm::UndefValue>(value)
                   ? std::nullopt
                   : std::optional(instructions_.pack(value, &phi)[part]);
      };
      values[part] = decide(from, limit, edge).value_or(values[part]);
    }
    return values;
  }

  /// The last access of a branch, if that is a store. It may wait for the branches to join.
  const llvm::StoreInst* last_store(Block node) const {
    const Block next = node->getSingleSuccessor();
    if (next == nullptr || next == nodes_[0] || around_.loops.getLoopFor(next) != loop_ ||
        next->getSinglePredecessor() != nullptr)
      return nullptr;
    const auto last = llvm::find_if(llvm::reverse(*node), [](const llvm::Instruction& each) {
      return each.mayReadOrWriteMemory();
    });
    return last == node->rend() ? nullptr : llvm::dyn_cast<llvm::StoreInst>(&*last);
  }

  /// Branches that each end by storing to one element store one chosen value.
  void join(Block node) {
    std::map<Block, const llvm::StoreInst*> stores;
    std::set<std::string> targets;
    for (const Block before : llvm::predecessors(node)) {
      const llvm::StoreInst* store =
          around_.loops.getLoopFor(before) == loop_ ? last_store(before) : nullptr;
      targets.insert(store != nullptr ? instructions_.target_of(*store) : "");
      if (store != nullptr) stores[before] = store;
    }
    const auto stored = [&](Block from) {
      return instructions_.scalar(stores.at(from)->getValueOperand());
    };
    const bool is_one = targets.size() == 1 && !stores.empty();
    for (const Block before : nodes_) {
      if (!stores.contains(before)) continue;
      if (!is_one) {
        instructions_.write_store(*stores[before], stored(before), runs_.at(before));
        continue;
      }
      const auto edge = [&](Block from, Block to) {
        return to == node ? std::optional(stored(from)) : std::nullopt;
      };
      instructions_.write_store(*stores[before], *decide(dominator_of(node), node, edge),
                                runs_.at(node));
      break;
    }
    for (const llvm::PHINode& phi : node->phis()) {
      const Names values = arriving(phi, dominator_of(node), node);
      std::span<const Named> scalars = values;
      instructions_.unpack(&phi, scalars);
    }
  }

  void write_block(Block node, const Named& runs) {
    const llvm::StoreInst* waiting = last_store(node);
    for (const llvm::Instruction& instruction : *node) {
      if (&instruction != waiting &&
          !llvm::isa<llvm::PHINode, llvm::BranchInst, llvm::ReturnInst, llvm::UnreachableInst>(
              instruction))
        instructions_.write(instruction, runs);
    }
  }

  Surroundings& around_;
  Text& text_;
  Instructions& instructions_;
  const llvm::Loop* loop_;
  bool stays_;
  std::vector<Block> nodes_;
  std::map<Block, Named> runs_;
  std::map<Block, Leaving> left_;
};

class LoopWriter {
 public:
  LoopWriter(Surroundings& around, const llvm::Loop& loop)
      : around_(around),
        text_(around.text),
        instructions_(around.instructions),
        loop_(loop),
        header_(loop.getHeader()) {
    loop.getUniqueExitBlocks(leaving_.exits);
  }

  Leaving write(const Names& initial, const Named& runs) {
    const bool tests_first = loop_.getExitingBlock() == header_ && !loop_.isLoopLatch(header_) &&
                             llvm::none_of(*header_, [](const llvm::Instruction& each) {
                               return each.mayWriteToMemory();
                             });
    const Names results =
        text_.guarded(runs, [&] { return tests_first ? as_while(initial) : as_do_while(initial); });
    std::span<const Named> rest = results;
    leaving_.exit =
        leaving_.exits.size() > 1 ? std::exchange(rest, rest.subspan(1))[0] : text_.constant(0);
    for (const llvm::PHINode* phi : exit_phis()) {
      const std::size_t count =
          instructions_.pack(llvm::UndefValue::get(phi->getType()), phi).size();
      leaving_.values[phi] = {rest.begin(), rest.begin() + static_cast<std::ptrdiff_t>(count)};
      rest = rest.subspan(count);
    }
    return leaving_;
  }

 private:
  std::vector<const llvm::PHINode*> exit_phis() const {
    std::vector<const llvm::PHINode*> phis;
    for (const Block exit : leaving_.exits)
      llvm::append_range(phis, llvm::make_pointer_range(exit->phis()));
    return phis;
  }

  void enter(std::span<const Named> carried) {
    for (const llvm::PHINode& phi : header_->phis()) instructions_.unpack(&phi, carried);
  }

  Names next_values(Pass& pass) const {
    Names next;
    for (const llvm::PHINode& phi : header_->phis()) llvm::append_range(next, pass.at_end(phi));
    return next;
  }

  void write_header(const Names& carried) {
    enter(carried);
    for (const llvm::Instruction& instruction : *header_) {
      if (!llvm::isa<llvm::PHINode, llvm::BranchInst>(instruction))
        instructions_.write(instruction, text_.truth(true));
    }
  }

  /// The header only reads, so it is written again wherever its values are needed.
  Names as_while(const Names& initial) {
    const auto test = [&](const Names& carried) {
      write_header(carried);
      const auto* branch = llvm::cast<llvm::BranchInst>(header_->getTerminator());
      const Named taken = instructions_.scalar(branch->getCondition());
      Names passed{loop_.contains(branch->getSuccessor(0)) ? taken : text_.negation(taken)};
      llvm::append_range(passed, carried);
      return passed;
    };
    const auto step = [&](const Names& carried) {
      enter(carried);
      Pass pass(around_, &loop_, true);
      pass.write();
      return next_values(pass);
    };
    write_header(text_.repeat(initial, test, step));
    Names results;
    for (const llvm::PHINode* phi : exit_phis())
      llvm::append_range(results, instructions_.pack(phi->getIncomingValue(0), phi));
    return results;
  }

  Names as_do_while(const Names& initial) {
    const auto count = std::ssize(initial);
    const auto iteration = [&](const Names& carried) {
      enter(carried);
      Pass pass(around_, &loop_);
      pass.write();
      Names passed{pass.repeats()};
      llvm::append_range(passed, next_values(pass));
      if (leaving_.exits.size() > 1) passed.push_back(pass.exit_among(leaving_.exits));
      for (const llvm::PHINode* phi : exit_phis()) llvm::append_range(passed, pass.at_end(*phi));
      return passed;
    };
    const Names all = text_.repeat(initial, iteration, [&](const Names& passed) {
      return Names(passed.begin(), passed.begin() + count);
    });
    return {all.begin() + count, all.end()};
  }

  Surroundings& around_;
  Text& text_;
  Instructions& instructions_;
  const llvm::Loop& loop_;
  Block header_;
  Leaving leaving_;
};

Leaving write_loop(Surroundings& around, const llvm::Loop& loop, const Names& initial,
                   const Named& runs) {
  return LoopWriter(around, loop).write(initial, runs);
}

}  // namespace

std::optional<Named> write_blocks(llvm::Function& function, Text& text,
                                  Instructions& instructions) {
  const llvm::DominatorTree dominators(function);
  const llvm::LoopInfo loops(dominators);
  const llvm::ReversePostOrderTraversal<const llvm::Function*> order(&function);
  Surroundings around{text, instructions, dominators, loops, {order.begin(), order.end()}};
  Pass(around, nullptr).write();
  if (function.getReturnType()->isVoidTy()) return std::nullopt;
  for (const Block block : around.order) {
    if (const auto* end = llvm::dyn_cast<llvm::ReturnInst>(block->getTerminator()))
      return instructions.scalar(end->getReturnValue());
  }
  return instructions.scalar(llvm::UndefValue::get(function.getReturnType()));
}

}  // namespace synapse::frontend::c
