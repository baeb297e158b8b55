#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

// Compiles and runs CUDA source on the first GPU. The driver and NVRTC are loaded at first use, so
// building this needs no CUDA toolkit, and no other part of Synapse.
namespace synapse::cuda {

/// No driver, no NVRTC or no GPU, or a failed call to one of them.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Buffer {
  std::byte* host = nullptr;  ///< Without it, the buffer starts as zeros and stays on the device.
  std::size_t bytes = 0;
  bool copy_back = false;
};

/// The function takes these buffers, and then every size.
struct Launch {
  std::string function;
  std::vector<int> buffers;
};

class Module {
 public:
  explicit Module(const std::string& source);

  /// Copies the buffers in, runs the launches in order with groups of `threads`, and copies back.
  void run(std::span<const Launch> launches, std::span<const Buffer> buffers,
           std::span<const std::int64_t> sizes, unsigned threads) const;

 private:
  std::shared_ptr<void> handle_;
};

}  // namespace synapse::cuda
