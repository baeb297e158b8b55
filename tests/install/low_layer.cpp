#include <iostream>

#include "arch/architecture.h"

int main() { std::cout << synapse::arch::Architecture(synapse::arch::Description{}).columns(); }
