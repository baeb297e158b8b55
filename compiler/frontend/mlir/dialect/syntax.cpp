#include "compiler/frontend/mlir/dialect/syntax.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <mlir/IR/Builders.h>
#include <mlir/IR/OpImplementation.h>

#include <list>

namespace synapse::neura {
namespace {

/// `%` is a list of operands, and `%1` a single one. `T` is the types of the last list that has
/// none yet, `:T` the same after a colon, and `index` stands for them. `R` is the result's type.
/// Every other word and mark may be absent, and attributes may stand anywhere.
const llvm::StringMap<llvm::StringRef>& short_forms() {
  static const llvm::StringMap<llvm::StringRef> forms = {
      {"neura.br", "% :T to ^"},
      {"neura.cond_br", "% :T then % :T to ^ else % :T to ^"},
      {"neura.counter", "from % :T to % :T step % :T attributes -> R"},
      {"neura.ctrl_mov", "% -> % :T T"},
      {"neura.extract_predicate", "% :T -> R"},
      {"neura.fmax", "< nan_semantic > ( %1 , % :T ) :T -> R"},
      {"neura.fmin", "< nan_semantic > ( %1 , % :T ) :T -> R"},
      {"neura.grant_predicate", "% :T -> R"},
      {"neura.load_indexed", "% [ % :T ] T : R"},
      {"neura.phi_start", "% :T -> R"},
      {"neura.reserve", ": R"},
      {"neura.return_value", "% :T"},
      {"neura.return_void", "% :T"},
      {"neura.sext", "% :T -> R"},
      {"neura.zext", "% :T -> R"},
      {"neura.store_indexed", "% to % [ % :T ] T :T"},
      {"taskflow.counter", "parent ( % :T ) from % index to % index step % index attributes : R"},
      {"taskflow.hyperblock.yield", "iter_args_next ( % :T ) results ( % :T )"},
  };
  return forms;
}

class ShortFormParser {
 public:
  ShortFormParser(mlir::OpAsmParser& parser, mlir::OperationState& state)
      : parser_(parser), state_(state) {}

  mlir::ParseResult parse(llvm::StringRef form) {
    for (const llvm::StringRef word : llvm::split(form, ' ')) {
      if (step(word) || parser_.parseOptionalAttrDict(state_.attributes)) return mlir::failure();
    }
    for (const List& list : lists_) {
      if (parser_.resolveOperands(list.operands, list.types, parser_.getNameLoc(), state_.operands))
        return mlir::failure();
    }
    return mlir::success();
  }

 private:
  struct List {
    llvm::SmallVector<mlir::OpAsmParser::UnresolvedOperand> operands;
    llvm::SmallVector<mlir::Type> types;
  };

  mlir::ParseResult step(llvm::StringRef word) {
    if (word.starts_with("%")) {
      List& list = *untyped_.emplace_back(&lists_.emplace_back());
      return word == "%" ? parser_.parseOperandList(list.operands)
                         : parser_.parseOperand(list.operands.emplace_back());
    }
    if (word == "T" || word == ":T" || word == "index") return types(word);
    if (word == "R") return parser_.parseType(state_.types.emplace_back());
    if (word == "^") return parser_.parseSuccessor(state_.successors.emplace_back());
    if (word == "nan_semantic") {
      mlir::StringAttr text;
      return parser_.parseAttribute(text, word, state_.attributes);
    }
    if (parser_.parseOptionalAttrDict(state_.attributes)) return mlir::failure();
    skip(word);
    return mlir::success();
  }

  mlir::ParseResult types(llvm::StringRef word) {
    List& list = *untyped_.pop_back_val();
    if (list.operands.empty()) return mlir::success();
    if (word == "index") {
      list.types.assign(list.operands.size(), parser_.getBuilder().getIndexType());
      return mlir::success();
    }
    if (word == ":T" && parser_.parseColon()) return mlir::failure();
    return parser_.parseTypeList(list.types);
  }

  void skip(llvm::StringRef word) {
    using Parser = mlir::OpAsmParser;
    static const llvm::StringMap<mlir::ParseResult (Parser::*)()> marks = {
        {"(", &Parser::parseOptionalLParen},  {")", &Parser::parseOptionalRParen},
        {"[", &Parser::parseOptionalLSquare}, {"]", &Parser::parseOptionalRSquare},
        {"<", &Parser::parseOptionalLess},    {">", &Parser::parseOptionalGreater},
        {",", &Parser::parseOptionalComma},   {":", &Parser::parseOptionalColon},
        {"->", &Parser::parseOptionalArrow}};
    (void)(marks.contains(word) ? (parser_.*marks.at(word))() : parser_.parseOptionalKeyword(word));
  }

  mlir::OpAsmParser& parser_;
  mlir::OperationState& state_;
  std::list<List> lists_;
  llvm::SmallVector<List*> untyped_;
};

}  // namespace

mlir::ParseResult parse_short_form(mlir::OpAsmParser& parser, mlir::OperationState& state) {
  const auto form = short_forms().find(state.name.getStringRef());
  if (form != short_forms().end()) return ShortFormParser(parser, state).parse(form->second);
  return parser.emitError(parser.getNameLoc(),
                          "is not read; docs/neura-ir.md lists the operations that are");
}

}  // namespace synapse::neura
