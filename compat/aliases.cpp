// The product includes this header nowhere, so it is compiled here. No library is then empty.
#include "compat/aliases.h"
