#include <iostream>

#include "driver/request.h"

int main() {
  namespace driver = synapse::driver;
  const driver::Compiled compiled = driver::prepare({.kernel = "gemm:8x8x8"}, {});
  std::vector<driver::Tensor> tensors = driver::make_tensors(compiled.source, 0);
  std::cout << driver::to_json(driver::run(compiled, driver::views_of(tensors)));
}
