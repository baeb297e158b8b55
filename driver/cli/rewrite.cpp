#include <fmt/core.h>

#include <memory>

#include "compiler/frontend/mlir/patterns.h"
#include "driver/cli/arch_options.h"
#include "driver/compilation.h"
#include "support/files.h"

namespace synapse::cli {
namespace {

struct RewriteOptions {
  ArchOptions arch;
  std::string file;
  std::optional<std::string> output;
  bool remarks = false;
};

Status rewrite(const RewriteOptions& options) {
  const arch::Architecture arch(options.arch.load());
  frontend::EditableModule document(frontend::Source{read_file(options.file), options.file});
  const frontend::Rewrites rewrites = frontend::apply_patterns(
      document, frontend::default_patterns(document, arch, driver::fastest_program));
  if (options.remarks) {
    for (const std::string& remark : rewrites.remarks) fmt::print(stderr, "remark: {}\n", remark);
  }
  if (options.output) {
    write_file(*options.output, document.text());
  } else {
    fmt::print("{}", document.text());
  }
  return Status::Done;
}

}  // namespace

Command rewrite_command() {
  auto given = std::make_shared<RewriteOptions>();
  Command command{"rewrite",
                  "Print the IR with matched computations replaced",
                  "synapse rewrite matmul.mlir --remarks",
                  {
                      {"file", "FILE.mlir", "The IR to rewrite", &given->file, true},
                      {"-o,--output", "FILE", "Write the IR here", &given->output},
                      {"--remarks", "", "Say on stderr why each candidate stays", &given->remarks},
                  },
                  [given](const Host&) { return rewrite(*given); }};
  given->arch.add_to(command.options);
  return command;
}

}  // namespace synapse::cli
