#include "support/partial_file.h"

#include <unistd.h>

#include <utility>

#include "support/error.h"

namespace synapse {

namespace fs = std::filesystem;

PartialFile::PartialFile(fs::path destination) : destination_(std::move(destination)) {
  std::error_code error;
  if (fs::is_other(destination_, error)) return;
  target_ = fs::weakly_canonical(fs::absolute(destination_), error);
  if (!error) fs::create_directories(target_.parent_path(), error);
  if (error) throw UserError("cannot write {}: {}", destination_.string(), error.message());
  partial_ = fmt::format("{}.{}.partial", target_.string(), getpid());
}

PartialFile::~PartialFile() {
  std::error_code ignored;
  fs::remove(partial_, ignored);
}

void PartialFile::commit() {
  std::error_code error;
  if (!target_.empty()) fs::rename(partial_, target_, error);
  if (error) throw UserError("cannot write {}: {}", destination_.string(), error.message());
}

}  // namespace synapse
