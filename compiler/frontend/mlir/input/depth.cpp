#include "compiler/frontend/mlir/input/depth.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>

#include <algorithm>
#include <vector>

#include "compiler/frontend/mlir/input/graph.h"

namespace synapse::frontend {
namespace {

/// Thirty aliases that each use the last one twice would print as gigabytes.
constexpr std::int64_t kMaxAliasUses = 1 << 20;

class DepthScanner {
 public:
  DepthScanner(llvm::StringRef text, const std::string& path)
      : text_(text), rest_(text), path_(path) {}

  void run() {
    while (!rest_.empty()) {
      const char letter = rest_.front();
      if (rest_.starts_with("//")) {
        rest_ = rest_.drop_until([](char c) { return c == '\n' || c == '\r'; });
      } else if (letter == '"') {
        skip_string();
      } else if (llvm::isAlpha(letter) || llvm::StringRef("_#!%@^").contains(letter)) {
        word();
      } else if (!rest_.consume_front("->")) {
        rest_ = rest_.drop_front();
        mark(letter);
      }
    }
  }

 private:
  /// An open bracket, and the operators in the item of its list that is being read, or the longest.
  struct Level {
    char closer = 0;
    int operators = 0;
    int most = 0;
  };

  /// As if the aliases that it uses were written out.
  struct Alias {
    int depth = 0;
    std::int64_t uses = 1;
  };

  void limit(std::int64_t count, std::int64_t most, std::string_view message) const {
    if (count <= most) return;
    throw UserError("{}:{}: {}", path_, text_.drop_back(rest_.size()).count('\n') + 1,
                    fmt::format(fmt::runtime(message), most));
  }

  int depth() const { return static_cast<int>(levels_.size()) - 1; }

  void skip_string() {
    do {
      rest_ = rest_.substr(rest_.front() == '\\' ? 2 : 1);
    } while (!rest_.empty() && rest_.front() != '"' && rest_.front() != '\n');
    rest_ = rest_.substr(1);
  }

  void word() {
    const auto continues = [](char c) {
      return llvm::isAlnum(c) || c == '_' || c == '$' || c == '.';
    };
    const llvm::StringRef name =
        rest_.take_front(1 + rest_.drop_front().take_while(continues).size());
    rest_ = rest_.drop_front(name.size());
    if (name == "floordiv" || name == "ceildiv" || name == "mod") count_operators(1);
    if (name.front() != '#' && name.front() != '!') return;
    if (depth() == 0 && rest_.ltrim().starts_with("=")) {
      defining_ = &aliases_[name];
      rest_ = rest_.ltrim().drop_front().ltrim();
    } else if (const auto used = aliases_.find(name);
               defining_ != nullptr && used != aliases_.end()) {
      defining_->depth = std::max(defining_->depth, depth() + used->second.depth);
      defining_->uses += used->second.uses;
      limit(defining_->depth, kMaxChain, "aliases nest more than {} deep");
      limit(defining_->uses, kMaxAliasUses, "an alias expands to more than {} others");
    }
  }

  void count_operators(int more) {
    Level& level = levels_.back();
    level.operators += more;
    level.most = std::max(level.most, level.operators);
    limit(level.operators, kMaxChain,
          "an affine expression may have {} operators; collect its terms");
  }

  void mark(char letter) {
    constexpr std::string_view kOpeners = "([{<";
    constexpr std::string_view kClosers = ")]}>";
    if (letter == '<' && rest_.ltrim().starts_with("=")) return;
    if (const std::size_t kind = kOpeners.find(letter); kind != std::string_view::npos) {
      levels_.push_back({kClosers[kind]});
      limit(depth(), kMaxNesting, "brackets nest more than {} deep");
      if (defining_ != nullptr) defining_->depth = std::max(defining_->depth, depth());
    } else if (depth() > 0 && letter == levels_.back().closer) {
      const int inside = levels_.back().most;
      levels_.pop_back();
      if (letter == ')') count_operators(inside);
    } else if (letter == '+' || letter == '-' || letter == '*') {
      count_operators(1);
    } else if (letter == ',' || letter == '=' || letter == ':') {
      levels_.back().operators = 0;
    } else if (letter == '\n' && depth() == 0) {
      defining_ = nullptr;
    }
  }

  llvm::StringRef text_;
  llvm::StringRef rest_;
  const std::string& path_;
  std::vector<Level> levels_{1};
  llvm::StringMap<Alias> aliases_;
  Alias* defining_ = nullptr;
};

}  // namespace

void check_text_depth(llvm::StringRef text, const std::string& path) {
  // Bytecode has no brackets to count.
  if (!text.starts_with("ML\xEFR")) DepthScanner(text, path).run();
}

void check_chains(mlir::Operation* root) {
  llvm::DenseMap<mlir::Operation*, int> lengths;
  root->walk([&](mlir::Operation* op) {
    int length = 0;
    for (const mlir::Value operand : op->getOperands()) {
      length = std::max(length, lengths.lookup(operand.getDefiningOp()));
    }
    // MLIR follows no chain of plain scalars, and the graph limits those.
    if (name_of(op) == "affine.apply" ||
        llvm::any_of(op->getResultTypes(), llvm::IsaPred<mlir::ShapedType>)) {
      ++length;
    }
    if (length > kMaxChain) {
      fail(op, "a chain of dependent operations may be {} long; write it as a loop", kMaxChain);
    }
    if (length > 0) lengths[op] = length;
  });
}

}  // namespace synapse::frontend
