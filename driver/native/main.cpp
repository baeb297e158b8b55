#include "driver/cli/command.h"
#include "support/error.h"

int main(int argc, char** argv) {
  const auto refuse = [](const auto&...) -> synapse::cli::Status {
    throw synapse::UserError(
        "networks, sweeps and HTML reports need the Python package; run `pip install .` in the "
        "source "
        "folder, and use its `synapse` command");
  };
  return static_cast<int>(synapse::cli::run_command_line({argv + 1, argv + argc}, refuse));
}
